import unicodedata

import numpy as np

from spotting.errors import SpottingError
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading

_LOOKS_ALIKE = 0.002  # the least probability of a character that may stand in for another


class AllowList:
    def __init__(self, characters: str, alphabet: Alphabet) -> None:
        allowed = set(unicodedata.normalize("NFC", characters)) - {" "}
        if not allowed:
            raise SpottingError("The list of allowed characters is empty.")
        if unknown := allowed.difference(alphabet.characters):
            raise SpottingError(f"The model can't read {''.join(sorted(unknown))!r}.")
        self._alphabet = alphabet
        self._allowed = np.array([False, *(c in allowed for c in alphabet.characters)])

    def restrict(self, reading: Reading) -> Reading:
        """Other characters become an allowed one that they resemble, or are left out.
        A word that would lose half of itself or more is some other text, and becomes empty."""
        probs = reading.char_probs * self._allowed
        probs = probs[probs.max(1) >= _LOOKS_ALIKE]
        if 2 * len(probs) <= len(reading.text):
            probs = probs[:0]
        return Reading(self._alphabet.decode(probs.argmax(1)), reading.confidence, probs)
