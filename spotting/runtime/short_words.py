"""Words of a character or two. Alone most are false, but not in a line of text."""

from dataclasses import replace

import numpy as np

from spotting.geometry.ribbons import are_neighbours, measure
from spotting.runtime.words import Candidate

_SHORT = 2  # characters
_WELL_READ, _WELL_FOUND = 0.8, 0.9
_SAME_SIZE = 1.4  # a ratio of heights


def vouch_for_short_words(words: list[Candidate]) -> list[Candidate]:
    """Marks those that stand beside a sure, longer word of their size, such as the 7 of Gate 7."""
    read = [n for n, word in enumerate(words) if word.reading.merit > _WELL_READ]
    short = [n for n in read if len(words[n].reading.text) <= _SHORT]
    sure = [n for n in set(read) - set(short) if words[n].detection_score > _WELL_FOUND]
    if not short or not sure:
        return words
    own, others = (np.array([words[n].polygon for n in rows]) for rows in (short, sure))
    ratios = measure(own)[1][:, None] / measure(others)[1]
    alike = np.abs(np.log(ratios)) < np.log(_SAME_SIZE)
    vouched = set(np.compress((are_neighbours(own, others) & alike).any(1), short).tolist())
    return [replace(word, in_line=True) if n in vouched else word for n, word in enumerate(words)]
