"""A track's text, from the readings of its frames."""

import re
from collections import Counter, defaultdict

import numpy as np
from rapidfuzz.distance import Levenshtein

from spotting.text.alphabet import Alphabet
from spotting.text.close_calls import settle
from spotting.text.decoding import Reading

_SURE = 0.8
_SURE_OF_DIGITS = 0.95
_SETTLED = 0.85


class PlainVote:
    is_settled = True

    def __init__(self) -> None:
        self._votes: Counter[str] = Counter()
        self._readings: dict[str, Reading] = {}

    def add(self, reading: Reading, quality: float) -> None:
        self._votes[reading.text] += 1
        self._readings.setdefault(reading.text, reading)

    def result(self) -> Reading:
        return self._readings[self._votes.most_common(1)[0][0]]


class PooledProbabilities:
    """Readings of one length are averaged character by character. The heaviest length wins, unless
    another comes close and is more like language."""

    def __init__(self, alphabet: Alphabet, language_weight: float = 0) -> None:
        self._alphabet, self._language_weight = alphabet, language_weight
        self._weights: dict[int, float] = defaultdict(float)
        self._sums: dict[int, np.ndarray] = {}

    def add(self, reading: Reading, quality: float) -> None:
        """`quality` is the sighting's: its height times its score."""
        length = len(reading.text)
        # Length counts because a word that is partly hidden reads well, but short.
        weight = quality * (reading.confidence + 0.02) * length + 1e-9
        self._weights[length] += weight
        self._sums[length] = self._sums.get(length, 0) + weight * reading.char_probs

    @property
    def is_settled(self) -> bool:
        """Whether the readings agree on the length, and are sure of each character."""
        share = max(self._weights.values()) / (sum(self._weights.values()) or 1)
        return share * self.result().confidence > _SETTLED

    def result(self) -> Reading:
        rivals = [(weight, self._mean(length)) for length, weight in self._weights.items()]
        return settle(rivals, self._alphabet, self._language_weight)

    def _mean(self, length: int) -> Reading:
        probs = self._sums[length] / self._weights[length]
        text = self._alphabet.decode(probs[:, 1:].argmax(1) + 1)
        return Reading(text, float(probs.max(1).prod()), probs)


def sure_text(reading: Reading) -> str:
    """Case-folded, or empty if it is in doubt."""
    return reading.text.casefold() if reading.confidence >= _SURE else ""


def is_other_text(before: Reading, after: Reading) -> bool:
    """Whether the text has changed, rather than been misread or partly hidden."""
    confidence = min(before.confidence, after.confidence)
    old, new = before.text.casefold(), after.text.casefold()
    if confidence < _SURE or old == new:
        return False
    if re.sub(r"\d", "0", old) == re.sub(r"\d", "0", new):  # a clock, a counter or a score
        return confidence >= _SURE_OF_DIGITS
    return old not in new and new not in old and Levenshtein.normalized_similarity(old, new) < 0.5
