"""Writes the benchmark's clips, as H.264 with ICDAR XML, to DETECTRON2_DATASETS/clips."""

import zipfile
import zlib
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from detectron2.data import DatasetCatalog

from benchmarks.tracking.camera_clips import SIZE, Picture, film
from benchmarks.tracking.moving_words import animate, busiest_stretch
from spotting import model_zoo
from spotting.data.datasets import Record, datasets_root, read_photo
from spotting.data.sources import build_typesetter
from spotting.formats.icdar_video import read_video_labels
from spotting.formats.labels import Label
from spotting.formats.video import DEFAULT_RATE, Frame, write_video
from spotting.geometry.ribbons import as_ribbon, enclosing_quads
from spotting.geometry.scales import zoomed
from spotting.synthesis.backgrounds import text_free_patch
from spotting.synthesis.scenes import Scene

CLIPS = {
    "icdar2015": {"train": 40, "val": 32, "test": 50},
    "totaltext": {"train": 20, "val": 10, "test": 15},
}
TRAJECTORIES = {"train": np.s_[0::4], "val": np.s_[2::4], "test": np.s_[1::2]}  # of the videos
_CUT_SHARE = 0.25
_TRAINING_ROUNDS = 5  # over the same trajectories, with other words


def _scene(record: Record) -> Scene:
    photo = read_photo(record)
    zoom = min(np.divide(SIZE, photo.shape[1::-1]))
    photo = zoomed(photo, zoom)
    left, top = (np.array(SIZE) - photo.shape[1::-1]) // 2
    image = np.full((*SIZE[::-1], 3), 110, np.uint8)
    image[top : top + photo.shape[0], left : left + photo.shape[1]] = photo
    labels = [
        Label(enclosing_quads(ribbon[None])[0] * zoom + [left, top], label.text)
        for label in record["labels"]
        if (ribbon := as_ribbon(label.polygon)) is not None
    ]
    return Scene(image, labels)


def photo_clips(dataset: str, count: int, rng: np.random.Generator) -> Iterator[Iterable[Picture]]:
    records = [r for r in DatasetCatalog.get(dataset) if sum(x.cared_for for x in r["labels"]) > 1]
    order = iter(rng.permutation(len(records)))
    for _ in range(count):
        shots = 1 + (rng.random() < _CUT_SHARE)
        yield film([_scene(records[next(order)]) for _ in range(shots)], rng)


def word_clips(truth: Path, split: str, rng: np.random.Generator) -> Iterator[Iterable[Picture]]:
    typesetter = build_typesetter(model_zoo.get_config("glotsformer-s"))
    photos = DatasetCatalog.get(f"icdar2015_{split}")
    files = sorted(zipfile.Path(truth).iterdir(), key=lambda file: file.name)
    for file in files[TRAJECTORIES[split]] * (_TRAINING_ROUNDS if split == "train" else 1):
        video = read_video_labels(file)  # type: ignore[arg-type]
        extent = np.quantile(
            [x.polygon.max(0) for labels in video.values() for x in labels], 0.99, 0
        )
        taken: set[int] = set()
        for _ in range(2):
            frames = busiest_stretch(video, taken)
            taken.update(frames)
            record = photos[rng.integers(len(photos))]
            patch = text_free_patch(read_photo(record), record["labels"], SIZE[1], rng)
            labels = [video.get(frame, []) for frame in frames]
            yield animate(labels, min(SIZE / extent), cv2.resize(patch, SIZE), typesetter, rng)


def write_clip(path: Path, pictures: Iterable[Picture]) -> None:
    root = ElementTree.Element("Frames")

    def frames() -> Iterator[Frame]:
        for index, (image, labels) in enumerate(pictures):
            frame = ElementTree.SubElement(root, "frame", ID=str(index + 1))
            for label in labels:
                box = ElementTree.SubElement(frame, "object", ID=str(label.track_id))
                box.set("Transcription", label.text)
                for x, y in label.polygon.round().clip(0, SIZE).astype(int):
                    ElementTree.SubElement(box, "Point", x=str(x), y=str(y))
            yield Frame(index, index / DEFAULT_RATE, image)

    write_video(path, frames())
    ElementTree.ElementTree(root).write(path.with_name(f"{path.stem}_GT.xml"), "utf-8")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("trajectories", type=Path, help="a zip of ICDAR 2013's video labels")
    parser.add_argument("sets", nargs="*", help="such as icdar2015_val or words_test; default: all")
    args = parser.parse_args()
    for name in args.sets or [
        f"{kind}_{split}" for kind in (*CLIPS, "words") for split in TRAJECTORIES
    ]:
        kind, split = name.split("_")
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        clips = (
            photo_clips(name, CLIPS[kind][split], rng)
            if kind in CLIPS
            else word_clips(args.trajectories, split, rng)
        )
        folder = datasets_root() / "clips" / name
        folder.mkdir(parents=True, exist_ok=True)
        for number, clip in enumerate(clips, 1):
            write_clip(folder / f"Video_{number}_0_0.mp4", clip)
