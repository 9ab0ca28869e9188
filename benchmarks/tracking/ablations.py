"""Scores a tracker on some clips: whole, with each addition off, and as the paper has it."""

from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tracking.baselines import link_like_bytetrack
from benchmarks.tracking.clips import Clip, Truth, list_clips, score_row
from spotting.metrics.video import score_video, summarise_videos
from spotting.results import Track, Word
from spotting.runtime.engines import load_engine
from spotting.runtime.spec import Engine, ModelSpec
from spotting.text.lexicon_distance import search_form
from spotting.tracking.distances import POSITION_SCORES, iou_scores
from spotting.tracking.pool import Associate

ADDITIONS = (
    *("motion", "weak_score", "leeway", "max_gap"),
    *("memory", "cuts", "text_changes", "min_evidence"),
)
PAPER = dict.fromkeys((*ADDITIONS, "whole_track"), 0)
READERS: dict[str, dict[str, Any]] = {
    "every frame": {},
    "default": {"every_frame": False},
    "with rereads": {"rereads": 8},
    "without whole_track": {"whole_track": False},
}


def cosine(threshold: float, sharpness: float) -> Associate:
    """Cosine similarity in the Transformer's place."""

    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (queries, pool))
        return sharpness * (a @ b.T - threshold)

    return associate


def like_bytetrack(clip: Clip, spec: ModelSpec) -> list[Track]:
    frames = []
    for step in clip.steps:
        spots = clip.spots(step.frame.index, spec)
        texts = (reading.text for reading in spots.readings)
        frames.append(list(map(Word, texts, spots.margins.tolist(), spots.polygons)))
    return link_like_bytetrack(frames)


def reading_errors(clip: Clip, tracks: list[Track], spec: ModelSpec) -> list[list[bool]]:
    """For each found word that is on a track: whether the frame misreads it, and the track."""
    wrong = []
    for step in clip.steps:
        spots = clip.spots(step.frame.index, spec)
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
    return wrong


def ablations(cosine_settings: list[float]) -> dict[str, dict[str, Any]]:
    return {
        **{f"without {name}": {name: 0} for name in ADDITIONS},
        **{f"paper, {name}": {**PAPER, "distance": name} for name in POSITION_SCORES},
        **{f"paper, window {n}": {**PAPER, "window": n} for n in (2, 4, 16)},
        "paper, position alone": {**PAPER, "appearance": False},
        "paper, cosine alone": {**PAPER, "distance": "none", "associate": cosine(*cosine_settings)},
    }


def report(folder: Path, engine: Engine, variants: dict[str, dict[str, Any]]) -> None:
    """A clip at a time, since its frames' features are kept for rereading."""
    spec = engine.spec
    truths: list[Truth] = []
    wrong: dict[str, list[list[bool]]] = defaultdict(list)
    tracks, scores = defaultdict(list), defaultdict(list)
    for path in list_clips(folder):
        clip = Clip(path, engine, min(spec.tracker.weak_score or 1, spec.min_score))
        truths.append(clip.truth)
        for name, settings in READERS.items():
            tracks[name].append(clip.track(**settings))
            wrong[name] += reading_errors(clip, tracks[name][-1], spec)
        tracks["like ByteTrack"].append(like_bytetrack(clip, spec))
        for name, settings in variants.items():
            scores[name].append(score_video(clip.truth, clip.track(**settings)))

    print("| tracker | tracking IDF1 | MOTA | switches | spotting IDF1 | detection F |")
    for name, results in tracks.items():
        print(f"| {name} | {score_row(truths, results)} |")
    for name, videos in scores.items():
        total = summarise_videos(videos)
        print(f"| {name} | {total['IDF1']:.1f} | {total['MOTA']:.1f} | {total['switches']} |")
    print("\n| tracker | misread by the frame | by the track |")
    for name, errors in wrong.items():
        print("| {} | {:.1%} | {:.1%} |".format(name, *np.mean(errors, 0)))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder")
    parser.add_argument("--model", default="glotsformer-s")
    parser.add_argument("--brief", action="store_true", help="leave out the ablations of linking")
    parser.add_argument(
        "--cosine", type=float, nargs=2, default=[0.8, 10], help="threshold, sharpness"
    )
    args = parser.parse_args()
    report(args.clips, load_engine(args.model, 1), {} if args.brief else ablations(args.cosine))
