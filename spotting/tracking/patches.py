"""Finding a word in another frame by its pixels, without the model."""

import cv2
import numpy as np

from spotting.tracking.motion import Glimpse

_ROWS, _MOST_COLUMNS = 12, 96  # of a patch; a smaller word keeps its own size
_BORDER = 1.15  # times the word's size
_PULL = 0.1  # correlation that is given up for the nearest place, against the farthest
_FLAT = 1.0  # grey levels


def _axes(ribbon: np.ndarray) -> np.ndarray:
    """(2, 3): the word's length and height as vectors, and its centre."""
    half = len(ribbon) // 2
    top, bottom = ribbon[:half], ribbon[: half - 1 : -1]
    along = (top[-1] + bottom[-1] - top[0] - bottom[0]) / 2
    return np.array([along, (bottom - top).sum(0) / half, ribbon.sum(0) / len(ribbon)]).T


def _summit(left: float, middle: float, right: float) -> float:
    """Of the parabola through three values a pixel apart."""
    return min(max((right - left) / max(4 * middle - 2 * (left + right), 1e-6), -0.5), 0.5)


class Patch:
    """A word as it looked when the model saw it. Matching this, and not the frame before, can't
    drift, nor be dragged off by something that passes in front."""

    def __init__(self, ribbon: np.ndarray, frame: Glimpse) -> None:
        axes = _axes(ribbon)
        length, height = np.hypot(*axes[:, :2]) * frame.zoom * _BORDER
        zoom = _ROWS / max(min(length, height), _ROWS)
        self._size = np.clip([length * zoom, height * zoom], 4, _MOST_COLUMNS).round().astype(int)
        self._pixels = self._cut(axes, frame, 0)
        self._flat = self._pixels.std() < _FLAT

    def find(
        self, expected: np.ndarray, frame: Glimpse, reach: int, alike: float
    ) -> np.ndarray | None:
        """How far the word is from the ribbon where it is `expected`, if something within
        `reach` of the patch's pixels has a correlation of `alike`."""
        if self._flat:  # it would match anything
            return None
        axes = _axes(expected)
        scores = cv2.matchTemplate(
            self._cut(axes, frame, reach), self._pixels, cv2.TM_CCOEFF_NORMED
        )
        steps = np.abs(np.arange(1 - reach, reach, dtype=np.float32)) * (_PULL / reach)
        x, y = np.add(cv2.minMaxLoc(scores[1:-1, 1:-1] - steps - steps[:, None])[3], 1)
        if scores[y, x] < alike:
            return None
        place = x + _summit(*scores[y, x - 1 : x + 2]), y + _summit(*scores[y - 1 : y + 2, x])
        return (axes[:, :2] * _BORDER / self._size @ np.subtract(place, reach)).astype(np.float32)

    def _cut(self, axes: np.ndarray, frame: Glimpse, reach: int) -> np.ndarray:
        size = self._size + 2 * reach
        matrix = axes * frame.zoom
        matrix[:, :2] *= _BORDER / self._size
        matrix[:, 2] -= matrix[:, :2] @ ((size - 1) / 2) + 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(frame.grey, matrix, size.tolist(), None, flags, cv2.BORDER_REPLICATE)
