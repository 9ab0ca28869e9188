"""Scores a tracker on some clips: whole, with each addition off, and as the paper has it."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tracking.baselines import link_like_bytetrack
from benchmarks.tracking.clips import Clip, load_clips, score_row
from spotting.results import Track, Word
from spotting.runtime.engines import load_engine
from spotting.runtime.spec import Engine
from spotting.runtime.video import KeyFrames, associator, link
from spotting.text.alphabet import Alphabet
from spotting.text.lexicon_distance import search_form
from spotting.tracking.distances import POSITION_SCORES, iou_scores
from spotting.tracking.pool import Associate
from spotting.tracking.spots import Spots
from spotting.tracking.tracker import Tracker

ADDITIONS = (
    *("motion", "weak_score", "max_gap", "memory"),
    *("cuts", "text_changes", "min_evidence", "whole_track"),
)
PAPER = dict.fromkeys(ADDITIONS, 0)


def track(
    clip: Clip,
    engine: Engine,
    every_frame: bool = True,
    associate: Associate | None = None,
    **settings: Any,
) -> list[Track]:
    spec = replace(engine.spec, tracker=replace(engine.spec.tracker, **settings))
    keys = KeyFrames(every_frame)

    def looks() -> Iterator[tuple[list[Any], Spots | None]]:
        for step in clip.steps:
            yield (
                [step],
                clip.spots(step, spec) if keys.is_due(step) or step is clip.steps[-1] else None,
            )

    tracker = Tracker(spec.tracker, Alphabet(spec.alphabet), associate or associator(engine))
    return list(link(looks(), tracker))


def cosine(threshold: float, sharpness: float) -> Associate:
    """Cosine similarity in the Transformer's place."""

    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (queries, pool))
        return sharpness * (a @ b.T - threshold)

    return associate


def like_bytetrack(clip: Clip, engine: Engine) -> list[Track]:
    frames = []
    for step in clip.steps:
        spots = clip.spots(step, engine.spec)
        texts = (reading.text for reading in spots.readings)
        frames.append(list(map(Word, texts, spots.margins.tolist(), spots.polygons)))
    return link_like_bytetrack(frames)


def reading_errors(clips: list[Clip], engine: Engine, **settings: Any) -> tuple[float, float]:
    """Percent misread by the frame and by the track, over the found words that are on a track."""
    wrong = []
    for clip in clips:
        tracks = track(clip, engine, **settings)
        for step in clip.steps:
            spots = clip.spots(step, engine.spec)
            labels = [label for label in clip.truth[step.frame.index] if label.cared_for]
            boxes = [(t, b) for t in tracks for b in t.boxes if b.frame == step.frame.index]
            strong = np.flatnonzero(spots.margins >= 0)
            if labels and boxes and len(strong):
                truth = np.array([label.polygon for label in labels])
                by_frame = iou_scores(truth, spots.polygons[strong], 0)
                by_track = iou_scores(truth, np.array([box.polygon for _, box in boxes]), 0)
                for label, a, b in zip(labels, by_frame, by_track, strict=True):
                    if min(a.max(), b.max()) > 0.5:
                        texts = spots.readings[strong[a.argmax()]].text, boxes[b.argmax()][0].text
                        wrong.append([search_form(t) != search_form(label.text) for t in texts])
    return tuple(100 * np.mean(wrong, 0))


def variants(
    engine: Engine, cosine_settings: list[float]
) -> dict[str, Callable[[Clip], list[Track]]]:
    def with_settings(**settings: Any) -> Callable[[Clip], list[Track]]:
        return lambda clip: track(clip, engine, **settings)

    alone = {**PAPER, "distance": "none"}
    return {
        "default": with_settings(every_frame=False),
        "every frame": with_settings(),
        "like ByteTrack": lambda clip: like_bytetrack(clip, engine),
        **{f"without {name}": with_settings(**{name: 0}) for name in ADDITIONS},
        **{f"paper, {name}": with_settings(**PAPER, distance=name) for name in POSITION_SCORES},
        **{f"paper, window {n}": with_settings(**PAPER, window=n) for n in (2, 4, 16)},
        "paper, position alone": with_settings(**PAPER, appearance=False),
        "paper, cosine alone": with_settings(**alone, associate=cosine(*cosine_settings)),
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder")
    parser.add_argument("--model", default="glotsformer-s")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep this model's words")
    parser.add_argument("--rows", type=int, help="stop after this many")
    parser.add_argument(
        "--cosine", type=float, nargs=2, default=[0.6, 10], help="threshold, sharpness"
    )
    args = parser.parse_args()
    engine = load_engine(args.model).for_batches()[0]
    clips = load_clips(args.clips, load_engine(args.model), args.cache)
    print("| tracker | tracking IDF1 | MOTA | switches | spotting IDF1 | detection F |")
    for name, tracker in list(variants(engine, args.cosine).items())[: args.rows]:
        row = score_row((clip.truth for clip in clips), list(map(tracker, clips)))
        print(f"| {name} | {row} |", flush=True)
    print(
        "misread: {:.1f}% by the frame, {:.1f}% by the track".format(*reading_errors(clips, engine))
    )
