"""Tracking and spotting scores for video, by the Robust Reading Competition's protocol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from spotting.formats.labels import DONT_CARE, Label
from spotting.formats.video_results import commonest_words
from spotting.metrics.overlaps import HALF, Overlap, measure_overlaps
from spotting.metrics.stills import OFFICIAL, Counts, match
from spotting.metrics.texts import video_word
from spotting.results import Track
from spotting.text.lexicon_distance import search_form

VideoTruth = Mapping[int, Sequence[Label]]  # by frame, from 0
Scores = dict[str, Any]

_AVERAGED = ("MOTA", "MOTP", "IDF1", "MOTAN")
_COUNTED = {  # our names for motmetrics' counts
    "MM": "mostly_tracked",
    "PM": "partially_tracked",
    "ML": "mostly_lost",
    "boxes": "num_objects",
    "predictions": "num_predictions",
    "false_positives": "num_false_positives",
    "misses": "num_misses",
    "switches": "num_switches",
}


@dataclass(frozen=True)
class Spelling:
    """How video spotting compares a track's word with the true one."""

    tolerance: int = 0  # edits
    letters_and_digits: bool = False  # of any script; other characters are ignored on both sides

    def agree(self, truth: str, reading: str) -> bool:
        if self.letters_and_digits:
            truth, reading = search_form(truth), search_form(reading)
        else:
            truth, reading = video_word(truth), reading.upper()
        return Levenshtein.distance(truth, reading) <= self.tolerance


def _cared_for(label: Label) -> bool:
    return "#" not in label.text


def _frames(
    truth: VideoTruth, tracks: Sequence[Track]
) -> Iterator[tuple[Sequence[Label], list[Track], Overlap]]:
    present, polygons = defaultdict(list), defaultdict(list)
    for track in tracks:
        for box in track.boxes:
            present[box.frame].append(track)
            polygons[box.frame].append(box.polygon)
    frames = sorted({*present, *(frame for frame, labels in truth.items() if labels)})
    labels = [truth.get(frame, ()) for frame in frames]
    outlines = (([label.polygon for label in truth.get(f, ())], polygons[f]) for f in frames)
    overlaps = measure_overlaps(outlines, hulls=True)
    return zip(labels, (present[frame] for frame in frames), overlaps, strict=True)


def score_video(
    truth: VideoTruth,
    tracks: Sequence[Track],
    spelling: Spelling | None = None,
    words: Mapping[int, str] | None = None,
) -> Scores:
    """One video's MOTA, MOTP, IDF1 and MOTAN in percent, and its counts.

    This is tracking or, with a `spelling`, spotting. There `words` has the true word of each track
    that is cared for, and defaults to the labels' commonest."""
    import motmetrics  # brings in pandas, which photos don't need

    if spelling and words is None:
        words = commonest_words(truth)
    expected: Mapping[Any, str] = words or {}
    # motmetrics keeps IDs as floats, so it gets small ones.
    numbers: dict[int | None, int] = defaultdict(lambda: len(numbers))
    events = motmetrics.MOTAccumulator(auto_id=True)
    for labels, present, overlap in _frames(truth, tracks):
        cared_for = [_cared_for(x) and (not spelling or x.track_id in expected) for x in labels]
        # Where an ID is in a frame twice, the last box stands.
        rows = {x.track_id: row for row, x in enumerate(labels) if cared_for[row]}
        columns = np.flatnonzero(overlap.counted(np.array(cared_for, bool)))
        targets, found = list(rows), [present[column] for column in columns]
        iou = overlap.iou[list(rows.values())][:, columns]
        costs = np.where(iou > HALF, 1 - iou, np.nan)
        if spelling:
            for i, j in np.argwhere(iou > HALF).tolist():
                if not spelling.agree(expected[targets[i]], found[j].text):
                    costs[i, j] = np.nan
        events.update([numbers[i] for i in targets], [numbers[t.id] for t in found], costs)

    wanted = [*_COUNTED.values(), "motp", "idtp"]
    totals = motmetrics.metrics.create().compute(events, metrics=wanted, return_dataframe=False)
    counts = {name: int(totals[theirs]) for name, theirs in _COUNTED.items()}
    counts["identity_matches"] = int(totals["idtp"])
    closeness = 100 * (1 - float(np.nan_to_num(totals["motp"], nan=1)))
    return _rates(counts, closeness) | counts


def _rates(counts: Mapping[str, int], closeness: float) -> Scores:
    boxes, predictions = counts["boxes"], counts["predictions"]
    false, missed = counts["false_positives"] + counts["switches"], counts["misses"]
    tracks = max(counts["MM"] + counts["PM"] + counts["ML"], 1)
    return {
        "MOTA": 100 * (1 - (false + missed) / boxes) if boxes else 0.0,
        "MOTP": closeness,
        "IDF1": 200 * counts["identity_matches"] / max(boxes + predictions, 1),
        "MOTAN": 50 * (false / max(predictions, 1) + missed / max(boxes, 1)),
        **{f"{name}_percent": 100 * counts[name] / tracks for name in ("MM", "PM", "ML")},
    }


def summarise_videos(videos: Sequence[Scores]) -> Scores:
    """Rates are means over the videos, as the competition has them, and counts are sums.
    `pooled_MOTA` and its like are the rates of those sums."""
    counts = {name: sum(v[name] for v in videos) for name in (*_COUNTED, "identity_matches")}
    matches = [video["boxes"] - video["misses"] for video in videos]
    closeness = fmean([video["MOTP"] for video in videos], matches) if any(matches) else 0.0
    pooled = _rates(counts, closeness)
    means = {name: fmean(video[name] for video in videos) for name in _AVERAGED}
    return pooled | means | counts | {f"pooled_{name}": pooled[name] for name in _AVERAGED}


def count_detections(truth: VideoTruth, tracks: Sequence[Track]) -> Counts:
    """Every frame matched as a photo, with the video protocol's hulls and don't-care rule."""
    total = Counts()
    for labels, present, overlap in _frames(truth, tracks):
        texts = ["" if _cared_for(label) else DONT_CARE for label in labels]
        total += match(overlap, texts, [""] * len(present), OFFICIAL)
    return total
