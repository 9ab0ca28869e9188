"""From a reader's probabilities to text."""

from dataclasses import dataclass

import numpy as np

from spotting.text.alphabet import NO_CHARACTER, Alphabet


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float  # estimates the chance that the whole text is right
    char_probs: np.ndarray  # (len(text), classes)

    @property
    def merit(self) -> float:
        """For choosing among readings of one word: being sure of nothing is worth nothing."""
        return self.confidence if self.text else -1.0


def decode_columns(probs: np.ndarray, alphabet: Alphabet) -> Reading:
    """Reads (columns, classes) in which a character is a run of columns, as CTC has it."""
    best = probs.argmax(1)
    peaks = probs.max(1)
    run_starts = np.diff(best, prepend=-1) != 0
    by_run_then_peak = np.lexsort((-peaks, run_starts.cumsum()))
    surest = by_run_then_peak[run_starts]
    characters = surest[best[surest] != NO_CHARACTER]
    # A gap counts as far as it may hide a character other than those on its two sides.
    gaps = np.flatnonzero(best == NO_CHARACTER)
    sides = np.pad(best[characters], 1)
    place = np.searchsorted(characters, gaps)
    others = probs[gaps]
    for harmless in (NO_CHARACTER, sides[place], sides[place + 1]):
        others[np.arange(len(gaps)), harmless] = 0
    confidence = peaks[characters].prod() * (1 - others.sum(1).max(initial=0))
    return Reading(alphabet.decode(best[characters]), float(confidence), probs[characters])


def decode_sequence(probs: np.ndarray, alphabet: Alphabet) -> Reading:
    """Reads (steps, classes) with a character a step. A word that never ends has confidence 0."""
    best = probs.argmax(1)
    ends = np.flatnonzero(best == NO_CHARACTER)
    length = ends[0] if len(ends) else len(best)
    confidence = probs[: length + 1].max(1).prod() if len(ends) else 0.0
    return Reading(alphabet.decode(best[:length]), float(confidence), probs[:length])


DECODERS = {"column_probs": decode_columns, "sequence_probs": decode_sequence}


def decode(
    outputs: dict[str, np.ndarray], alphabet: Alphabet, characters: str | None = None
) -> list[Reading]:
    """Each word's most confident reading among the (words, ..., classes) outputs of a model.

    Characters outside `characters` lose their probability. Nothing else gains it, so a word that
    has to be forced into the list is read with little confidence.
    """
    if characters is not None:
        allowed = np.array([True, *(c in characters for c in alphabet.characters)])
        outputs = {name: outputs[name] * allowed for name in DECODERS if name in outputs}
    alternatives = [
        [decoder(probs, alphabet) for probs in outputs[name]]
        for name, decoder in DECODERS.items()
        if name in outputs
    ]
    return [
        max(readings, key=lambda reading: reading.merit)
        for readings in zip(*alternatives, strict=True)
    ]
