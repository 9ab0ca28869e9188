"""Training samples as pictures for people."""

from collections.abc import Iterator

import numpy as np

from spotting.formats.drawing import draw_words
from spotting.formats.labels import DONT_CARE
from spotting.geometry.ribbons import rectangle
from spotting.layers.batches import Batch, StripBatch
from spotting.results import Word

_STRIPS = 12
_CAPTION = 18  # pixels


def draw_samples(batch: Batch) -> Iterator[np.ndarray]:
    """BGR bytes for each scene, or each group of strips."""
    if isinstance(batch, StripBatch):
        for group, texts in zip(batch.strips, batch.texts, strict=True):
            strips = np.pad(group[:_STRIPS].cpu().numpy(), ((0, 0), (_CAPTION, 0), (0, 0)))
            _, height, width = strips.shape
            words = [
                Word(text, 1, rectangle(0, row * height + _CAPTION, width, (row + 1) * height))
                for row, text in enumerate(texts[:_STRIPS])
            ]
            yield draw_words(np.dstack([strips.reshape(-1, width)] * 3), words)
        return
    for index, image in enumerate(batch.images):
        rows = (batch.words.images == index).nonzero()[:, 0].tolist()
        regions = batch.dont_care.boxes[batch.dont_care.images == index].tolist()
        words = [Word(batch.texts[row], 1, batch.polygons[row]) for row in rows]
        words += [Word(DONT_CARE, 1, rectangle(*box)) for box in regions]
        yield draw_words(np.ascontiguousarray(image.cpu()), words)
