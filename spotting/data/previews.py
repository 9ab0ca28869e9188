"""Training samples as pictures for people."""

from typing import Any

import numpy as np

from spotting.formats.drawing import draw_words
from spotting.formats.labels import DONT_CARE
from spotting.geometry.ribbons import rectangle
from spotting.layers.targets import DONT_CARE_CLASS
from spotting.results import Word

_STRIPS = 12
_CAPTION = 18  # pixels


def draw_sample(sample: dict[str, Any]) -> np.ndarray:
    """BGR bytes, from a scene's sample or a group of strips."""
    if "strips" in sample:
        strips = np.pad(sample["strips"][:_STRIPS].numpy(), ((0, 0), (_CAPTION, 0), (0, 0)))
        _, height, width = strips.shape
        words = [
            Word(text, 1, rectangle(0, row * height + _CAPTION, width, (row + 1) * height))
            for row, text in enumerate(sample["texts"][:_STRIPS])
        ]
        return draw_words(np.dstack([strips.reshape(-1, width)] * 3), words)
    targets = sample["instances"]
    words = [
        Word(DONT_CARE if kind == DONT_CARE_CLASS else text, 1, polygon)
        for text, kind, polygon in zip(
            targets.gt_texts, targets.gt_classes, targets.gt_polygons.numpy(), strict=True
        )
    ]
    return draw_words(np.ascontiguousarray(sample["image"].permute(1, 2, 0)), words)
