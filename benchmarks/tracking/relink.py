"""Real data: links the boxes of YORO's published tracks again, by position and shape alone.

Settings are chosen on every second video, and the others are scored.
"""

import zipfile
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from spotting.formats.icdar_video import read_video_labels
from spotting.formats.labels import Label
from spotting.formats.video import DEFAULT_RATE
from spotting.metrics.video import score_video
from spotting.results import Track, TrackBox
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.settings import TrackerSettings
from spotting.tracking.spots import Spots
from spotting.tracking.tracker import Tracker

Video = dict[int, list[Label]]
_BLANK = Reading("a", 0.0, np.array([[0.0, 1.0]]))
_GRID = {"alpha": (0.12, 0.25, 0.5, 1.0), "window": (1, 4, 8), "motion": (False, True)}


def read_videos(path: Path) -> list[Video]:
    files = sorted(zipfile.Path(path).iterdir(), key=lambda file: file.name)
    return [read_video_labels(file) for file in files]  # type: ignore[arg-type]


def as_published(video: Video) -> list[Track]:
    tracks: dict[Any, Track] = {}
    for frame, labels in sorted(video.items()):
        for label in labels:
            track = tracks.setdefault(label.track_id, Track(len(tracks), "", 1, []))
            track.boxes.append(TrackBox(frame, 0, label.polygon))
    return list(tracks.values())


def relinked(video: Video, **settings: Any) -> list[Track]:
    tracker = Tracker(
        TrackerSettings(min_evidence=0, memory=0, max_gap=0, **settings), Alphabet("a")
    )
    rng = np.random.default_rng(0)
    for frame in range(max(video) + 1):
        quads = np.array([label.polygon for label in video.get(frame, [])]).reshape(-1, 4, 2)
        ones = np.ones(len(quads))
        # The file's order would give the ids away too.
        spots = Spots(rng.permutation(quads), ones, ones, [_BLANK] * len(quads), None)
        tracker.update(frame, frame / DEFAULT_RATE, spots)
    tracker.finish()
    return tracker.ended


def idf1(truths: list[Video], results: list[list[Track]]) -> float:
    return fmean(score_video(*pair)["IDF1"] for pair in zip(truths, results, strict=True))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path, help="a zip of ICDAR XML")
    parser.add_argument("results", type=Path, help="a zip of ICDAR XML for the same videos")
    args = parser.parse_args()
    truths, videos = read_videos(args.truth), read_videos(args.results)
    choices = [dict(zip(_GRID, values, strict=True)) for values in product(*_GRID.values())]
    best = max(choices, key=lambda s: idf1(truths[::2], [relinked(v, **s) for v in videos[::2]]))
    print("chosen:", best)
    print(f"as published: {idf1(truths[1::2], list(map(as_published, videos[1::2]))):.1f}")
    print(f"linked again: {idf1(truths[1::2], [relinked(v, **best) for v in videos[1::2]]):.1f}")
