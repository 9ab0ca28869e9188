"""Clips with what a model sees in every frame, kept so that trackers can be compared."""

import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from spotting.formats.icdar_video import read_video_labels
from spotting.formats.labels import Label
from spotting.formats.video import read_frames
from spotting.metrics.stills import summarise
from spotting.metrics.video import Spelling, count_detections, score_video, summarise_videos
from spotting.results import Track
from spotting.runtime.pipeline import find_candidates
from spotting.runtime.spec import Engine, ModelSpec
from spotting.runtime.video import Stretch, stretches
from spotting.runtime.words import Candidate, choose_words
from spotting.runtime.workers import map_in_order
from spotting.tracking.motion import Step
from spotting.tracking.spots import Spots

_WEAKEST = 0.5  # no setting that is compared takes weaker words


@dataclass(frozen=True)
class Clip:
    path: Path
    truth: dict[int, list[Label]]
    steps: list[Step]
    candidates: list[list[Candidate]]
    _chosen: dict[tuple[float, ...], Spots] = field(default_factory=dict)

    def spots(self, step: Step, spec: ModelSpec) -> Spots:
        index, weak = step.frame.index, spec.tracker.weak_score
        key = (index, weak, spec.min_score, spec.reading_weight)
        if key not in self._chosen:
            self._chosen[key] = choose_words(self.candidates[index], spec, step.frame.size, weak)
        return self._chosen[key]


def list_clips(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.mp4"))


def truth_of(clip: Path) -> dict[int, list[Label]]:
    return read_video_labels(clip.with_name(f"{clip.stem}_GT.xml"))


def load_clips(folder: Path, engine: Engine, cache: Path | None) -> list[Clip]:
    """`cache` is a folder for this model alone."""
    saved = cache and cache / f"{folder.name}.pickle"
    if saved and saved.exists():
        return pickle.loads(saved.read_bytes())
    engine, workers = engine.for_batches()

    def look(stretch: Stretch) -> tuple[Step, list[Candidate]]:
        assert stretch.image is not None
        return stretch.steps[0], find_candidates(stretch.image, engine, _WEAKEST, photo=False)

    clips = []
    for path in list_clips(folder):
        frames = (stretch for stretch in stretches(read_frames(path), True) if stretch.steps)
        steps, candidates = zip(*map_in_order(look, frames, workers), strict=True)
        clips.append(Clip(path, truth_of(path), list(steps), list(candidates)))
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(pickle.dumps(clips))
    return clips


def score_row(truths: Iterable[dict[int, list[Label]]], results: Sequence[list[Track]]) -> str:
    """Tracking IDF1, MOTA, identity switches, spotting IDF1, and the IDF1 that perfect ids would
    give, which is the boxes' detection F. They are cells of a table."""
    pairs = list(zip(truths, results, strict=True))
    tracking = summarise_videos([score_video(*pair) for pair in pairs])
    spelling = Spelling(letters_and_digits=True)
    spotting = summarise_videos([score_video(*pair, spelling) for pair in pairs])
    found = fmean(summarise([count_detections(*pair)])["detection"]["F"] for pair in pairs)
    return (
        f"{tracking['IDF1']:.1f} | {tracking['MOTA']:.1f} | {tracking['switches']} | "
        f"{spotting['IDF1']:.1f} | {found:.1f}"
    )
