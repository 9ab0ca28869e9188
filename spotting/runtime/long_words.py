"""Words that are too long for a small detector, which finds only pieces of them."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from spotting.geometry import ribbons
from spotting.geometry.ink import Run, follow_ink, stand_clear
from spotting.runtime.words import Candidate

_RUNS_AT_ONCE = 256  # bounds the memory on a dense page
_SHORTEST_PIECE, _SHORTEST_WORD = 4, 18  # characters
_PLAUSIBLE, _SURE = 0.25, 0.75  # a piece's detection score times its reading's confidence
_LEAST_CHARACTER_CONFIDENCE = 0.85  # as a geometric mean
_LEAST_AGREEMENT = 60  # percent, between a piece's text and its part of the whole
_MAY_BE_TWO_WORDS = re.compile(r"(?i)(?!www|http)[^\d@_]{,24}")  # with a mark or speck between


def join_pieces(
    image: np.ndarray, words: list[Candidate], read: Callable[[np.ndarray], Candidate]
) -> list[Candidate]:
    """Follows each word's ink to the spaces at its ends. Where that is a long way, and `read`
    makes sense of the quad around it, that reading takes the place of the pieces."""
    merits = np.array([word.detection_score * word.reading.merit for word in words])
    lengths = np.array([len(word.reading.text) for word in words])
    plausible = merits > np.minimum(_PLAUSIBLE, _LEAST_CHARACTER_CONFIDENCE**lengths)
    waiting = plausible & (lengths >= _SHORTEST_PIECE)
    if not waiting.any():
        return words
    runs = [Run.of_quad(quad) for quad in ribbons.corners(np.array([w.polygon for w in words]))]
    ends = np.array([(run.start, run.end) for run in runs])
    centres, heights = ends.mean(1), np.array([run.height for run in runs])
    sure = (merits > _SURE) & [word.reading.text.isalpha() for word in words]
    for start in range(0, len(runs), _RUNS_AT_ONCE):
        some = slice(start, start + _RUNS_AT_ONCE)
        waiting[some] &= ~stand_clear(image, runs[some])
    kept, joined = np.ones(len(words), bool), []
    for index in np.argsort(-merits):
        piece = runs[index]
        if not waiting[index] or piece.aspect < 1.5:
            continue
        pitch = piece.length / lengths[index]
        run = follow_ink(image, piece, pitch, ends[sure].ravel())
        within = run.holds(centres) & kept & (heights < 2.5 * run.height)
        waiting &= ~within | (heights < 0.6 * run.height)
        if run.length < 0.85 * _SHORTEST_WORD * pitch or not within[index]:
            continue
        whole, pieces = read(run.quad()), [words[i] for i in np.flatnonzero(within)]
        if _MAY_BE_TWO_WORDS.fullmatch(whole.reading.text) and _meet(run, ends[within & plausible]):
            continue
        # A decoder may give up half way.
        if len(whole.reading.text) > 0.6 * run.length / pitch and _is_better(
            whole, words[index], pieces
        ):
            kept &= ~within
            score = max(whole.reading.confidence, *(piece.detection_score for piece in pieces))
            typical = whole.reading.confidence ** (1 / len(whole.reading.text))
            support = max(typical, *(piece.reading.merit for piece in pieces))
            joined.append(replace(whole, detection_score=score, support=support))
    return [words[i] for i in np.flatnonzero(kept)] + joined


def _meet(run: Run, ends: np.ndarray) -> bool:
    """Whether one piece starts about where another ends."""
    first, last = np.sort(run.locate(ends).real, 1).T
    return bool((abs(first[:, None] - last - 0.2) < 0.5).any())


def _is_better(whole: Candidate, surest: Candidate, pieces: list[Candidate]) -> bool:
    text, confidence = whole.reading.text, whole.reading.confidence
    return (
        len(text) >= _SHORTEST_WORD
        and confidence > _LEAST_CHARACTER_CONFIDENCE ** len(text)
        and partial_ratio(surest.reading.text.lower(), text.lower()) >= _LEAST_AGREEMENT
        and not any(
            len(piece.reading.text) == len(text) and piece.reading.confidence > confidence
            for piece in pieces
        )
    )
