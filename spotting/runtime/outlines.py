"""The two kinds of detector output, turned into ribbons and then into inputs for `read`."""

from typing import Any

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.masks import mask_to_ribbon
from spotting.geometry.overlap import find_leaders, over_union
from spotting.geometry.strips import sampling_grid

ROI_GRID = (4, 16)  # rows and columns at which a word's RoI features are sampled along its ribbon
_SAME_WORD = 0.5  # IoU


def roi_grid(outlines: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each ribbon's sampling grid, from -1 to 1 across its box."""
    starts, ends = boxes[:, None, None, :2], boxes[:, None, None, 2:]
    grid = sampling_grid(outlines, *ROI_GRID)
    return (2 * (grid - starts) / np.maximum(ends - starts, 1e-3) - 1).astype(np.float32)


class MaskOutlines:
    points = 16

    def __init__(self, detected: dict[str, Any], min_score: float) -> None:
        found = np.flatnonzero(detected["scores"] >= min_score)
        outlines = [
            mask_to_ribbon(detected["masks"][i], detected["boxes"][i], self.points) for i in found
        ]
        polygons = np.array(outlines, np.float32).reshape(-1, self.points, 2)
        leaders = find_leaders(polygons, detected["scores"][found], over_union, _SAME_WORD)
        kept = np.unique(leaders)
        self._detected, self._rows = detected, found[kept]
        self.polygons, self.scores = polygons[kept], detected["scores"][self._rows]

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        rows = self._rows[words]
        regions = roi_grid(outlines, self._detected["boxes"][rows])
        return {"features": self._detected["features"][rows], "regions": regions}


class QuadOutlines:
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
