"""The built-in datasets. A record is {"file_name", "image_id", "labels": [Label, ...]}."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from detectron2.data import DatasetCatalog, MetadataCatalog

from spotting.errors import SpottingError
from spotting.formats.labels import read_labels

Record = dict[str, Any]
VALIDATION_PHOTOS = 100


@dataclass(frozen=True)
class Layout:
    images: str
    labels: str  # a pattern over the image's {stem} and {name}
    points: int | None


_LAYOUTS = {
    "icdar2015": (
        Layout(
            "icdar2015/ch4_training_images",
            "icdar2015/ch4_training_localization_transcription_gt/gt_{stem}.txt",
            4,
        ),
        Layout("icdar2015/ch4_test_images", "icdar2015/Challenge4_Test_Task4_GT/gt_{stem}.txt", 4),
    ),
    "totaltext": (
        Layout("total_text/train_images", "total_text/train_gts/{name}.txt", None),
        Layout("total_text/test_images", "total_text/test_gts/{name}.txt", None),
    ),
}


def datasets_root() -> Path:
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def load_split(layout: Layout, split: str) -> list[Record]:
    root = datasets_root()
    images = sorted(p for p in (root / layout.images).glob("*") if p.suffix.lower() == ".jpg")
    if not images:
        raise SpottingError(
            f"No photos in {root / layout.images}. Set DETECTRON2_DATASETS to the folder that "
            "holds the datasets; datasets/README.md gives the layout."
        )
    if split != "test":
        held_out = set(images[:: max(len(images) // VALIDATION_PHOTOS, 2)][:VALIDATION_PHOTOS])
        images = [image for image in images if (image in held_out) == (split == "val")]
    return [
        {
            "file_name": str(image),
            "image_id": image.stem,
            "labels": read_labels(
                root / layout.labels.format(stem=image.stem, name=image.name), layout.points
            ),
        }
        for image in images
    ]


def read_photo(record: Record) -> np.ndarray:
    """BGR pixels as stored. The datasets are labelled on those, whatever their EXIF tags say."""
    image = cv2.imread(record["file_name"], cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise SpottingError(f"Can't read {record['file_name']} as an image.")
    return image


def register_builtin() -> None:
    for dataset, (training, test) in _LAYOUTS.items():
        for split, layout in (("train", training), ("val", training), ("test", test)):
            name = f"{dataset}_{split}"
            DatasetCatalog.register(name, partial(load_split, layout, split))
            MetadataCatalog.get(name).thing_classes = ["text"]
