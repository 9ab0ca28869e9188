"""Reading what a detector found."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.strips import StripCutter, strip_widths
from spotting.runtime.outlines import Outlines
from spotting.runtime.refining import refine
from spotting.runtime.spec import Engine
from spotting.runtime.upside_down import right_way_up, worth_turning
from spotting.runtime.words import Candidate
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading, decode

_WORDS_AT_ONCE = 32


@dataclass(frozen=True)
class Detections:
    """From one window on a scaled copy of the picture."""

    outlines: Outlines
    origin: np.ndarray  # of the window, in the copy
    to_picture: np.ndarray  # x and y factors

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        return (points + self.origin) * self.to_picture

    def in_window(self, points: np.ndarray) -> np.ndarray:
        return points / self.to_picture - self.origin


class Reader:
    """For one picture. A `lasting` one's words can be read again, so they keep its features."""

    def __init__(self, image: np.ndarray, engine: Engine, lasting: bool = False) -> None:
        self._engine, self._lasting = engine, lasting
        self._cutter = StripCutter(image) if engine.spec.reads_strips else None
        self._alphabet = Alphabet(engine.spec.alphabet)

    def read(self, found: Detections, words: np.ndarray, refined: bool = True) -> list[Candidate]:
        """Reads each word in every direction that it might run, and keeps the surest."""
        drawn, sureness = found.outlines.polygons[words], np.ones(len(words))
        if refined:
            drawn, sureness = self._refined(found, found.in_picture(drawn))
        rows, outlines = ribbons.directions(drawn)
        best: dict[int, Candidate] = {}
        for word, candidate in self._attempt(found, words[rows], outlines):
            if word not in best or candidate.reading.merit > best[word].reading.merit:
                best[word] = candidate
        unsure = [
            worth_turning(replace(best[word], sure_of_ends=sure), self._engine.spec)
            for word, sure in zip(words, sureness.tolist(), strict=True)
        ]
        for word, turned in self._attempt(found, words[unsure], ribbons.upside_down(drawn[unsure])):
            best[word] = right_way_up(best[word], turned)
        for word, sure in zip(words, sureness.tolist(), strict=True):
            again = partial(self._again, found, word) if self._lasting else None
            best[word] = replace(best[word], sure_of_ends=sure, read_again=again)
        return list(best.values())

    def _refined(self, found: Detections, polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From outlines in the picture to better ones in the window, and how sure those are."""
        sureness = np.ones(len(polygons))
        if self._cutter and self._engine.spec.refines:
            polygons, sureness = refine(polygons, self._cutter, self._engine)
        return found.in_window(polygons), sureness

    def _again(self, found: Detections, word: int, polygons: np.ndarray) -> list[Reading]:
        outlines, _ = self._refined(found, polygons)
        attempts = self._attempt(found, np.full(len(polygons), word), outlines)
        return [candidate.reading for _, candidate in attempts]

    def _attempt(
        self, found: Detections, words: np.ndarray, outlines: np.ndarray
    ) -> Iterator[tuple[int, Candidate]]:
        polygons = found.in_picture(outlines)
        reported = found.outlines.as_reported(polygons)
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
                yield words[i], Candidate(reported[i], score, reading, embedding)


def _batches(widths: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for width in sorted(set(widths.tolist())):
        members = np.flatnonzero(widths == width)
        for start in range(0, len(members), _WORDS_AT_ONCE):
            yield width, members[start : start + _WORDS_AT_ONCE]
