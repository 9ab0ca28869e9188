"""What PaddleOCR's PPOCRLabel and LabelMe save."""

import json
import re
from typing import Any

import numpy as np

from spotting.formats.archives import File
from spotting.formats.labels import (
    DONT_CARE,
    Label,
    Report,
    as_points,
    numbered_lines,
    read_text,
    reading,
)
from spotting.formats.photo_labels import PhotoLabels, is_set
from spotting.geometry.ribbons import bounds, rectangle

PADDLE_LINE = re.compile(r"(.*?\S)[\t ]+(\[\s*[{\]].*)")
_NOT_YET_TYPED = ("TEMPORARY", "待识别")  # PPOCRLabel's text for a new box
_OUTLINES = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")


def read_paddle(path: File, report: Report) -> list[PhotoLabels]:
    """A line is a photo's path, a tab, and a JSON list of its words."""
    photos = []
    for place, line in numbered_lines(read_text(path)):
        with reading(f"{path}, {place}", report):
            parts = PADDLE_LINE.fullmatch(line)
            if not parts:
                raise ValueError("expected a photo's path, a tab, and a JSON list of words.")
            labels = []
            for number, word in enumerate(json.loads(parts[2]), 1):
                with reading(f"{path}, {place}, word {number}", report):
                    points, text = as_points(word["points"]), _paddle_text(word)
                    labels.append(Label(points, text, place=f"{place}, word {number}"))
            photos.append(PhotoLabels.of_path(path, parts[1], labels))
    return photos


def _paddle_text(word: dict[str, Any]) -> str:
    text = str(word["transcription"] if word["transcription"] is not None else "")
    if is_set(word.get("difficult")) or text == "*":
        return DONT_CARE
    return "" if text in _NOT_YET_TYPED else text


def read_labelme(path: File, content: dict[str, Any], report: Report) -> PhotoLabels:
    labels = []
    for number, shape in enumerate(content["shapes"], 1):
        with reading(f"{path}, shape {number}", report):
            text = str(shape["label"] if shape["label"] is not None else "")
            if text == "text" and shape.get("description"):  # as X-AnyLabeling has it
                text = str(shape["description"])
            text = DONT_CARE if is_set(shape.get("difficult")) else text
            labels.append(Label(_labelme_outline(shape), text, place=f"shape {number}"))
    size = content.get("imageWidth"), content.get("imageHeight")
    return PhotoLabels.of_path(path, content.get("imagePath") or path.name, labels, size)


def _labelme_outline(shape: dict[str, Any]) -> np.ndarray:
    points, kind = as_points(shape["points"]), shape.get("shape_type") or "polygon"
    if kind == "rectangle":  # dragged from any corner
        return rectangle(*bounds(points))
    if kind not in _OUTLINES:
        raise ValueError(f"a {kind} can't outline a word. Draw a polygon or a rectangle.")
    return points
