"""Replacing a reading with the nearest word of a list."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.files import decode_text
from spotting.text.alphabet import Alphabet
from spotting.text.lexicon_distance import Chances, chances_of, search_form, weighted_distances

NEAR = 1.5  # a word is a match under this distance, so a plain distance allows one edit
_SHORTLIST_MARGIN = 2  # plain edits beyond the nearest word's, within which words are weighed
_TEXTS_AT_ONCE = 128


class Lexicon:
    """Words are compared by their letters and digits, in any case, and given back as listed."""

    def __init__(self, words: Iterable[str]) -> None:
        spellings = (unicodedata.normalize("NFC", word.strip()) for word in words)
        self._listed = dict.fromkeys(filter(None, spellings))
        self._spellings: dict[str, list[str]] = {}
        for word in self._listed:
            self._spellings.setdefault(search_form(word), []).append(word)
        self._spellings.pop("", None)
        self._forms = list(self._spellings)

    def __len__(self) -> int:
        return len(self._listed)

    @classmethod
    def from_file(cls, path: str | File) -> "Lexicon":
        """A word a line, or a pair list with `SEARCHFORM spelling` on every line."""
        try:
            content = (Path(path) if isinstance(path, str) else path).read_bytes()
        except OSError as error:
            raise InputError(f"Can't read the lexicon {path}: {error.strerror}") from error
        lines = list(filter(None, map(str.strip, decode_text(content, path).splitlines())))
        if lines and re.match(r"#.* ", lines[0]):  # a heading, unlike "#1" or "#sale"
            lines = list(dropwhile(lambda line: line.startswith("#"), lines))
        lines = [line for line in lines if not line.startswith("# ")]
        if _is_pair_list(lines):
            lines = list(dict(line.split(maxsplit=1) for line in lines).values())
        if not any(map(search_form, lines)):
            raise InputError(f"The lexicon {path} has no words. List one on each line.")
        return cls(lines)

    def correct(
        self, text: str, char_probs: np.ndarray | None = None, alphabet: Alphabet | None = None
    ) -> str | None:
        """The listed word that the text most likely is, or None when nothing is near.
        With the model's `char_probs` and `alphabet`, the distance is weighted."""
        if text in self._listed:
            return text
        chances = None
        if char_probs is not None and search_form(text) not in self._spellings:
            chances = [chances_of(text, char_probs, alphabet or Alphabet())]
        [(word, distance)] = self.nearest([text], chances)
        return word if distance < NEAR else None

    def nearest(
        self, texts: Sequence[str], chances: Sequence[Chances] | None = None
    ) -> list[tuple[str, float]]:
        """Each text's nearest word and its distance, as the benchmarks have it: a tie goes to the
        earlier word. A text with no letter or digit is infinitely far from them all."""
        found = []
        for index, (text, edits) in enumerate(zip(texts, self._edits(texts), strict=True)):
            if not (search_form(text) and self._forms):
                found.append((text, np.inf))
                continue
            best = int(edits.argmin())
            distance = float(edits[best])
            if chances is not None:
                shortlist = np.flatnonzero(edits <= int(distance) + _SHORTLIST_MARGIN).tolist()
                forms = [self._forms[place] for place in shortlist]
                weighted = weighted_distances(text, chances[index], forms)
                best, distance = shortlist[weighted.argmin()], float(weighted.min())
            found.append((self._spelling(self._forms[best], text), distance))
        return found

    def _edits(self, texts: Sequence[str]) -> Iterator[np.ndarray]:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = list(map(search_form, texts[start : start + _TEXTS_AT_ONCE]))
            yield from cdist(batch, self._forms, scorer=Levenshtein.distance, dtype=np.int32)

    def _spelling(self, form: str, text: str) -> str:
        """Among words that differ only in case and punctuation, the one most like the text."""
        return min(
            self._spellings[form], key=lambda word: Levenshtein.distance(word.upper(), text.upper())
        )


def _is_pair_list(lines: Sequence[str]) -> bool:
    """A list of names such as "NEW YORK" also has a space on every line."""
    alike = 0
    for line in lines:
        form, *spelling = line.split(maxsplit=1)
        if not spelling:
            return False
        alike += form == search_form(spelling[0])
    return alike > len(lines) / 2
