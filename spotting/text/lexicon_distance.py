"""Mask TextSpotter's edit distance, in which an edit is cheap where the reader was unsure."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from spotting.text.alphabet import Alphabet

# For each character of a reading, the probability of each character that it might have been.
Chances = Sequence[Mapping[str, float]]

_FREE_AT = 0.2  # of the probability of the character that was read
_NEGLIGIBLE = 1e-6


def search_form(text: str) -> str:
    """Letters and digits alone, in upper case."""
    text = unicodedata.normalize("NFC", text).upper()
    return text if text.isalnum() else "".join(filter(str.isalnum, text))


_character_form = lru_cache(maxsize=None)(search_form)


def chances_of(text: str, char_probs: np.ndarray, alphabet: Alphabet) -> Chances:
    """From a model's (len(text) or more, classes) probabilities."""
    return [
        {alphabet.characters[i]: float(row[i]) for i in np.flatnonzero(row >= _NEGLIGIBLE)}
        for row in np.asarray(char_probs)[: len(text), 1:]
    ]


def _by_search_form(text: str, chances: Chances) -> list[tuple[str, dict[str, float]]]:
    """Each letter of the text's search form, with the chances there summed over case."""
    letters = []
    for character, options in zip(text, chances, strict=True):
        folded: dict[str, float] = {}
        for option, chance in options.items():
            form = _character_form(option)[:1]
            folded[form] = folded.get(form, 0.0) + chance
        form = _character_form(character)
        sureness = max(folded.get(form[:1], 0.0), _NEGLIGIBLE)
        folded.pop("", None)
        letters += [(letter, folded | {letter: sureness}) for letter in form]  # ß gives two
    return letters


def weighted_distances(text: str, chances: Chances, forms: Sequence[str]) -> np.ndarray:
    """From the text to each of some search forms, all in one table."""
    letters = _by_search_form(text, chances)
    padded = np.asarray(forms, str)
    codes = padded.view(np.uint32).reshape(len(padded), -1).T.astype(np.intp)
    lengths = np.count_nonzero(codes, axis=0)

    drop = np.array([options[letter] for letter, options in letters])
    insert = (drop + np.append(drop[1:], drop[-1:])) / 2
    replace = np.ones((len(letters), codes.max() + 1))
    for costs, sureness, (_, options) in zip(replace, drop, letters, strict=True):
        for option, chance in options.items():
            if ord(option) < len(costs):
                costs[ord(option)] = max(0, 1 - chance / (_FREE_AT * sureness))

    # `row` is (letters read + 1, forms): the cost of reaching each form's first `done` letters.
    row = np.arange(len(letters) + 1.0)[:, None].repeat(len(padded), 1)
    distances = row[-1].copy()
    for done, wanted in enumerate(codes, 1):
        inserted, replaced = row[1:] + insert[:, None], row[:-1] + replace[:, wanted]
        np.minimum(inserted, replaced, out=row[1:])
        row[0] = done
        for place, cost in enumerate(drop):
            np.minimum(row[place + 1], row[place] + cost, out=row[place + 1])
        np.copyto(distances, row[-1], where=lengths == done)
    return distances
