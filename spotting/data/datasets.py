"""The built-in datasets. `formats.records` says what a record is."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog
from iopath.common.file_io import file_lock, get_cache_dir

from spotting.errors import SpottingError
from spotting.formats import synthtext, video_sets
from spotting.formats.coco import read_coco_text
from spotting.formats.images import list_images
from spotting.formats.label_sets import photo_stem, read_json, read_word_files, walk
from spotting.formats.labels import refuse
from spotting.formats.records import Record, read_photo

__all__ = ["Record", "datasets_root", "read_photo", "register", "register_builtin", "split_off"]

VALIDATION_PHOTOS = 100


@dataclass(frozen=True)
class Layout:
    """Folders under the root. Where there are several, the first that exists is used."""

    images: list[str]
    labels: list[str]
    points: int | None = 4


def _icdar(year: int, images: str, labels: str) -> Layout:
    return Layout([f"icdar{year}/{images}"], [f"icdar{year}/{labels}"])


def _total_text(part: str) -> Layout:
    labels = [f"{part.lower()}_gts", f"txt_format/{part}", f"Groundtruth/Polygon/{part}"]
    return Layout(
        [f"total_text/{part.lower()}_images", f"total_text/Images/{part}"],
        [f"total_text/{folder}" for folder in labels],
        points=None,
    )


def datasets_root() -> Path:
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def _locate(*choices: str) -> Path:
    paths = [datasets_root() / choice for choice in choices]
    for path in filter(Path.exists, paths):
        return path
    raise SpottingError(
        f"There is no {' or '.join(map(str, paths))}. Set DETECTRON2_DATASETS to the folder that "
        "holds the datasets; datasets/README.md gives the layout."
    )


def split_off[T](members: Sequence[T], count: int, split: str) -> list[T]:
    """For "val", up to `count` evenly spaced members; for "train", the rest."""
    held_out = range(0, len(members), max(len(members) // count, 2))[:count]
    return [m for index, m in enumerate(members) if (index in held_out) == (split == "val")]


def load_photos(layout: Layout, split: str | None = None) -> list[Record]:
    images = sorted(list_images(_locate(*layout.images)))
    images = split_off(images, VALIDATION_PHOTOS, split) if split else images
    folder = _locate(*layout.labels)
    files = {photo_stem(f): f for f in walk(folder) if f.suffix.lower() in (".txt", ".mat")}
    for image in images:
        if image.stem not in files:
            raise SpottingError(f"{folder} has no label file for {image.name}.")
    photos = read_word_files([files[image.stem] for image in images], layout.points)
    return [_record(image, photo.labels) for image, photo in zip(images, photos, strict=True)]


def _record(image: Path, labels: list) -> Record:
    return {"file_name": str(image), "image_id": image.stem, "labels": labels, "as_stored": True}


def load_coco_text(subset: str) -> list[Record]:
    file = _locate("coco_text/cocotext.v2.json", "coco_text/COCO_Text.json")
    images = _locate("coco_text/train2014", "coco/train2014")
    photos = read_coco_text(file, read_json(file), refuse, subset)
    return [_record(images / p.name, p.labels) | {"coco_id": p.coco_id} for p in photos]


def load_synthtext() -> Sequence[Record]:
    mat = _locate("SynthText/gt.mat")
    version = hashlib.sha256(f"{mat.resolve()} {mat.stat().st_size} {mat.stat().st_mtime}".encode())
    cache = Path(get_cache_dir(), f"synthtext-{version.hexdigest()[:16]}")
    with file_lock(str(cache)):  # one process unpacks while the others wait
        synthtext.unpack(mat, cache)
    return synthtext.SynthText(mat.parent, cache)


def load_videos(folder: str) -> list[Record]:
    root = _locate(folder)
    if label_files := list(filter(video_sets.is_icdar_xml, walk(root))):
        return video_sets.read_icdar_videos(label_files, root)
    # ICDAR 2015's test labels were never released.
    sources = [paths[0] for _, paths in sorted(video_sets.find_sources(root).items())]
    if not sources:
        raise SpottingError(f"There are no videos or frame folders in {root}.")
    return [video_sets.video_record(video_sets.video_name(s), s, None, {}) for s in sources]


def load_minetto() -> list[Record]:
    root = _locate("minetto")
    folders = [frames.parent for frames in sorted(root.glob("*/PNG"))]
    if not folders:
        raise SpottingError(f"No folder in {root} has a PNG folder. See datasets/README.md.")
    return list(map(video_sets.read_minetto, folders))


def register(name: str, load: Callable[[], Sequence[Record]]) -> None:
    DatasetCatalog.register(name, load)
    MetadataCatalog.get(name).thing_classes = ["text"]


def register_builtin() -> None:
    icdar2015 = _icdar(2015, "ch4_training_images", "ch4_training_localization_transcription_gt")
    for split in ("train", "val"):
        register(f"icdar2015_{split}", partial(load_photos, icdar2015, split))
        register(f"totaltext_{split}", partial(load_photos, _total_text("Train"), split))
        register(f"cocotext_{split}", partial(load_coco_text, split))
    for name, layout in {
        "icdar2015_test": _icdar(2015, "ch4_test_images", "Challenge4_Test_Task4_GT"),
        "totaltext_test": _total_text("Test"),
        "icdar2013_train": _icdar(
            2013, "Challenge2_Training_Task12_Images", "Challenge2_Training_Task1_GT"
        ),
        "icdar2013_test": _icdar(2013, "Challenge2_Test_Task12_Images", "Challenge2_Test_Task1_GT"),
        "scut_train": Layout(["scut-eng-char/train_images"], ["scut-eng-char/train_gts"]),
    }.items():
        register(name, partial(load_photos, layout))
    for dataset in ("icdar2013_video", "icdar2015_video"):
        for split in ("train", "test"):
            register(f"{dataset}_{split}", partial(load_videos, f"{dataset}/{split}"))
    register("synthtext_train", load_synthtext)
    register("minetto_test", load_minetto)
