"""Scores for position and shape: GloTSFormer's Eq. 6-8, and the rivals in its Table 5."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from spotting.geometry.overlap import over_union, overlap_table
from spotting.geometry.ribbons import bounds


def gaussians(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) means and (N, 2, 2) covariances of the polygons' smallest rotated boxes."""
    rectangles = [cv2.minAreaRect(polygon) for polygon in polygons.astype(np.float32)]
    boxes = np.array([(*centre, *size, angle) for centre, size, angle in rectangles]).reshape(-1, 5)
    angles = np.radians(boxes[:, 4])
    cos, sin = np.cos(angles), np.sin(angles)
    rotations = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    variances = np.maximum(boxes[:, None, 2:4], 1) ** 2 / 4
    return boxes[:, :2], rotations * variances @ rotations.transpose(0, 2, 1)


def wasserstein_scores(first: np.ndarray, second: np.ndarray, alpha: float) -> np.ndarray:
    """(len(first), len(second)): 1 for equal boxes, falling without limit as they differ."""
    (means_a, covs_a), (means_b, covs_b) = gaussians(first), gaussians(second)
    trace_of_product = np.einsum("aij,bji->ab", covs_a, covs_b)
    determinants = np.outer(np.linalg.det(covs_a), np.linalg.det(covs_b))
    # For a 2x2 matrix M, the trace of its root is the root of Tr(M) + 2 sqrt(det M).
    trace_of_root = np.sqrt(trace_of_product + 2 * np.sqrt(determinants))
    traces = np.add.outer(np.einsum("aii->a", covs_a), np.einsum("bii->b", covs_b))
    squared = np.square(means_a[:, None] - means_b).sum(2) + traces - 2 * trace_of_root
    return 1 - alpha * np.sqrt(np.maximum(squared, 0)) / trace_of_product**0.25


def iou_scores(first: np.ndarray, second: np.ndarray, alpha: float) -> np.ndarray:
    return overlap_table(first, second, over_union)


def norm_scores(first: np.ndarray, second: np.ndarray, alpha: float, order: int) -> np.ndarray:
    """Eq. 8's form, for the distance between upright boxes' edges over their mean diagonal."""
    a, b = bounds(first), bounds(second)
    distances = np.linalg.norm(a[:, None] - b, order, 2) / 2 ** (1 / order)
    extents: list[np.ndarray] = [box[:, 2:] - box[:, :2] for box in (a, b)]
    radii = (np.linalg.norm(extent, axis=1) / 2 for extent in extents)
    return 1 - alpha * distances / np.sqrt(np.outer(*radii) + 1e-6)


POSITION_SCORES: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "wasserstein": wasserstein_scores,
    "iou": iou_scores,
    "l1": partial(norm_scores, order=1),
    "l2": partial(norm_scores, order=2),
    "none": lambda first, second, alpha: np.zeros((len(first), len(second))),
}
