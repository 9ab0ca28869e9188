"""The two kinds of detector output, turned into ribbons and then into inputs for `read`."""

from typing import Any

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.masks import masks_to_ribbons
from spotting.geometry.overlap import find_leaders, over_union, overlap_table
from spotting.geometry.strips import sampling_grid
from spotting.runtime.spec import Engine

ROI_GRID = (4, 16)  # rows and columns at which a word's RoI features are sampled along its ribbon
_SAME_WORD = 0.5  # IoU
_MAY_BE_SAME_WORD = 0.25  # IoU of their boxes
_MOST_OVERHANG = 1.1  # a ribbon's size over its box's
_MASKS_AT_ONCE = 32  # a word's features take 200 kB or more, so a page's can't all be kept


def find_outlines(
    engine: Engine, window: np.ndarray, least_score: float, least_size: float, core: np.ndarray
) -> "Outlines":
    """The words in what `detect` takes. Any with a lower score or size, or that lie outside the
    box `core`, may be left out."""
    detected, min_score = engine.run("detect", image=window), engine.spec.min_detection_score
    if engine.spec.outline == "quad":
        return QuadOutlines(detected, min_score)
    found = np.flatnonzero(detected["scores"] >= max(min_score, least_score))
    return MaskOutlines(
        detected, found[_matter(detected["boxes"][found], least_size, core)], engine
    )


def _matter(boxes: np.ndarray, least_size: float, core: np.ndarray) -> np.ndarray:
    """Which boxes may hold a wanted word, or one that suppresses it. Masks are the slow part."""
    wanted = (boxes[:, 2:] - boxes[:, :2] >= least_size / _MOST_OVERHANG).any(1)
    wanted &= ((boxes[:, :2] <= core[2:]) & (boxes[:, 2:] >= core[:2])).all(1)
    if wanted.any() and not wanted.all():
        quads = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
        overlaps = overlap_table(quads[~wanted], quads[wanted], over_union)
        wanted[~wanted] = overlaps.max(1) > _MAY_BE_SAME_WORD
    return wanted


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
        self.scores = np.pad(self.scores, (0, 1))
        return np.array([len(self.scores) - 1])


class MaskOutlines(Outlines):
    points = 16

    def __init__(self, detected: dict[str, Any], found: np.ndarray, engine: Engine) -> None:
        """`found` are the rows of `detected` to outline."""
        self._detected, self._engine = detected, engine
        self._first_features = None
        polygons = np.empty((len(found), self.points, 2), np.float32)
        for start in range(0, len(found), _MASKS_AT_ONCE):
            rows = found[start : start + _MASKS_AT_ONCE]
            segmented = self._segment(rows)
            polygons[start : start + len(rows)] = masks_to_ribbons(
                segmented["masks"], detected["boxes"][rows], self.points
            )
            if start == 0:
                self._first_features = segmented["features"]
        leaders = find_leaders(polygons, detected["scores"][found], over_union, _SAME_WORD)
        kept = np.unique(leaders)
        self._rows, self._first_rows = found[kept], found[:_MASKS_AT_ONCE]
        self.polygons, self.scores = polygons[kept], detected["scores"][self._rows]

    def _segment(self, rows: np.ndarray) -> dict[str, Any]:
        detected = self._detected
        if "masks" in detected:  # an export of format 1
            return {name: detected[name][rows] for name in ("masks", "features")}
        maps = {name: values for name, values in detected.items() if name.startswith("features")}
        return self._engine.run("segment", boxes=detected["boxes"][rows], **maps)

    def read_inputs(self, words: np.ndarray, outlines: np.ndarray) -> dict[str, Any]:
        rows, first = self._rows[words], self._first_features
        if first is not None and rows.max() <= self._first_rows[-1]:
            features = first[np.searchsorted(self._first_rows, rows)]
        else:
            features = self._segment(rows)["features"]
        if self.scores[words].max() == 0:  # undetected, so it has no features of its own
            features = features * 0
        return {"features": features, "regions": roi_grid(outlines, self._detected["boxes"][rows])}

    def add_undetected(self, quad: np.ndarray) -> np.ndarray:
        self._rows = np.pad(self._rows, (0, 1))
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
