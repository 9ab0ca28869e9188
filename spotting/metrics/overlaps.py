"""How labels and predictions overlap, in every picture of a set at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from spotting.geometry.overlap import over_union, shapes

Polygons = Sequence[np.ndarray]
HALF = 0.5 + 1e-9  # so that rounding error can't make exactly half into more than half


@dataclass(frozen=True)
class Overlap:
    """One picture's geometries and areas. Rows are labels and columns are predictions."""

    truth: np.ndarray
    predicted: np.ndarray
    truth_areas: np.ndarray  # a column
    predicted_areas: np.ndarray
    shared: np.ndarray

    @property
    def iou(self) -> np.ndarray:
        return over_union(self.shared, self.truth_areas, self.predicted_areas)

    def counted(self, cared_for: np.ndarray) -> np.ndarray:
        """Which predictions don't lie mostly within any one don't-care label."""
        return ~(self.shared[~cared_for] > HALF * self.predicted_areas).any(0)

    @property
    def centred(self) -> np.ndarray:
        """Where either one's centre is inside the other."""
        truth = self.truth[:, None]
        inside_truth = shapely.intersects(truth, shapely.centroid(self.predicted))
        return inside_truth | shapely.intersects(self.predicted, shapely.centroid(truth))


def _geometries(polygons: Polygons, hulls: bool) -> np.ndarray:
    """Made in batches of one vertex count, which is several times faster than one by one."""
    made = np.empty(len(polygons), object)
    sizes = np.array([len(polygon) for polygon in polygons], int)
    for size in set(sizes.tolist()):
        members = np.flatnonzero(sizes == size).tolist()
        points = np.array([polygons[member] for member in members], float)
        if size < 3:
            made[members] = shapely.Polygon()
        elif hulls:
            made[members] = shapely.convex_hull(shapely.linestrings(points.clip(0)))
        else:
            made[members] = shapes(points)
    return made


def measure_overlaps(
    pictures: Iterable[tuple[Polygons, Polygons]], hulls: bool = False, slight: bool = False
) -> list[Overlap]:
    """From each picture's (labelled, predicted) polygons. With `hulls`, as in the video
    competitions, negative coordinates become 0 and each polygon its convex hull.

    Unless `slight` overlaps are wanted, one that can't be half of the prediction is left at 0:
    it could neither match nor be forgiven."""
    polygons: list[np.ndarray] = []
    spans = []
    for truth, predicted in pictures:
        start, middle = len(polygons), len(polygons) + len(truth)
        polygons += [*truth, *predicted]
        spans.append((slice(start, middle), slice(middle, len(polygons))))
    geometries = _geometries(polygons, hulls)
    areas, bounds = shapely.area(geometries), shapely.bounds(geometries)
    low, high = bounds[:, :2], bounds[:, 2:]

    overlaps = []
    for rows, columns in spans:
        labelled, found = geometries[rows], geometries[columns]
        shared = np.zeros((len(labelled), len(found)))
        if shared.size:
            sides = np.minimum(high[rows, None], high[columns])
            sides -= np.maximum(low[rows, None], low[columns])
            at_most = np.maximum(sides[..., 0], 0) * sides[..., 1]
            i, j = np.nonzero(at_most > (0 if slight else 0.49 * areas[columns]))
            shared[i, j] = shapely.area(shapely.intersection(labelled[i], found[j]))
        overlaps.append(Overlap(labelled, found, areas[rows, None], areas[columns], shared))
    return overlaps
