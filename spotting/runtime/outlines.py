"""The two kinds of detector output, turned into ribbons and then into inputs for `read`."""

from typing import Any

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.masks import masks_to_ribbons
from spotting.geometry.overlap import find_leaders, over_union
from spotting.geometry.strips import sampling_grid

ROI_GRID = (4, 16)  # rows and columns at which a word's RoI features are sampled along its ribbon
_SAME_WORD = 0.5  # IoU


def roi_grid(outlines: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each ribbon's sampling grid, from -1 to 1 across its box."""
    starts, ends = boxes[:, None, None, :2], boxes[:, None, None, 2:]
    grid = sampling_grid(outlines, *ROI_GRID)
    return (2 * (grid - starts) / np.maximum(ends - starts, 1e-3) - 1).astype(np.float32)


class Outlines:
    points: int
    polygons: np.ndarray
    scores: np.ndarray

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        raise NotImplementedError

    def add_undetected(self, quad: np.ndarray) -> np.ndarray:
        """Adds a word of score 0, and gives its index as an array."""
        self.polygons = np.concatenate([self.polygons, ribbons.resample(quad[None], self.points)])
        self.scores = np.append(self.scores, 0)
        return np.array([len(self.scores) - 1])


class MaskOutlines(Outlines):
    points = 16

    def __init__(self, detected: dict[str, Any], min_score: float) -> None:
        found = np.flatnonzero(detected["scores"] >= min_score)
        polygons = masks_to_ribbons(detected["masks"][found], detected["boxes"][found], self.points)
        leaders = find_leaders(polygons, detected["scores"][found], over_union, _SAME_WORD)
        kept = np.unique(leaders)
        self._detected, self._rows = detected, found[kept]
        self.polygons, self.scores = polygons[kept], detected["scores"][self._rows]

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        rows = self._rows[words]
        features = self._detected["features"][rows]
        if self.scores[words].max() == 0:  # undetected, so it has no features of its own
            features = features * 0
        return {"features": features, "regions": roi_grid(outlines, self._detected["boxes"][rows])}

    def add_undetected(self, quad: np.ndarray) -> np.ndarray:
        self._rows = np.append(self._rows, 0)
        return super().add_undetected(quad)


class QuadOutlines(Outlines):
    points = 4

    def __init__(self, detected: dict[str, Any], min_score: float) -> None:
        """Neighbouring cells predict the same word, and their mean is better than the best."""
        found = detected["scores"] >= min_score
        quads, scores = detected["quads"][found], detected["scores"][found]
        leaders = find_leaders(quads, scores, over_union, _SAME_WORD)
        kept, groups = np.unique(leaders, return_inverse=True)
        weights = scores**4 + 1e-12
        totals = np.zeros((len(kept), 4, 2), np.float32)
        np.add.at(totals, groups, quads * weights[:, None, None])
        self._features = detected["features"]
        self.polygons = totals / np.bincount(groups, weights).astype(np.float32)[:, None, None]
        self.scores = scores[kept]

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        return {"features": self._features, "regions": ribbons.rotated_boxes(outlines)}


OUTLINES: dict[str, type[MaskOutlines | QuadOutlines]] = {
    "mask": MaskOutlines,
    "quad": QuadOutlines,
}
