"""Clips with what a model sees in their frames, kept so that trackers can be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from spotting.formats.icdar_video import read_video_labels
from spotting.formats.labels import Label
from spotting.formats.video import read_frames
from spotting.metrics.stills import summarise
from spotting.metrics.video import Spelling, count_detections, score_video, summarise_videos
from spotting.results import Track
from spotting.runtime.pipeline import find_candidates
from spotting.runtime.spec import Engine, ModelSpec
from spotting.runtime.video import associator, link, steps_of, stretches
from spotting.runtime.words import Candidate, choose_words
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.pool import Associate
from spotting.tracking.spots import ReadAgain, Spots
from spotting.tracking.tracker import Tracker

Truth = dict[int, list[Label]]


class Clip:
    """The model looks at each frame once at most, for words as weak as `weakest`."""

    def __init__(self, path: Path, engine: Engine, weakest: float) -> None:
        self.truth = truth_of(path)
        self.steps, self._images = zip(*steps_of(read_frames(path)), strict=True)
        self._engine, self._weakest = engine, weakest
        self._candidates: dict[int, list[Candidate]] = {}
        self._chosen: dict[tuple[float, ...], Spots] = {}

    def spots(self, index: int, spec: ModelSpec) -> Spots:
        if index not in self._candidates:
            words = find_candidates(self._images[index], self._engine, self._weakest, photo=False)
            self._candidates[index] = [
                replace(word, read_again=word.read_again and _remembering(word.read_again))
                for word in words
            ]
        weak, size = spec.tracker.weak_score, self.steps[index].frame.size
        key = (index, weak, spec.min_score)
        if key not in self._chosen:
            self._chosen[key] = choose_words(self._candidates[index], spec, size, weak)
        return self._chosen[key]

    def track(
        self, every_frame: bool = True, associate: Associate | None = None, **settings: Any
    ) -> list[Track]:
        """As `spotting track` would, but for the tracker's `settings`."""
        spec = replace(self._engine.spec, tracker=replace(self._engine.spec.tracker, **settings))

        def look(index: np.ndarray) -> Spots:
            return self.spots(int(index), spec)

        # A frame's index stands for its pixels.
        parts = stretches(((step, np.array(step.frame.index)) for step in self.steps), every_frame)
        looks = ((part, None if part.image is None else look(part.image)) for part in parts)
        associate = associate or associator(self._engine)
        tracker = Tracker(
            spec.tracker, Alphabet(spec.alphabet), associate, None, spec.language_weight
        )
        return list(link(looks, tracker, look))


def _remembering(read_again: ReadAgain) -> ReadAgain:
    known: dict[bytes, list[Reading]] = {}

    def read(outlines: np.ndarray) -> list[Reading]:
        if (key := outlines.tobytes()) not in known:
            known[key] = read_again(outlines)
        return known[key]

    return read


def list_clips(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.mp4"))


def truth_of(clip: Path) -> Truth:
    return read_video_labels(clip.with_name(f"{clip.stem}_GT.xml"))


def score_row(truths: Iterable[Truth], results: Sequence[list[Track]]) -> str:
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
