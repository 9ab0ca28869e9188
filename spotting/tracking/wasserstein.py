"""GloTSFormer's score for position and shape, Eq. 6-8."""

import cv2
import numpy as np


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
