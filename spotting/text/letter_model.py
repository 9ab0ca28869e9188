"""How likely a letter is after the four before it, in English and in names. It holds no words."""

import string
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

SHIPPED = Path(__file__).parent / "letter_model.npz"
CONTEXT = 4  # letters
_SYMBOLS = " " + string.ascii_lowercase  # a space stands at both ends of a word
_BASE = len(_SYMBOLS)
_STEP = 0.25  # of a stored cost, in nats
_SMOOTHING = 1.5
_RAREST = 2  # count of a context that is kept


def plain_letters(word: str) -> str:
    """In lower case and without accents, or empty if it has anything but Latin letters."""
    parts = unicodedata.normalize("NFD", word.casefold())
    letters = "".join(part for part in parts if not unicodedata.combining(part))
    return letters if letters.isascii() and letters.isalpha() else ""


def _steps(letters: str) -> list[tuple[int, int]]:
    """Each symbol after its context, both as numbers."""
    steps, context = [], 0
    for symbol in map(_SYMBOLS.index, letters + " "):
        steps.append((context, symbol))
        context = (context * _BASE + symbol) % _BASE**CONTEXT
    return steps


@dataclass(frozen=True)
class LetterModel:
    rows: np.ndarray  # for every context, the row of `costs` for its longest known ending
    costs: np.ndarray  # (rows, symbols) bytes

    @classmethod
    def fit(cls, counts: Mapping[str, float]) -> Self:
        """From words of `plain_letters`, with Witten-Bell smoothing."""
        contexts, symbols, weights = np.array(
            [(*step, count) for word, count in counts.items() for step in _steps(word)]
        ).T
        rows, chances = np.zeros(1, np.int32), np.full((1, _BASE), 1 / _BASE)
        for length in range(CONTEXT + 1):
            rows = np.resize(rows, _BASE**length)
            known, owners = np.unique(contexts.astype(int) % len(rows), return_inverse=True)
            seen = np.zeros((len(known), _BASE))
            np.add.at(seen, (owners, symbols.astype(int)), weights)
            common = seen.sum(1) >= _RAREST
            known, seen = known[common], seen[common]
            seen += _SMOOTHING * (seen > 0).sum(1, keepdims=True) * chances[rows[known]]
            rows[known] = len(chances) + np.arange(len(known))
            chances = np.concatenate([chances, seen / seen.sum(1, keepdims=True)])
        return cls(rows, (-np.log(chances) / _STEP).round().clip(max=255).astype(np.uint8))

    def log_chance(self, letters: str) -> float:
        """Of a whole word of `plain_letters`."""
        steps = _steps(letters)
        return -_STEP * sum(self.costs.item(self.rows.item(before), now) for before, now in steps)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, rows=self.rows, costs=self.costs)


@cache
def shipped_model() -> LetterModel:
    with np.load(SHIPPED) as arrays:
        return LetterModel(**arrays)
