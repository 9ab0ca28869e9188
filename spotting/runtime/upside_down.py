"""Which way up a word is. A detector can't tell, so its readings and its neighbours decide."""

from dataclasses import replace

import numpy as np

from spotting.geometry.ribbons import are_neighbours, heading
from spotting.runtime.spec import ModelSpec
from spotting.runtime.words import Candidate

_DOUBTFUL, _SURE = 0.4, 0.75  # a reading, and one of the same word upside down that replaces it
_MAY_BE_A_PIECE = 0.7  # a detection score; a piece of a long word is weak for its open ends
_EITHER_WAY_UP = frozenset("01689HIMNOSWXZbdlnopqsuxz")


def worth_turning(word: Candidate, spec: ModelSpec) -> bool:
    """Most doubtful readings are of things that aren't text, and that no reading would save."""
    if 0 < word.detection_score < _MAY_BE_A_PIECE and not word.could_be_strong(spec):
        return False
    return word.reading.merit < _DOUBTFUL or _reads_both_ways(word)


def right_way_up(word: Candidate, turned: Candidate) -> Candidate:
    if word.reading.merit < _DOUBTFUL and _shows_the_way(turned):
        return turned
    return replace(word, turned=turned) if turned.reading.merit > _DOUBTFUL else word


def follow_neighbours(words: list[Candidate]) -> list[Candidate]:
    """Turns a word such as 900 over, if it stands beside one that is surely upside down."""
    guides = [
        word.polygon for word in words if heading(word.polygon)[0] < 0 and _shows_the_way(word)
    ]
    if not guides:
        return words
    polygons, headings = np.array(guides), np.array(list(map(heading, guides)))

    def follow(word: Candidate) -> Candidate:
        if not word.turned:
            return word
        beside = are_neighbours(word.polygon[None], polygons)[0]
        if not (headings[beside] @ heading(word.polygon) < 0).any():
            return word
        return replace(word.turned, sure_of_ends=word.sure_of_ends, read_again=word.read_again)

    return list(map(follow, words))


def _reads_both_ways(word: Candidate) -> bool:
    return set(word.reading.text) <= _EITHER_WAY_UP


def _shows_the_way(word: Candidate) -> bool:
    return word.reading.merit > _SURE and not _reads_both_ways(word)
