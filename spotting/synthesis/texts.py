"""What synthetic signs say."""

import json
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from spotting.errors import InputError, SpottingError
from spotting.formats.files import decode_text
from spotting.text.alphabet import Alphabet

# In a pattern, 9 is any digit, A any capital and w a word.
_NUMBERS = """
    9 99 99 999 9999 9999 99999 99% 90% $9 $99 $9.99 $99.90 £9.99 €99 9,99€ ¥999 9.99 9,999 99:99
    9am 9pm 9th 199 2099 1999 99/99/99 999-9999 (999) +99 99999999 #99-99 A9 A99 99A AA9999 99kg
    999ml 99°C No.99 9-9 999-999-9999 99.99.9999 9999999999999 A9A99AA9 AA-999-AA 9/9 9x9 24/7
""".split()
_ADDRESSES = """
    www.w.com www.ww.com w.com w.org www.w.co.uk w@w.com https://w.net/w https://www.ww.com/w-w
    @w #w w_w
""".split()
_PUNCTUATED = """w. w. w, w, w! w? w: w's w's (w) "w" w-w w/w w&w w* w... -w [w] w; 'w' """.split()

_SHORT_SHARES = 0.1, 0.3, 0.5  # of a block's words
_LONGEST = 100  # characters; OpenCV could not bend a line of longer words
_FOREIGN, _NOT_PLAIN = "for characters outside the alphabet", "for digits or marks among words"
_TOO_LONG = f"for having over {_LONGEST} characters"


def pick[T](options: Sequence[T], rng: np.random.Generator) -> T:
    return options[int(rng.integers(len(options)))]


def _json_strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict) and "displayName" in node:  # the rest of such a record is codes
        yield node["displayName"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _json_strings(child)


def read_words(source: Path) -> Iterator[str]:
    """The words in a .txt or .json file, or in a folder of them."""
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        suffix = path.suffix.lower()
        if suffix in (".txt", ".json") and not path.name.startswith("."):
            content = decode_text(path.read_bytes(), path)
            try:
                phrases = _json_strings(json.loads(content)) if suffix == ".json" else [content]
            except json.JSONDecodeError as error:
                raise InputError(f"{path} is not JSON: {error}") from error
            for phrase in phrases:
                yield from unicodedata.normalize("NFC", phrase).split()


class TextSampler:
    """Words, numbers, addresses and random strings. Each word list is drawn equally often."""

    def __init__(self, alphabet: Alphabet, word_lists: Sequence[Sequence[str]]) -> None:
        self.alphabet = alphabet
        self.left_out: dict[str, list[str]] = {_FOREIGN: [], _NOT_PLAIN: [], _TOO_LONG: []}
        self._word_lists = [kept for words in word_lists if (kept := self._usable(words))]
        self.count = sum(map(len, self._word_lists))
        counts = Counter("".join(word for words in self._word_lists for word in words).lower())
        self._common = [c for c, count in counts.items() if count > counts.total() / 1000]
        if not self._word_lists:
            raise SpottingError(
                f"No listed word of up to {_LONGEST} characters can be written in MODEL.ALPHABET, "
                "or a command's --alphabet."
                if any(word_lists)
                else "There are no words in the word lists, which are .txt or .json files."
            )

    @classmethod
    def from_folder(cls, alphabet: Alphabet, folder: Path) -> Self:
        """Each file or folder directly inside `folder` is one word list. So is a lone file."""
        if not folder.exists():
            raise SpottingError(
                f"There is no folder of word lists, or list, {folder}. See docs/synthesis.md."
            )
        sources = sorted(folder.iterdir()) if folder.is_dir() else [folder]
        return cls(alphabet, [list(read_words(source)) for source in sources])

    def _usable(self, words: Sequence[str]) -> list[str]:
        plain_only, kept = self._is_prose(words), []
        for word in words:
            if not self.alphabet.covers(word):
                self.left_out[_FOREIGN].append(word)
            elif plain_only and not word.isalpha():
                self.left_out[_NOT_PLAIN].append(word)
            elif len(word) > _LONGEST:
                self.left_out[_TOO_LONG].append(word)
            else:
                kept.append(word)
        return kept

    def _is_prose(self, words: Sequence[str]) -> bool:
        """Among words, entries with digits or marks are litter. In a list of codes, they aren't."""
        return 2 * sum(map(str.isalpha, words)) > len(words)

    def draw(self, rng: np.random.Generator) -> str:
        while not self.alphabet.covers(text := self._draw_any(rng)):
            pass
        return text[:_LONGEST]

    def draw_several(self, count: int, rng: np.random.Generator) -> list[str]:
        """Running text has far more short words than a list, and they are the easiest to lose."""
        texts = [self.draw(rng) for _ in range(count)]
        share = pick(_SHORT_SHARES, rng) if count > 1 else 0
        return [text[: rng.integers(1, 4)] if rng.random() < share else text for text in texts]

    def _draw_any(self, rng: np.random.Generator) -> str:
        kind = rng.random()
        if kind < 0.09:
            return self._fill(pick(_NUMBERS, rng), rng)
        if kind < 0.11:
            return self._fill(pick(_ADDRESSES, rng), rng).lower()
        if kind < 0.15:
            return "".join(pick(self.alphabet.characters, rng) for _ in range(rng.integers(1, 7)))
        if kind < 0.155:
            text = "".join(self._word(rng) for _ in range(rng.integers(3, 7)))
        elif kind < 0.19:
            text = "".join(pick(self._word(rng), rng) for _ in range(rng.integers(1, 9)))
        elif kind < 0.23:
            text = "".join(pick(self._common, rng) for _ in range(rng.integers(1, 8)))
        elif kind < 0.29:
            text = self._fill(pick(_PUNCTUATED, rng), rng)
        else:
            text = self._word(rng)
        return pick((text.upper(), text.upper(), text.capitalize(), text.lower(), text), rng)

    def _word(self, rng: np.random.Generator) -> str:
        words = pick(self._word_lists, rng)
        # Signs use shorter words than lists do.
        return min((pick(words, rng) for _ in range(rng.integers(1, 3))), key=len)

    def _fill(self, pattern: str, rng: np.random.Generator) -> str:
        choices = {"9": string.digits, "A": string.ascii_uppercase}
        parts = pattern.replace("www", "\0")
        filled = (self._word(rng) if c == "w" else pick(choices.get(c, c), rng) for c in parts)
        return "".join(filled).replace("\0", "www")


class ListedWords(TextSampler):
    """Only the lists' entries, as they are written."""

    def draw(self, rng: np.random.Generator) -> str:
        return pick(pick(self._word_lists, rng), rng)

    def draw_several(self, count: int, rng: np.random.Generator) -> list[str]:
        return [self.draw(rng) for _ in range(count)]

    def _is_prose(self, words: Sequence[str]) -> bool:
        return False
