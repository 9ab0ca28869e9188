from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry.ribbons import bounds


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
    max_pixels: int = 0  # a photo that is larger than `long_side` keeps up to this many

    def zooms(self, height: int, width: int) -> list[float]:
        side = max(height, width)
        for_small_print = min(1, (self.max_pixels / (height * width)) ** 0.5)
        zooms = [max(min(self.long_side / side, self.max_zoom), for_small_print)]
        while self.largest_word and side * zooms[-1] > self.largest_word:
            zooms.append(zooms[-1] / self.step)
        return zooms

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
