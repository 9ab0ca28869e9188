"""COCO with text, AdelaiDet's Bezier form of it, and COCO-Text."""

from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.labels import (
    DONT_CARE,
    UNKNOWN_CHARACTER,
    Label,
    Report,
    as_points,
    reading,
)
from spotting.formats.photo_labels import PhotoLabels, is_set
from spotting.geometry.ribbons import rectangle

_TEXT_KEYS = ("text", "transcription", "utf8_string")
_IGNORING_KEYS = ("iscrowd", "ignore", "illegibility")
_UNKNOWN, _PADDING = 95, 96  # in AdelaiDet's `rec`, after printable ASCII
_T = np.linspace(0, 1, 8)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])

Entry = dict[str, Any]


def read_coco(path: File, content: Entry, report: Report) -> list[PhotoLabels]:
    from pycocotools.coco import COCO

    coco = COCO()
    coco.dataset = {key: content[key] for key in ("images", "annotations")}
    with redirect_stdout(None):
        coco.createIndex()
    if len(coco.imgs) < len(content["images"]):
        raise InputError(f"{path}: two images have the same id.")
    if coco.anns and not any(_text(entry) or "rec" in entry for entry in content["annotations"]):
        raise InputError(f"{path}: no annotation has {', '.join(_TEXT_KEYS)} or rec.")
    for image_id in coco.imgToAnns.keys() - coco.imgs.keys():
        report(InputError(f"{path}: there are annotations for image {image_id!r}, but no image."))
    photos = []
    for image_id, image in coco.imgs.items():
        labels = []
        for entry in coco.imgToAnns[image_id]:
            place = f"annotation {entry['id']}"
            with reading(f"{path}, {place}", report):
                ignored = any(is_set(entry.get(key)) for key in _IGNORING_KEYS)
                text = DONT_CARE if ignored else _text(entry) or _decode_rec(entry.get("rec", ""))
                labels.append(Label(_outline(entry, coco), text, place=place))
        photos.append(_photo(path, image, labels))
    return photos


def read_coco_text(
    path: File, content: Entry, report: Report, subset: str | None = None
) -> list[PhotoLabels]:
    """Versions 1 and 2. A word that is illegible, or has no transcription, is don't-care."""
    photos = []
    for image_id, image in content["imgs"].items():
        if subset not in (None, image.get("set")):
            continue
        labels = []
        for number in content["imgToAnns"].get(image_id, []):
            with reading(f"{path}, annotation {number}", report):
                entry = content["anns"][str(number)]
                text = _text(entry).strip() if entry["legibility"] == "legible" else ""
                corners = entry.get("mask") or entry.get("polygon")
                outline = as_points(corners) if corners else _box(entry)
                labels.append(Label(outline, text or DONT_CARE, place=f"annotation {number}"))
        photos.append(_photo(path, image, labels))
    return photos


def _photo(path: File, image: Entry, labels: list[Label]) -> PhotoLabels:
    size = image.get("width"), image.get("height")
    return replace(
        PhotoLabels.of_path(path, image["file_name"], labels, size), coco_id=image.get("id")
    )


def _text(entry: Entry) -> str:
    holders = entry, entry.get("attributes") or {}  # CVAT keeps its text among the attributes
    texts = (holder.get(key) for holder in holders for key in _TEXT_KEYS)
    return next((str(text) for text in texts if text not in (None, "")), "")


def _decode_rec(codes: list[int] | str) -> str:
    if isinstance(codes, str):
        return codes
    padded_otherwise = len(codes) >= 25 and len(set(codes[-6:])) == 1 and codes[-1] < _UNKNOWN
    if padded_otherwise or not all(0 <= code <= _PADDING for code in codes):
        raise ValueError("rec is not in AdelaiDet's 96-character code. Give the word as `text`.")
    letters = (UNKNOWN_CHARACTER if c == _UNKNOWN else chr(32 + c) for c in codes if c != _PADDING)
    return "".join(letters) or DONT_CARE


def _outline(entry: Entry, coco: Any) -> np.ndarray:
    if entry.get("bezier_pts"):
        controls = as_points(entry["bezier_pts"])
        if len(controls) != 8:
            raise ValueError(f"bezier_pts has {controls.size} values, not 16.")
        return as_points(_BEZIER @ controls.reshape(2, 4, 2))
    parts = entry.get("segmentation")
    if not parts:
        return _box(entry)
    if isinstance(parts, dict):  # a run-length mask
        pixels = np.argwhere(coco.annToMask(entry))[:, ::-1]
        return _enclosing(as_points(np.concatenate([pixels, pixels + 1])))
    if len(parts) > 1 and np.ndim(parts[0]) and len(parts[0]) > 2:
        return _enclosing(np.concatenate(list(map(as_points, parts))))
    return as_points(parts)


def _enclosing(points: np.ndarray) -> np.ndarray:
    corners = cv2.boxPoints(cv2.minAreaRect(points))
    return np.roll(corners, -corners.sum(1).argmin(), 0)


def _box(entry: Entry) -> np.ndarray:
    (left, top), (width, height) = as_points(entry["bbox"])
    return rectangle(left, top, left + width, top + height)
