"""From a reader's probabilities to text."""

from dataclasses import dataclass, replace

import numpy as np

from spotting.text.alphabet import NO_CHARACTER, Alphabet

_MAP_DISCOUNT = 0.7


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float  # estimates the chance that the whole text is right
    char_probs: np.ndarray  # (len(text), classes)

    @property
    def merit(self) -> float:
        """For choosing among readings of one word: being sure of nothing is worth nothing."""
        return self.confidence if self.text else -1.0


def decode_columns(probs: np.ndarray, alphabet: Alphabet, any_case: bool = False) -> list[Reading]:
    """Reads (words, columns, classes) in which a character is a run of columns, as CTC has it.

    With `any_case`, a run may waver between a letter's cases.
    """
    words, columns, classes = probs.shape
    cells = probs.reshape(-1, classes)
    everywhere = np.arange(len(cells))
    owners = everywhere // columns
    best = cells.argmax(1)
    peaks = cells[everywhere, best]
    letters = np.take(alphabet.lower_case_classes, best) if any_case else best
    run_starts = np.diff(letters + owners * classes, prepend=-1) != 0
    by_run_then_peak = np.lexsort((-peaks, run_starts.cumsum()))
    surest = by_run_then_peak[run_starts]
    characters = surest[best[surest] != NO_CHARACTER]
    # A gap counts as far as it may hide a character other than those on its two sides.
    sides = np.concatenate([[0], characters, [-1]])
    place = np.searchsorted(characters, everywhere)
    left, right = (best[at] * (owners[at] == owners) for at in (sides[place], sides[place + 1]))
    others = cells[:, 1:].sum(1) - cells[everywhere, left] * (left != NO_CHARACTER)
    others -= cells[everywhere, right] * ((right != NO_CHARACTER) & (right != left))
    doubts = (others * (best == NO_CHARACTER)).reshape(words, columns).max(1).clip(0, 1)
    ends = np.searchsorted(characters, columns * np.arange(1, words))
    return [
        Reading(alphabet.decode(best[own].tolist()), float(peaks[own].prod()) * sure, cells[own])
        for own, sure in zip(np.split(characters, ends), (1 - doubts).tolist(), strict=True)
    ]


def decode_sequences(probs: np.ndarray, alphabet: Alphabet) -> list[Reading]:
    """Reads (words, steps, classes), a character a step. A word with no end has confidence 0."""
    best = probs.argmax(2)
    lengths = (best != NO_CHARACTER).cumprod(1).sum(1)
    chances = np.pad(probs.max(2).cumprod(1), ((0, 0), (0, 1)))[np.arange(len(probs)), lengths]
    return [
        Reading(alphabet.decode(classes[:length]), chance, word[:length])
        for classes, length, chance, word in zip(
            best.tolist(), lengths.tolist(), chances.tolist(), probs, strict=True
        )
    ]


def decode(outputs: dict[str, np.ndarray], alphabet: Alphabet) -> list[Reading]:
    """Each word's most confident reading among the (words, ..., classes) outputs of a model."""
    if "sequence_probs" not in outputs:
        return decode_columns(outputs["column_probs"], alphabet)
    sequences = decode_sequences(outputs["sequence_probs"], alphabet)
    if "column_probs" not in outputs:
        return sequences
    maps = decode_columns(outputs["column_probs"], alphabet, any_case=True)
    return list(map(_surer, sequences, maps))


def _surer(sequence: Reading, columns: Reading) -> Reading:
    # The decoder sees the whole word, so it knows better when there is none, or it is upside down.
    if not sequence.text:
        columns = replace(columns, confidence=columns.confidence * (1 - sequence.confidence))
    # A map that is as sure as the decoder is less often right.
    return columns if columns.merit * _MAP_DISCOUNT > sequence.merit and columns.text else sequence
