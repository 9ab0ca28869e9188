"""GloTSFormer's online tracker: the embedding pool, Eq. 10, and the assignment."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spotting.tracking.wasserstein import wasserstein_scores

Associate = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class TrackerSettings:
    window: int  # frames in the pool
    alpha: float  # of Eq. 8
    min_score: float  # a word with no better match starts a track


@dataclass(frozen=True)
class _Frame:
    ids: np.ndarray
    polygons: np.ndarray
    embeddings: np.ndarray | None


def tracklet_scores(
    logits: np.ndarray, frame_ids: list[np.ndarray], tracks: np.ndarray
) -> np.ndarray:
    """(queries, tracks), from logits against the pool, whose frames hold the words `frame_ids`.

    Each frame has its own softmax, with a zero logit for "no match" (Eq. 3). Eq. 10's sum is
    divided by the number of frames that the track is in, to be comparable with Eq. 8's score.
    """
    totals = np.zeros((len(logits), len(tracks)))
    counts = np.zeros(len(tracks))
    frames = np.split(logits, np.cumsum([len(ids) for ids in frame_ids])[:-1], 1)
    for ids, frame in zip(frame_ids, frames, strict=True):
        normaliser = np.logaddexp.reduce(frame, 1, keepdims=True, initial=0)
        columns = np.searchsorted(tracks, ids)
        totals[:, columns] += np.exp(frame - normaliser)
        counts[columns] += 1
    return totals / counts


class Tracker:
    """Gives each word of each frame a track id, from 1. With no `associate`, by position alone."""

    def __init__(self, settings: TrackerSettings, associate: Associate | None = None) -> None:
        self._settings, self._associate = settings, associate
        self._pool: deque[_Frame] = deque(maxlen=settings.window)
        self._last_id = 0

    def update(self, polygons: np.ndarray, embeddings: np.ndarray | None = None) -> np.ndarray:
        from scipy.optimize import linear_sum_assignment  # slow to import, and photos don't need it

        ids = np.zeros(len(polygons), np.int64)
        tracks = np.unique([track for frame in self._pool for track in frame.ids])
        if len(ids) and len(tracks):
            # Measured from the threshold, a pair that will be refused can't displace a good one.
            gains = (self._scores(polygons, embeddings, tracks) - self._settings.min_score).clip(0)
            words, matches = linear_sum_assignment(gains, maximize=True)
            accepted = gains[words, matches] > 0
            ids[words[accepted]] = tracks[matches[accepted]]
        new = np.flatnonzero(ids == 0)
        ids[new] = self._last_id + 1 + np.arange(len(new))
        self._last_id += len(new)
        self._pool.append(_Frame(ids.copy(), polygons.copy(), embeddings))
        return ids

    def _scores(
        self, polygons: np.ndarray, embeddings: np.ndarray | None, tracks: np.ndarray
    ) -> np.ndarray:
        scores = np.zeros((len(polygons), len(tracks)))
        if self._associate and embeddings is not None:
            pool = np.concatenate([f.embeddings for f in self._pool if f.embeddings is not None])
            logits = self._associate(embeddings, pool)
            scores = tracklet_scores(logits, [frame.ids for frame in self._pool], tracks)
        previous = self._pool[-1]
        columns = np.searchsorted(tracks, previous.ids)
        positional = wasserstein_scores(polygons, previous.polygons, self._settings.alpha)
        scores[:, columns] = np.maximum(scores[:, columns], positional)
        return scores
