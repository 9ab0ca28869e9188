from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spotting.results import Word
from spotting.text.decoding import Reading

ReadAgain = Callable[[np.ndarray], list[Reading]]  # one word, with (M, K, 2) other outlines


@dataclass(frozen=True)
class Spots:
    """A picture's words, best first."""

    polygons: np.ndarray  # (N, K, 2) ribbons
    scores: np.ndarray
    margins: np.ndarray  # strength less the model's threshold, so negative for a weak word
    readings: list[Reading]
    embeddings: np.ndarray | None  # (N, size), from a model that associates
    read_again: Sequence[ReadAgain | None] = ()  # for each word, in a frame of video

    def words(self) -> list[Word]:
        texts = (reading.text for reading in self.readings)
        return list(map(Word, texts, self.scores.tolist(), self.polygons))

    def are_whole(self, size: np.ndarray) -> np.ndarray:
        """Whether each word is clear of the edge of a picture of this width and height."""
        return ((self.polygons > 0) & (self.polygons < size)).all((1, 2))
