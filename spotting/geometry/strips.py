"""Strips: words straightened out of a picture, at one height and a few widths."""

from collections.abc import Sequence

import cv2
import numpy as np

from spotting.geometry.ribbons import measure, sides_at

HEIGHT = 32
WIDTHS = np.array([64, 96, 128, 192, 288, 448, 704])
COLUMN = 4  # pixels of a strip for each column of its features

# In word heights. They keep the letters that a tight outline would clip.
END_MARGIN = 0.15
SIDE_MARGIN = 0.08

_REMAP_LIMIT = 32767


def strip_widths(ribbons: np.ndarray) -> np.ndarray:
    """Short words are stretched and long ones squeezed a little, to save time."""
    lengths, heights = measure(ribbons)
    return WIDTHS[np.searchsorted(WIDTHS[:-1], HEIGHT * (0.5 + 0.68 * lengths / heights))]


def sampling_grid(ribbons: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(N, rows, columns, 2): where in the picture each cell of each strip lies."""
    lengths, heights = measure(ribbons)
    margin = (END_MARGIN * heights / lengths)[:, None]
    along = (np.arange(columns) + 0.5) / columns * (1 + 2 * margin) - margin
    across = (np.arange(rows, dtype=np.float32) + 0.5) / rows * (1 + 2 * SIDE_MARGIN) - SIDE_MARGIN
    top, bottom = (side[:, None].astype(np.float32) for side in sides_at(ribbons, along))
    return top + across[:, None, None] * (bottom - top)


class StripCutter:
    """Cuts strips from one picture. Large words come from reduced copies, so they don't alias."""

    def __init__(self, image: np.ndarray) -> None:
        self._levels = {0: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image}

    def cut(self, ribbons: np.ndarray, width: int) -> np.ndarray:
        """(N, HEIGHT, width) grey bytes."""
        return cut_strips([self] * len(ribbons), ribbons, width)

    def level(self, level: int) -> np.ndarray:
        if level not in self._levels:  # two threads may both get here, and do no harm
            self._levels[level] = cv2.pyrDown(self.level(level - 1))
        return self._levels[level]


def cut_strips(pictures: Sequence[StripCutter], ribbons: np.ndarray, width: int) -> np.ndarray:
    """Each ribbon's strip, from its own picture."""
    grids = sampling_grid(ribbons, HEIGHT, width)
    levels = np.log2(np.maximum(measure(ribbons)[1] / (0.75 * HEIGHT), 1)).astype(int)
    strips = np.empty(grids.shape[:3], np.uint8)
    for strip, picture, grid, level in zip(strips, pictures, grids, levels.tolist(), strict=True):
        strip[:] = _sample(picture.level(level), (grid - 0.5) / 2**level)
    return strips


def _sample(grey: np.ndarray, grid: np.ndarray) -> np.ndarray:
    if max(grey.shape) >= _REMAP_LIMIT:
        left, top = np.clip(grid.min((0, 1)), 0, np.array(grey.shape[::-1]) - 1).astype(int)
        grey = grey[top : top + _REMAP_LIMIT - 1, left : left + _REMAP_LIMIT - 1]
        grid = grid - np.array([left, top], np.float32)
    return cv2.remap(grey, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
