"""How polygons overlap."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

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
    return shared / np.maximum(np.minimum(first, second), 1e-9)


def overlap_table(first: np.ndarray, second: np.ndarray, overlap: Overlap) -> np.ndarray:
    """(len(first), len(second)), from polygons."""
    a, b = shapes(first), shapes(second)
    return overlap(intersection_areas(a, b), shapely.area(a)[:, None], shapely.area(b))


def find_leaders(
    polygons: np.ndarray, priority: np.ndarray, overlap: Overlap, limit: float
) -> np.ndarray:
    """Greedy suppression: for each polygon, the index of the one that stands for it."""
    geometries = shapes(polygons)
    areas = shapely.area(geometries)
    tree = shapely.STRtree(geometries)
    leaders = np.full(len(polygons), -1)
    for index in np.argsort(-priority, kind="stable"):
        if leaders[index] < 0:
            leaders[index] = index
            near = tree.query(geometries[index])
            near = near[leaders[near] < 0]
            shared = shapely.area(shapely.intersection(geometries[index], geometries[near]))
            leaders[near[overlap(shared, areas[index], areas[near]) > limit]] = index
    return leaders
