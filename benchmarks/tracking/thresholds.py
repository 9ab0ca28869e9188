"""Tracking IDF1 with other thresholds, one at a time. Give it validation clips."""

from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.tracking.clips import Clip, list_clips
from spotting.metrics.video import score_video
from spotting.runtime.engines import load_engine
from spotting.runtime.spec import Engine, ModelSpec

_LEEWAYS = (0.05, 0.1, 0.15, 0.2)
_OTHERS = {"min_evidence": (0.003, 0.02), "min_score": (0.1, 0.4), "alpha": (0.5, 2.0)}


def choices(spec: ModelSpec) -> list[dict[str, Any]]:
    """The model's own settings come first. A word must be kept before it can be evidence, so
    `weak_score` goes down as `leeway` goes up."""
    return [
        {},
        *({"leeway": x, "weak_score": round(spec.min_score - x, 3)} for x in _LEEWAYS),
        *({name: value} for name, values in _OTHERS.items() for value in values),
    ]


def mean_scores(folder: Path, engine: Engine) -> list[float]:
    spec, scores = engine.spec, defaultdict(list)
    weakest = min(spec.tracker.weak_score or 1, spec.min_score - max(_LEEWAYS))
    for path in list_clips(folder):
        clip = Clip(path, engine, weakest)
        for row, settings in enumerate(choices(spec)):
            tracks = clip.track(every_frame=False, **settings)
            scores[row].append(score_video(clip.truth, tracks)["IDF1"])
    return list(map(fmean, scores.values()))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="folders")
    parser.add_argument("--model", default="glotsformer-s")
    args = parser.parse_args()
    engine = load_engine(args.model, 1)
    columns = [mean_scores(folder, engine) for folder in args.clips]
    print("| MODEL.TRACKER |", *(f"{folder.name} |" for folder in args.clips), "mean |")
    for settings, *row in zip(choices(engine.spec), *columns, strict=True):
        name = ", ".join(f"{key.upper()} {value}" for key, value in settings.items())
        print(f"| {name or 'as it is'} |", *(f"{x:.1f} |" for x in (*row, fmean(row))))
