"""Times spotting and RapidOCR as whole processes with default settings, with accuracy beside."""

import json
import sys
import time
from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.processes import PEER, PEER_CUT, SPOTTING, Run, join_clips, link_photos, run
from benchmarks.tracking.baselines import link_by_overlap_and_text
from benchmarks.tracking.camera_clips import FRAMES
from benchmarks.tracking.clips import list_clips, score_row, truth_of
from spotting.formats.images import list_images
from spotting.formats.label_sets import read_photo_truth
from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.metrics.stills import Rules, count_matches, summarise
from spotting.results import Track, TrackBox, Word
from spotting.runtime.engines import load_engine
from spotting.runtime.video import make_tracker
from spotting.text.decoding import Reading
from spotting.tracking.spots import Spots

MODELS = ("commuspotter-s", "glotsformer-s")


def words_by_file(lines: bytes, cut: float) -> dict[str, list[list[Word]]]:
    pictures = defaultdict(list)
    for found in map(json.loads, lines.splitlines()):
        words = (Word(w["text"], w["score"], np.array(w["polygon"], "f")) for w in found["words"])
        kept = sorted((word for word in words if word.score >= cut), key=lambda w: -w.score)
        pictures[Path(found["file"]).stem].append(kept)
    return pictures


def accuracy(lines: bytes, truth: dict[str, list[Label]], cut: float = 0) -> str:
    photos = words_by_file(lines, cut)
    strict, loose = (
        summarise(count_matches(truth[name], words, rules) for name, (words,) in photos.items())
        for rules in (Rules(letters_and_digits=True, loose=loose) for loose in (False, True))
    )
    return (
        f"detection F {strict['detection']['F']:.1f}, end-to-end F {strict['end_to_end']['F']:.1f} "
        f"({loose['end_to_end']['F']:.1f} judged loosely)"
    )


def show(name: str, ours: Run, peer: Run, count: int, note: str) -> None:
    each = 1000 * ours.seconds / count
    print(f"| {name} | {each:.1f} ms | {peer.seconds / ours.seconds:.1f}x | {note} |", flush=True)


def photos(folder: Path, truth: dict[str, list[Label]], python: str) -> None:
    count, results = len(list_images(folder)), folder.with_suffix(".jsonl")
    peer = run(python, PEER, "openvino", folder)
    show("RapidOCR, a photo", peer, peer, count, accuracy(peer.output, truth, PEER_CUT))
    for model in MODELS:
        ours = run(SPOTTING, "read", folder, "--model", model, "-o", results)
        show(f"read, {model}", ours, peer, count, accuracy(results.read_bytes(), truth))


def predictors(folder: Path, truth: dict[str, list[Label]], python: str) -> None:
    count = len(list_images(folder))
    peer = run(python, PEER, "onnxruntime", folder)
    show("RapidOCR, default engine", peer, peer, count, accuracy(peer.output, truth, PEER_CUT))
    for model in MODELS:
        ours = run(sys.executable, Path(__file__).with_name("predictor.py"), model, folder)
        show(f"DefaultPredictor, {model}", ours, peer, count, accuracy(ours.output, truth))


def cold_start(folder: Path, python: str) -> None:
    turns = [
        (run(python, PEER, "openvino", photo), run(SPOTTING, "read", photo))
        for photo in list_images(folder)[:5]
    ]
    peer, ours = (sorted(runs, key=lambda r: r.seconds)[2] for runs in zip(*turns, strict=True))
    show("RapidOCR, cold start", peer, peer, 1, "")
    show("read, cold start", ours, peer, 1, "")


def by_clip(results: Path, clips: int) -> list[list[Track]]:
    parts: list[dict[int, Track]] = [{} for _ in range(clips)]
    for found in json.loads(results.read_bytes())["tracks"]:
        for box in found["boxes"]:
            clip, frame = divmod(box["frame"], FRAMES)
            track = parts[clip].setdefault(found["id"], Track(found["id"], found["text"], 1, []))
            track.boxes.append(TrackBox(frame, 0, np.array(box["polygon"], "f")))
    return [list(tracks.values()) for tracks in parts]


def video(clips: list[Path], scratch: Path, python: str) -> None:
    truths, count = list(map(truth_of, clips)), FRAMES * len(clips)
    peer = run(python, PEER, "openvino", *clips)
    frames = words_by_file(peer.output, PEER_CUT)
    tracks = [link_by_overlap_and_text(frames[clip.stem]) for clip in clips]
    print("| tracking IDF1, MOTA, switches, spotting IDF1 and detection F follow the times |")
    show("RapidOCR, a frame", peer, peer, count, score_row(truths, tracks))
    joined, results = join_clips(clips, scratch / "joined.mp4"), scratch / "tracks.json"
    for flags in ([], ["--every-frame"]):
        ours = run(SPOTTING, "track", joined, "-o", results, *flags)
        scores = score_row(truths, by_clip(results, len(clips)))
        show(" ".join(["track", *flags]), ours, peer, count, scores)


def association(words: int = 50) -> None:
    """The Transformer, the Wasserstein score, the assignment and the tracks' upkeep."""
    engine, rng = load_engine("glotsformer-s"), np.random.default_rng(0)
    tracker, ones = make_tracker(engine), np.ones(words)
    places = rng.uniform(0, 1200, (words, 1, 2)).astype("f") + rectangle(0, 0, 60, 20)
    word = Reading("0", 1.0, np.eye(len(engine.spec.alphabet) + 1, dtype="f")[1:2])
    spots = Spots(places, ones, ones, [word] * words, rng.standard_normal((words, 128), "f"))
    seconds = []
    for frame in range(200):
        start = time.perf_counter()
        tracker.update(frame, frame / 25, replace(spots, polygons=places + frame))
        seconds.append(time.perf_counter() - start)
    print(f"| association, {words} words | {1000 * median(seconds):.1f} ms | | |")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder")
    parser.add_argument("truth", type=Path, help="their labels")
    parser.add_argument("clips", type=Path, help="a folder from benchmarks.tracking.make_clips")
    parser.add_argument(
        "--peer-python", required=True, help="has rapidocr, openvino and onnxruntime"
    )
    parser.add_argument("--count", type=int, default=100, help="photos, spread over the folder")
    parser.add_argument("--only", nargs="+", help="photos, predictors, start, video, association")
    args = parser.parse_args()
    truth, every = read_photo_truth(args.truth), list_images(args.photos)
    with TemporaryDirectory() as name:
        chosen = every[:: max(1, len(every) // args.count)][: args.count]
        folder = link_photos(chosen, Path(name, "photos"))
        parts = {
            "start": lambda: cold_start(folder, args.peer_python),
            "photos": lambda: photos(folder, truth, args.peer_python),
            "predictors": lambda: predictors(folder, truth, args.peer_python),
            "video": lambda: video(list_clips(args.clips), Path(name), args.peer_python),
            "association": association,
        }
        for part in args.only or parts:
            parts[part]()
