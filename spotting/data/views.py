"""A view of a scene as a model's training input. `synthesis.views` draws augmented ones."""

from typing import Any

import cv2
import numpy as np
import torch
from detectron2.structures import Boxes, Instances

from spotting.formats.labels import UNKNOWN_CHARACTER
from spotting.geometry import ribbons
from spotting.layers.targets import DONT_CARE_CLASS
from spotting.layers.texts import Texts
from spotting.synthesis.scenes import Scene
from spotting.synthesis.views import apply, plain_view, warp, words_in_view

__all__ = ["plain_view", "render_view"]


def render_view(scene: Scene, view: np.ndarray, size: int) -> dict[str, Any]:
    """A model's training input, but with "image" still an (H, W, 3) array."""
    words = words_in_view(scene, view, size)
    labels, polygons = words.labels, words.polygons
    instances = Instances((size, size))
    instances.gt_boxes = Boxes(torch.from_numpy(ribbons.bounds(polygons).clip(0, size)))
    instances.gt_classes = torch.from_numpy(np.where(words.cared_for, 0, DONT_CARE_CLASS))
    instances.gt_polygons = torch.from_numpy(polygons)
    # A word with no text teaches where words are, and nothing about reading.
    instances.gt_texts = Texts(label.text or UNKNOWN_CHARACTER for label in labels)
    instances.gt_track_ids = torch.tensor(words.track_ids, dtype=torch.long)
    longest = max((len(w.char_boxes) for w in labels if w.char_boxes is not None), default=0)
    char_boxes = np.full((len(labels), longest, 4, 2), np.nan, np.float32)
    for row, label in zip(char_boxes, labels, strict=True):
        if label.char_boxes is not None:
            row[: len(label.char_boxes)] = apply(view, label.char_boxes)
    instances.gt_char_boxes = torch.from_numpy(char_boxes)

    sample = {"image": warp(scene.image, view, size), "instances": instances}
    if scene.pixel_mask is not None:
        strokes = warp(scene.pixel_mask, view, size) / np.float32(255)
        for polygon in polygons[~words.cared_for]:
            cv2.fillPoly(strokes, [polygon.round().astype(np.int32)], np.nan)
        sample["pixel_mask"] = torch.from_numpy(strokes)
    return sample
