"""Where a reader wavers between characters, the spelling that is more like language wins."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from heapq import nlargest
from math import log

import numpy as np

from spotting.text.alphabet import NO_CHARACTER, Alphabet
from spotting.text.decoding import Reading
from spotting.text.letter_model import plain_letters, shipped_model

_CLOSE = 0.1  # of the likeliest option's probability; a weaker one is never taken
_SPELLINGS = 8
# In nats.
_RANDOM_LETTER = 2.7  # its cost in a code
_FOR_A_WORD = 1.0  # the log odds that a string of letters is language
_FOR_A_NUMBER = 2.0
_FOR_A_MARK = 1.0

_LETTERS = re.compile(r"[^\W\d_]+")


def settle(rivals: Sequence[tuple[float, Reading]], alphabet: Alphabet, weight: float) -> Reading:
    """The best spelling of one word's readings, each of which comes with its share of the
    evidence. `weight` is the language's. The confidence stays the reader's."""
    most, leader = max(rivals, key=lambda rival: rival[0])
    if not weight:
        return leader
    options = [
        (share * chance, spelling)
        for share, reading in rivals
        if share >= _CLOSE * most
        for chance, spelling in _spellings(reading, alphabet)
    ]
    if len(options) < 2:
        return leader
    return max(options, key=lambda option: log(option[0]) + weight * _familiarity(option[1].text))[
        1
    ]


def _spellings(reading: Reading, alphabet: Alphabet) -> Iterator[tuple[float, Reading]]:
    """With their chances over that of the likeliest. A character may be changed or dropped."""
    odds = reading.char_probs / reading.char_probs.max(1, keepdims=True)
    close, likeliest = odds >= _CLOSE, odds.argmax(1)
    places = np.flatnonzero(close.sum(1) > 1)
    paths: list[tuple[float, tuple[int, ...]]] = [(1.0, ())]
    for place in places:
        choices = [(odds.item(place, n), n) for n in np.flatnonzero(close[place]).tolist()]
        longer = ((so_far * odd, (*path, n)) for so_far, path in paths for odd, n in choices)
        paths = nlargest(_SPELLINGS, longer)
    for chance, path in paths:
        likeliest[places] = path
        if (kept := likeliest != NO_CHARACTER).any():
            text = alphabet.decode(likeliest[kept].tolist())
            yield chance, replace(reading, text=text, char_probs=reading.char_probs[kept])


@lru_cache(4096)
def _familiarity(text: str) -> float:
    """The log of how much likelier it is than a code of its length. Being odd costs nothing."""
    words = _LETTERS.findall(text)
    if any(map(str.isdigit, text)):
        return 0 if words else _FOR_A_NUMBER
    words = list(map(plain_letters, words))
    if not words or not all(words):
        return 0
    gains = (shipped_model().log_chance(word) + _RANDOM_LETTER * (len(word) + 1) for word in words)
    return float(np.logaddexp(0, _FOR_A_WORD + sum(gains) - _FOR_A_MARK * (len(words) - 1)))
