from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil

import cv2
import numpy as np

from spotting.geometry.ribbons import bounds

_LARGEST_TILE = 1344  # pixels a side; this bounds the memory, and the words that are found at once
_SEAM = 8  # pixels on each side of a boundary, in which both tiles answer


@dataclass(frozen=True)
class ScalePlan:
    """The sizes at which a detector looks at a picture.

    A detector that was trained on small crops knows words up to `largest_word` pixels long. It
    finds longer ones in copies that shrink by `step`, until the whole picture is that small.
    """

    long_side: int
    max_zoom: float
    step: float
    largest_word: int  # 0 for no limit, and so a single scale
    smallest_word: int  # a shrunken copy leaves shorter words to the one before it
    max_pixels: int = 0  # for small print, a photo larger than `long_side` keeps up to this many

    def zooms(self, height: int, width: int, small_print: bool = False) -> list[float]:
        side = max(height, width)
        least = min(1, (self.max_pixels / (height * width)) ** 0.5) if small_print else 0
        zooms = [max(min(self.long_side / side, self.max_zoom), least)]
        while self.largest_word and side * zooms[-1] > self.largest_word:
            zooms.append(zooms[-1] / self.step)
        return zooms

    def tiles(self, height: int, width: int) -> Iterator[tuple[list[int], np.ndarray]]:
        """Overlapping boxes that cover a scaled picture, each with the box in which it answers."""
        for across, down in product(self._spans(width), self._spans(height)):
            left, top, right, bottom, *core = np.column_stack([across, down]).flat
            yield [int(left), int(top), int(right), int(bottom)], np.array(core)

    def _spans(self, side: int) -> list[tuple[int, ...]]:
        if not self.largest_word or side <= _LARGEST_TILE:
            return [(0, side, 0, side)]
        reach = self.largest_word // 2 + _SEAM
        count = ceil((side - 2 * reach) / max(_LARGEST_TILE - 2 * reach, 2 * reach))
        cuts = np.linspace(reach, side - reach, count + 1).round().astype(int).tolist()
        cores = pairwise([0, *cuts[1:-1], side])
        return [(max(a - reach, 0), min(b + reach, side), a - _SEAM, b + _SEAM) for a, b in cores]

    def in_range(self, polygons: np.ndarray, first: bool, last: bool) -> np.ndarray:
        """Which polygons, in the pixels of one scale, that scale answers for."""
        sizes = word_sizes(polygons)
        return (first | (sizes >= self.smallest_word)) & (last | (sizes <= self.largest_word))


def word_sizes(polygons: np.ndarray) -> np.ndarray:
    boxes = bounds(polygons)
    return (boxes[..., 2:] - boxes[..., :2]).max(-1)


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Halves first: that doesn't alias, and is far quicker than area averaging at odd ratios."""
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def zoomed(image: np.ndarray, zoom: float) -> np.ndarray:
    height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
    return resize(image, height, width)
