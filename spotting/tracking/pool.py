"""GloTSFormer's sliding pool of embeddings, and Eq. 10."""

from collections import deque
from collections.abc import Callable

import numpy as np

Associate = Callable[[np.ndarray, np.ndarray], np.ndarray]


def tracklet_scores(
    logits: np.ndarray, frame_ids: list[np.ndarray], tracks: np.ndarray
) -> np.ndarray:
    """(queries, tracks), from logits against the pool, whose frames hold the words `frame_ids`.

    Each frame has its own softmax, with a zero logit for "no match" (Eq. 3). Eq. 10's sum is
    divided by the number of frames that the track is in, to be comparable with Eq. 8's score.
    """
    frames = np.repeat(np.arange(len(frame_ids)), [len(ids) for ids in frame_ids])
    odds = np.exp(logits.clip(max=60))
    totals = 1 + odds @ (frames[:, None] == np.arange(len(frame_ids))).astype(np.float32)
    members = (np.concatenate(frame_ids)[:, None] == tracks).astype(np.float32)
    return (odds / totals[:, frames]) @ members / members.sum(0).clip(1)


class Pool:
    def __init__(self, window: int, associate: Associate) -> None:
        self._frames: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=window)
        self._associate = associate

    def add(self, ids: np.ndarray, embeddings: np.ndarray) -> None:
        self._frames.append((ids, embeddings))

    def scores(
        self, queries: np.ndarray, tracks: np.ndarray, remembered: dict[int, np.ndarray]
    ) -> np.ndarray:
        """Tracks that have left the window take part as one more frame, `remembered`."""
        frames = list(self._frames)
        if remembered:
            frames.append((np.array(list(remembered)), np.array(list(remembered.values()))))
        ids, embeddings = zip(*frames, strict=True)
        logits = self._associate(queries, np.concatenate(embeddings))
        return tracklet_scores(logits, list(ids), tracks)
