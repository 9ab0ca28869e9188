"""Choosing a picture's words from all that was detected and read in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp, log

import numpy as np

from spotting.geometry.overlap import find_leaders, over_smaller
from spotting.geometry.ribbons import measure
from spotting.runtime.false_words import railings, run_together
from spotting.runtime.outlines import OUTLINES
from spotting.runtime.spec import EMBEDDING_SIZE, ModelSpec
from spotting.text.alphabet import Alphabet
from spotting.text.close_calls import settle
from spotting.text.decoding import Reading
from spotting.tracking.spots import ReadAgain, Spots

_SAME_PLACE = 0.55  # of the smaller word's area
_LONG_ENOUGH = 6  # letters
_LETTER_WIDTH = 0.7  # word heights


@dataclass(frozen=True)
class Candidate:
    polygon: np.ndarray
    detection_score: float
    reading: Reading
    embedding: np.ndarray | None
    # A very long word is seldom sure in every character, so its typical one speaks for it.
    support: float = 0
    read_again: ReadAgain | None = None
    # A picture that is all one word has no detection, so it is judged by its reading alone.
    fills_picture: bool = False
    sure_of_ends: float = 1  # the refiner's
    in_line: bool = False  # whether it stands beside a longer word, so that being short is no fault
    turned: "Candidate | None" = None  # the same word upside down, if it reads that way too

    @cached_property
    def oddness(self) -> float:
        """What false words tend to be: short, wide for their letters, and without clear ends."""
        letters = len(self.reading.text)
        short = (_LONG_ENOUGH + 0.5) / (min(letters, _LONG_ENOUGH) + 0.5)
        aspect = float(np.divide(*measure(self.polygon)))
        sparse = aspect / (_LETTER_WIDTH * letters + 0.3)
        return log((1 if self.in_line else short) * max(sparse, 1)) + self._openness

    @property
    def _openness(self) -> float:
        return -1.5 * log(self.sure_of_ends)

    def detection_chance(self, spec: ModelSpec) -> float:
        """The detector's score, with lower odds for an odd word."""
        if not spec.suspicion:
            return self.detection_score
        return self._doubted(spec.suspicion * self.oddness)

    def could_be_strong(self, spec: ModelSpec) -> bool:
        """Whether any reading could lift it to the threshold."""
        best_chance = self._doubted(spec.suspicion * self._openness)
        return best_chance ** (1 - spec.reading_weight) >= spec.min_score

    def _doubted(self, log_odds: float) -> float:
        odds = self.detection_score * exp(-log_odds)
        return odds / (odds + 1 - self.detection_score)


def strength(word: Candidate, spec: ModelSpec) -> float:
    if word.fills_picture:
        return max(word.reading.confidence, spec.min_score)
    share, confidence = spec.reading_weight, max(word.reading.confidence, word.support)
    return word.detection_chance(spec) ** (1 - share) * confidence**share


def calibration_terms(words: Sequence[Candidate], spec: ModelSpec) -> np.ndarray:
    """(N, 3). The log odds that a word is right are these, weighted by `ModelSpec.calibration`."""
    chances = np.array([(word.detection_chance(spec), word.reading.confidence) for word in words])
    chances = chances.reshape(-1, 2).clip(1e-3, 1 - 1e-3)
    return np.column_stack([np.log(chances / (1 - chances)), np.ones(len(chances))])


def choose_words(
    candidates: Iterable[Candidate], spec: ModelSpec, size: Sequence[int], weak_score: float = 0
) -> Spots:
    """Keeps one good candidate for each place in a (width, height) picture. With `weak_score`,
    places that have no good one may keep a weak one."""
    words = [word for word in candidates if word.reading.text]
    polygons = np.array([word.polygon for word in words], np.float32)
    polygons = polygons.reshape(-1, OUTLINES[spec.outline].points, 2)
    scores = strengths = np.array([strength(word, spec) for word in words])
    if spec.calibration:
        scores = 1 / (1 + np.exp(-calibration_terms(words, spec) @ spec.calibration))
    scores = np.where(
        [w.fills_picture for w in words], [w.reading.confidence for w in words], scores
    )

    strong = strengths >= spec.min_score
    kept = np.flatnonzero(strong | (strengths >= (weak_score or np.inf)))
    kept = np.delete(kept, run_together([words[i] for i in kept], polygons[kept]))
    # A piece of a word often reads well too, so the longer reading gets a little favour.
    priority = strengths[kept] * np.array([len(words[i].reading.text) for i in kept]) ** 0.25
    priority += 10 * strong[kept]
    kept = kept[np.unique(find_leaders(polygons[kept], priority, over_smaller, _SAME_PLACE))]
    kept = np.delete(kept, railings([words[i].reading.text for i in kept]))
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    alphabet, embeddings = Alphabet(spec.alphabet), None
    if spec.associates:
        embeddings = np.array([words[i].embedding for i in kept], np.float32)
        embeddings = embeddings.reshape(-1, EMBEDDING_SIZE)
    return Spots(
        polygons=polygons[kept].clip(0, np.array(size, np.float32)),
        scores=scores[kept].astype(np.float32),
        margins=(strengths[kept] - spec.min_score).astype(np.float32),
        readings=[settle([(1, words[i].reading)], alphabet, spec.language_weight) for i in kept],
        embeddings=embeddings,
        read_again=[words[i].read_again for i in kept],
    )
