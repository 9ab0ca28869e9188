"""The characters that a model can read, and their class numbers."""

import string
import unicodedata
from collections.abc import Iterable
from functools import cached_property

ACCENTED = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØŒÙÚÛÜÝÞŸàáâãäåæçèéêëìíîïðñòóôõöøœùúûüýþÿß"
LATIN = string.digits + string.ascii_letters + string.punctuation + ACCENTED + "€£¥°"

NO_CHARACTER = 0  # CTC's blank, a character map's background and a decoder's end of word
IGNORED = -100  # a target that gives no loss


class Alphabet:
    """Character `i` of the string is class `i + 1`; class 0 is `NO_CHARACTER`."""

    def __init__(self, characters: str = LATIN) -> None:
        repeated = sorted({c for c in characters if characters.count(c) > 1})
        if repeated or not characters:
            raise ValueError(f"An alphabet lists one or more characters, each once: {repeated}")
        self.characters = characters
        self._classes = {character: i + 1 for i, character in enumerate(characters)}

    @property
    def num_classes(self) -> int:
        return len(self.characters) + 1

    @cached_property
    def lower_case_classes(self) -> list[int]:
        """For each class, that of its lower-case form, or its own."""
        return [NO_CHARACTER, *(self._classes.get(c.lower(), n) for c, n in self._classes.items())]

    def covers(self, text: str) -> bool:
        return all(character in self._classes for character in text)

    def encode(self, text: str) -> list[int]:
        """The text's classes, or none at all if it has a character from outside the alphabet."""
        text = unicodedata.normalize("NFC", text)
        return [self._classes[character] for character in text] if self.covers(text) else []

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.characters[number - 1] for number in classes)
