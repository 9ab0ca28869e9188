"""A whole set's scores, by the name of a protocol. Results are under the truth's names, and a
photo or video that has none counts as one in which nothing was found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spotting.formats.labels import Label
from spotting.formats.video_results import VideoLabels
from spotting.metrics import deteval, video
from spotting.metrics.stills import OFFICIAL, Counts, Rules, match, overlaps_of, rates
from spotting.results import Track, Word

READING_PROTOCOLS = ("end-to-end", "word-spotting")
PHOTO_PROTOCOLS = ("detection", "deteval", *READING_PROTOCOLS)
VIDEO_PROTOCOLS = ("video-detection", "video-tracking", "video-spotting")


def _scores(right: int, counts: Counts) -> dict[str, float]:
    totals = {"matches": right, "predictions": counts.predictions, "words": counts.words}
    return rates(right, counts.predictions, right, counts.words) | totals


def score_photos(
    protocol: str,
    truth: Mapping[str, Sequence[Label]],
    results: Mapping[str, Sequence[Word]],
    rules: Rules = OFFICIAL,
) -> dict[str, float]:
    """Precision, recall and F in percent, and the counts behind them."""
    photos = [(labels, results.get(name, ())) for name, labels in truth.items()]
    measured = list(zip(photos, overlaps_of(photos), strict=True))
    if protocol == "deteval":
        earned = [
            deteval.credits(overlap, np.array([label.cared_for for label in labels], bool))
            for (labels, _), overlap in measured
        ]
        precise, predictions, recalled, total = map(sum, zip((0, 0, 0, 0), *earned, strict=True))
        counts = {"predictions": predictions, "words": total}
        return rates(precise, predictions, recalled, total) | counts
    rules = replace(rules, word_spotting=protocol == "word-spotting")
    matched = Counts()
    for (labels, words), overlap in measured:
        matched += match(overlap, [x.text for x in labels], [x.text for x in words], rules)
    return _scores(matched.found if protocol == "detection" else matched.read, matched)


def score_videos(
    protocol: str,
    truth: Mapping[str, VideoLabels],
    results: Mapping[str, Sequence[Track]],
    spelling: video.Spelling | None = None,
) -> video.Scores:
    """The set's scores, and each video's under "videos"."""
    if protocol == "video-detection":
        counts = {
            name: video.count_detections(labels.frames, results.get(name, ()))
            for name, labels in truth.items()
        }
        total = sum(counts.values(), Counts())
        each = {name: _scores(count.found, count) for name, count in counts.items()}
        return {**_scores(total.found, total), "videos": each}
    spelling = (spelling or video.Spelling()) if protocol == "video-spotting" else None
    each = {
        name: video.score_video(labels.frames, results.get(name, ()), spelling, labels.words)
        for name, labels in truth.items()
    }
    return {**video.summarise_videos(list(each.values())), "videos": each}
