"""Reading what a detector found."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.strips import StripCutter, strip_widths
from spotting.runtime.outlines import Outlines
from spotting.runtime.spec import Engine
from spotting.runtime.words import Candidate
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading, decode

_WORDS_AT_ONCE = 32
_DOUBTFUL, _SURE = 0.4, 0.75  # a reading, and one of the same word upside down that replaces it
_EITHER_WAY_UP = frozenset("01689HIMNOSWXZbdlnopqsuxz")


@dataclass(frozen=True)
class Detections:
    """From one window on a scaled copy of the picture."""

    outlines: Outlines
    origin: np.ndarray  # of the window, in the copy
    to_picture: np.ndarray  # x and y factors


class Reader:
    """For one picture. A `lasting` one's words can be read again, so they keep its features."""

    def __init__(self, image: np.ndarray, engine: Engine, lasting: bool = False) -> None:
        self._engine, self._lasting = engine, lasting
        self._cutter = StripCutter(image) if engine.spec.reads_strips else None
        self._alphabet = Alphabet(engine.spec.alphabet)

    def read(self, found: Detections, words: np.ndarray) -> list[Candidate]:
        """Reads each word in every direction that it might run, and keeps the surest."""
        rows, outlines = ribbons.directions(found.outlines.polygons[words])
        best: dict[int, Candidate] = {}
        for word, candidate in self._attempt(found, words[rows], outlines):
            if word not in best or candidate.reading.merit > best[word].reading.merit:
                best[word] = candidate
        doubtful = words[[best[word].reading.merit < _DOUBTFUL for word in words]]
        flipped = ribbons.upside_down(found.outlines.polygons[doubtful])
        for word, candidate in self._attempt(found, doubtful, flipped):
            if candidate.reading.merit > _SURE and set(candidate.reading.text) - _EITHER_WAY_UP:
                best[word] = candidate
        if self._lasting:
            for word, candidate in best.items():
                best[word] = replace(candidate, read_again=partial(self._again, found, word))
        return list(best.values())

    def _again(self, found: Detections, word: int, polygons: np.ndarray) -> list[Reading]:
        outlines = polygons / found.to_picture - found.origin
        attempts = self._attempt(found, np.full(len(polygons), word), outlines)
        return [candidate.reading for _, candidate in attempts]

    def _attempt(
        self, found: Detections, words: np.ndarray, outlines: np.ndarray
    ) -> Iterator[tuple[int, Candidate]]:
        polygons = (outlines + found.origin) * found.to_picture
        widths = strip_widths(outlines) if self._cutter else np.zeros(len(words), int)
        for width, batch in _batches(widths):
            inputs = found.outlines.read_inputs(words[batch], outlines[batch])
            if self._cutter:
                inputs["strips"] = self._cutter.cut(polygons[batch], width)
            outputs = self._engine.run("read", **inputs)
            readings = decode(outputs, self._alphabet)
            embeddings = outputs.get("embeddings", [None] * len(batch))
            for i, reading, embedding in zip(batch, readings, embeddings, strict=True):
                score = float(found.outlines.scores[words[i]])
                yield words[i], Candidate(polygons[i], score, reading, embedding)


def _batches(widths: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for width in sorted(set(widths.tolist())):
        members = np.flatnonzero(widths == width)
        for start in range(0, len(members), _WORDS_AT_ONCE):
            yield width, members[start : start + _WORDS_AT_ONCE]
