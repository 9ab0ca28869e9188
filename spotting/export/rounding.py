"""Rounds a dense convolution's weights so that their errors cancel on the inputs that it meets."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_PATCHES = 256  # from each input
_DAMPING = 0.05  # of the mean variance, so that a few photos' accidents are not relied on


class PatchStatistics:
    """The covariance of what a kernel covers."""

    def __init__(self, kernel: tuple[int, ...]) -> None:
        self._kernel, self._rng = kernel, np.random.default_rng(0)
        self._moments: Any = 0  # of the patches, each with a 1 at its end

    def add(self, features: np.ndarray) -> None:
        padding = [(0, 0), (0, 0), *(((side - 1) // 2,) * 2 for side in self._kernel)]
        windows = sliding_window_view(np.pad(features, padding), self._kernel, (2, 3))  # type: ignore[call-overload]
        windows = np.moveaxis(windows, 1, 3)
        places = windows.shape[:3]
        count = min(_PATCHES, prod(places))
        chosen = np.unravel_index(self._rng.choice(prod(places), count, replace=False), places)
        patches = np.ones((count, windows[0, 0, 0].size + 1), np.float32)
        patches[:, :-1] = windows[chosen].reshape(count, -1)
        self._moments += patches.T @ patches

    def covariance(self) -> np.ndarray:
        moments = self._moments.astype(float) / self._moments[-1, -1]
        return moments[:-1, :-1] - np.outer(moments[-1, :-1], moments[-1, :-1])


def round_with_feedback(weights: np.ndarray, covariance: np.ndarray, largest: int) -> np.ndarray:
    """As in GPTQ, the weights not yet rounded make up for each error as far as they can."""
    damping = _DAMPING * covariance.diagonal().mean() + 1e-12
    precision = np.linalg.inv(covariance + damping * np.eye(len(covariance)))
    feedback = np.linalg.cholesky(precision).T.astype(np.float32)
    columns = weights.reshape(len(weights), -1).T.copy()
    errors = np.zeros_like(columns)
    for index, column in enumerate(columns):
        wanted = column - feedback[:index, index] @ errors[:index]
        column[:] = wanted.round().clip(-largest, largest)
        errors[index] = (wanted - column) / feedback[index, index]
    return columns.T.reshape(weights.shape)
