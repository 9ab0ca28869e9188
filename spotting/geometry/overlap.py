"""How polygons overlap."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from spotting.geometry.ribbons import bounds

Overlap = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def shapes(polygons: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
    """Valid Shapely geometries. One with under three points is empty."""
    if isinstance(polygons, np.ndarray) and len(polygons):
        made = shapely.polygons(polygons)
    else:
        made = np.array([shapely.Polygon(p if len(p) > 2 else None) for p in polygons], object)
    invalid = ~shapely.is_valid(made)
    made[invalid] = shapely.make_valid(made[invalid])
    return made


def intersection_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(len(first), len(second)), from two arrays of `shapes`."""
    areas = np.zeros((len(first), len(second)))
    i, j = shapely.STRtree(second).query(first)
    areas[i, j] = shapely.area(shapely.intersection(first[i], second[j]))
    return areas


def over_union(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return shared / np.maximum(first + second - shared, 1e-9)


def over_smaller(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    smaller = np.minimum(first, second)
    return shared / np.maximum(smaller, 1e-9)


def overlap_table(first: np.ndarray, second: np.ndarray, overlap: Overlap) -> np.ndarray:
    """(len(first), len(second)), from polygons."""
    a, b = shapes(first), shapes(second)
    return overlap(intersection_areas(a, b), shapely.area(a)[:, None], shapely.area(b))


def find_leaders(
    polygons: np.ndarray, priority: np.ndarray, overlap: Overlap, limit: float
) -> np.ndarray:
    """Greedy suppression: for each polygon, the index of the one that stands for it."""
    if len(polygons) < 2:
        return np.arange(len(polygons))
    boxes = shapely.box(*bounds(polygons).T)
    tree = shapely.STRtree(boxes)
    edges, areas = _edges(polygons), shapely.area(shapes(polygons))
    leaders = np.full(len(polygons), -1)
    for index in np.argsort(-priority, kind="stable").tolist():
        if leaders[index] < 0:
            leaders[index] = index
            near = tree.query(boxes[index])
            near = near[leaders[near] < 0]
            if len(near):
                shared = _shared_areas(edges[:, index], edges[:, near])
                leaders[near[overlap(shared, areas[index], areas[near]) > limit]] = index
    return leaders


def _edges(polygons: np.ndarray) -> np.ndarray:
    """(5, N, K): each edge's least and greatest x, and its intercept, slope and sense."""
    x, y = polygons.astype(float).transpose(2, 0, 1)
    run, rise = np.roll(x, -1, 1) - x, np.roll(y, -1, 1) - y
    slope = rise / np.where(np.abs(run) > 1e-6, run, np.inf)
    return np.stack([x + run.clip(max=0), x + run.clip(min=0), y - slope * x, slope, np.sign(run)])


def _shared_areas(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From `_edges`. Several times quicker than Shapely, which builds each intersection.

    A vertical line meets two polygons in intervals. Their shared length is half of a sum of the
    distances from one's ends to the other's, signed by the senses of the edges that are crossed.
    """
    left, right, intercept, slope, sense = one[:, :, None]
    others = others[:, :, None]
    start = np.maximum(left, others[0])
    width = np.maximum(np.minimum(right, others[1]) - start, 0)
    tilt = slope - others[3]
    first = intercept - others[2] + tilt * start
    last = first + tilt * width
    gaps = np.abs(first) + np.abs(last) + 1e-12
    gaps += 2 * np.minimum(first * last, 0) / gaps  # where the edges cross
    return np.abs((gaps * width * sense * others[4]).sum((1, 2))) / 4
