"""Synthetic pictures on disk, with labels in LabelMe's form."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from spotting.formats.images import write_image
from spotting.formats.json_results import write_json
from spotting.formats.labels import DONT_CARE, Label
from spotting.synthesis.scenes import Scene
from spotting.synthesis.views import words_in_view
from spotting.synthesis.words import WordPicture


def labelled_as_seen(scene: Scene) -> Scene:
    """Words outside the picture go, and those that its edge cuts become don't-care."""
    seen = words_in_view(scene, np.eye(2, 3), len(scene.image))
    labels = [
        label if cared_for else Label(label.polygon, DONT_CARE)
        for label, cared_for in zip(seen.labels, seen.cared_for, strict=True)
    ]
    return replace(scene, labels=labels)


def word_as_scene(word: WordPicture) -> Scene:
    assert word.ink is not None
    mask = cv2.resize(word.ink, word.grey.shape[::-1], interpolation=cv2.INTER_AREA)
    return Scene(word.grey, [Label(word.ribbon, word.text, word.char_boxes)], mask)


def write_scene(scene: Scene, picture: Path, mask: Path) -> None:
    """The labels go beside the picture, and last, so that they never lack it."""
    assert scene.pixel_mask is not None
    write_image(picture, scene.image)
    write_image(mask, scene.pixel_mask)
    shapes = [
        {
            "label": label.text,
            "points": _rounded(label.polygon),
            "shape_type": "polygon",
            "char_boxes": [] if label.char_boxes is None else _rounded(label.char_boxes),
        }
        for label in scene.labels
    ]
    content = {
        "shapes": shapes,
        "imagePath": picture.name,
        "imageData": None,
        "imageHeight": scene.image.shape[0],
        "imageWidth": scene.image.shape[1],
        "maskPath": Path(os.path.relpath(mask, picture.parent)).as_posix(),
    }
    write_json(picture.with_suffix(".json"), content)


def _rounded(points: np.ndarray) -> list[object]:
    return points.astype(float).round(2).tolist()
