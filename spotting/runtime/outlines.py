"""The two kinds of detector output, turned into ribbons and then into inputs for `read`."""

from typing import Any

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.masks import masks_to_ribbons
from spotting.geometry.overlap import find_leaders, over_union
from spotting.geometry.strips import sampling_grid
from spotting.runtime.spec import Engine

ROI_GRID = (4, 16)  # rows and columns at which a word's RoI features are sampled along its ribbon
_SAME_WORD = 0.5  # IoU
_MOST_OVERHANG = 1.1  # a ribbon's size over its box's
_MASKS_AT_ONCE = 32  # a word's features take 200 kB or more, so a page's can't all be kept


def find_outlines(
    engine: Engine, window: np.ndarray, least_score: float = 0, least_size: float = 0
) -> "Outlines":
    """The words in what `detect` takes. Any with a lower score or size may be left out."""
    detected, min_score = engine.run("detect", image=window), engine.spec.min_detection_score
    if engine.spec.outline == "quad":
        return QuadOutlines(detected, min_score)
    min_score = max(min_score, least_score)
    boxes = detected["boxes"][detected["scores"] >= min_score]
    # All or none, because a word that is too small still suppresses others.
    wanted = (boxes[:, 2:] - boxes[:, :2] >= least_size / _MOST_OVERHANG).any()
    return MaskOutlines(detected, min_score if wanted else np.inf, engine)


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

    def as_reported(self, outlines: np.ndarray) -> np.ndarray:
        """Ribbons of any number of points, with this kind's number."""
        return outlines

    def add_undetected(self, quad: np.ndarray) -> np.ndarray:
        """Adds a word of score 0, and gives its index as an array."""
        self.polygons = np.concatenate([self.polygons, ribbons.resample(quad[None], self.points)])
        self.scores = np.append(self.scores, 0)
        return np.array([len(self.scores) - 1])


class MaskOutlines(Outlines):
    points = 16

    def __init__(self, detected: dict[str, Any], min_score: float, engine: Engine) -> None:
        self._detected, self._engine = detected, engine
        self._first_features = None
        found = np.flatnonzero(detected["scores"] >= min_score)  # the best come first
        polygons = np.empty((len(found), self.points, 2), np.float32)
        for start in range(0, len(found), _MASKS_AT_ONCE):
            rows = found[start : start + _MASKS_AT_ONCE]
            segmented = self._segment(rows)
            polygons[rows] = masks_to_ribbons(
                segmented["masks"], detected["boxes"][rows], self.points
            )
            if start == 0:
                self._first_features = segmented["features"]
        leaders = find_leaders(polygons, detected["scores"][found], over_union, _SAME_WORD)
        self._rows = np.unique(leaders)
        self.polygons, self.scores = polygons[self._rows], detected["scores"][self._rows]

    def _segment(self, rows: np.ndarray) -> dict[str, Any]:
        detected = self._detected
        if "masks" in detected:  # an export of format 1
            return {name: detected[name][rows] for name in ("masks", "features")}
        maps = {name: values for name, values in detected.items() if name.startswith("features")}
        return self._engine.run("segment", boxes=detected["boxes"][rows], **maps)

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        rows, first = self._rows[words], self._first_features
        if first is not None and rows.max() < len(first):
            features = first[rows]
        else:
            features = self._segment(rows)["features"]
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
        regions = ribbons.rotated_boxes(self.as_reported(outlines))
        return {"features": self._features, "regions": regions}

    def as_reported(self, outlines: np.ndarray) -> np.ndarray:
        return outlines if outlines.shape[1] == self.points else ribbons.enclosing_quads(outlines)


OUTLINES: dict[str, type[MaskOutlines | QuadOutlines]] = {
    "mask": MaskOutlines,
    "quad": QuadOutlines,
}
