"""A picture that is one word, cropped too closely for a detector to find all of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from spotting.geometry import ribbons
from spotting.runtime.spec import ModelSpec
from spotting.runtime.words import Candidate, strength

# For readings of one, two and more characters. Textures seldom pass for a long word.
_SURE_OF_A_CROP = (0.9, 0.7, 0.3)
_TALL = 0.5  # of the picture's height
_LONGER_FAVOUR = 2  # since a piece of a word reads well too


def read_as_one_word(
    candidates: list[Candidate],
    size: Sequence[int],
    read: Callable[[np.ndarray, bool], Candidate],
    spec: ModelSpec,
) -> list[Candidate]:
    """The candidates, or the whole picture's reading in their place. `read` takes a quad, and
    whether to refine it."""
    found = [word for word in candidates if strength(word, spec) >= spec.min_score]
    rival = max(found, key=lambda word: len(word.reading.text), default=None)
    if min(size) <= 4 or (rival and not _fills(rival, found, size[1])):
        return candidates
    quad = ribbons.rectangle(0, 0, *size)
    attempts = (read(quad, refined) for refined in sorted({False, spec.refines}))
    whole = max(attempts, key=lambda word: word.reading.merit)
    text, merit = whole.reading.text, whole.reading.merit
    if merit <= _SURE_OF_A_CROP[min(len(text), 3) - 1]:
        return candidates
    if rival:
        favour = _LONGER_FAVOUR if len(text) > len(rival.reading.text) else 1
        if text == rival.reading.text or merit * favour <= rival.reading.merit:
            return candidates
    return [replace(whole, fills_picture=True)]


def _fills(word: Candidate, found: list[Candidate], height: int) -> bool:
    """Whether the word is about as high as the picture, and all that was found is part of it."""
    box = ribbons.bounds(word.polygon)
    centres = np.array([other.polygon.mean(0) for other in found])
    alone = ((centres > box[:2]) & (centres < box[2:])).all()
    return bool(alone and ribbons.measure(word.polygon)[1] > _TALL * height)
