"""Choosing a picture's words from all that was detected and read in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from re import IGNORECASE, escape, fullmatch

import numpy as np
import shapely

from spotting.geometry.overlap import find_leaders, over_smaller
from spotting.geometry.ribbons import bounds
from spotting.runtime.outlines import OUTLINES
from spotting.runtime.spec import EMBEDDING_SIZE, ModelSpec
from spotting.text.decoding import Reading
from spotting.tracking.spots import ReadAgain, Spots

_SAME_PLACE = 0.55  # of the smaller word's area
_FAR_SURER = 0.25  # a ratio of the detector's doubts
_FEWEST_RAILINGS = 6


@dataclass(frozen=True)
class Candidate:
    polygon: np.ndarray
    detection_score: float
    reading: Reading
    embedding: np.ndarray | None
    # A very long word is seldom sure in every character, so its typical one speaks for it.
    support: float = 0
    read_again: ReadAgain | None = None
    # A picture that is all one word has no detection, so it is judged by its reading alone.
    fills_picture: bool = False


def strength(word: Candidate, spec: ModelSpec) -> float:
    if word.fills_picture:
        return max(word.reading.confidence, spec.min_score)
    share, confidence = spec.reading_weight, max(word.reading.confidence, word.support)
    return word.detection_score ** (1 - share) * confidence**share


def calibration_terms(words: Sequence[Candidate]) -> np.ndarray:
    """(N, 3). The log odds that a word is right are these, weighted by `ModelSpec.calibration`."""
    chances = np.array([(word.detection_score, word.reading.confidence) for word in words])
    chances = chances.reshape(-1, 2).clip(1e-3, 1 - 1e-3)
    return np.column_stack([np.log(chances / (1 - chances)), np.ones(len(chances))])


def _run_together(words: Sequence[Candidate], polygons: np.ndarray) -> list[int]:
    """Those that start with one far surer word and end with another. A reader knows no spaces, so
    it reads such a pair as well as it does each."""
    if len(words) < 3:
        return []
    centres = shapely.STRtree(shapely.points(polygons.mean(1)))
    outer, inner = centres.query(shapely.box(*bounds(polygons).T))
    doubts = np.array([1 - word.detection_score for word in words])
    surer = doubts[inner] < _FAR_SURER * doubts[outer]
    parts = defaultdict(list)
    for whole, part in zip(outer[surer].tolist(), inner[surer].tolist(), strict=True):
        parts[whole].append(words[part].reading.text)
    return [
        whole
        for whole, texts in parts.items()
        if not words[whole].support
        and any(
            fullmatch(f"{escape(first)}.*{escape(last)}", words[whole].reading.text, IGNORECASE)
            for first, last in permutations(texts, 2)
        )
    ]


def _railings(texts: Sequence[str]) -> list[int]:
    """II is a word, but where most words are such, they and the other scraps are bars or tiles."""
    bars = np.array([not text.strip("Il|") for text in texts], bool)
    if bars.sum() < _FEWEST_RAILINGS or bars.mean() <= 0.5:
        return []
    return [index for index, text in enumerate(texts) if bars[index] or len(text) <= 2]


def choose_words(
    candidates: Iterable[Candidate], spec: ModelSpec, size: Sequence[int], weak_score: float = 0
) -> Spots:
    """Keeps one good candidate for each place in a (width, height) picture. With `weak_score`,
    places that have no good one may keep a weak one."""
    words = [word for word in candidates if word.reading.text]
    polygons = np.array([word.polygon for word in words], np.float32)
    polygons = polygons.reshape(-1, OUTLINES[spec.outline].points, 2)
    scores = strengths = np.array([strength(word, spec) for word in words])
    if spec.calibration:
        scores = 1 / (1 + np.exp(-calibration_terms(words) @ spec.calibration))
    scores = np.where(
        [w.fills_picture for w in words], [w.reading.confidence for w in words], scores
    )

    strong = strengths >= spec.min_score
    kept = np.flatnonzero(strong | (strengths >= (weak_score or np.inf)))
    kept = np.delete(kept, _run_together([words[i] for i in kept], polygons[kept]))
    # A piece of a word often reads well too, so the longer reading gets a little favour.
    priority = strengths[kept] * np.array([len(words[i].reading.text) for i in kept]) ** 0.25
    priority += 10 * strong[kept]
    kept = kept[np.unique(find_leaders(polygons[kept], priority, over_smaller, _SAME_PLACE))]
    kept = np.delete(kept, _railings([words[i].reading.text for i in kept]))
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    embeddings = None
    if spec.associates:
        embeddings = np.array([words[i].embedding for i in kept], np.float32)
        embeddings = embeddings.reshape(-1, EMBEDDING_SIZE)
    return Spots(
        polygons=polygons[kept].clip(0, np.array(size, np.float32)),
        scores=scores[kept].astype(np.float32),
        margins=(strengths[kept] - spec.min_score).astype(np.float32),
        readings=[words[i].reading for i in kept],
        embeddings=embeddings,
        read_again=[words[i].read_again for i in kept],
    )
