"""Candidates that read well, but that the words around them show to be wrong."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from re import IGNORECASE, escape, fullmatch
from typing import TYPE_CHECKING

import numpy as np
import shapely

from spotting.geometry.ribbons import bounds

if TYPE_CHECKING:
    from spotting.runtime.words import Candidate

_FAR_SURER = 0.25  # a ratio of the detector's doubts
_SCRAP = ".{,2}"  # a short word at either end is seldom found surely
_FEWEST_RAILINGS = 6


def run_together(words: Sequence["Candidate"], polygons: np.ndarray) -> list[int]:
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
            fullmatch(
                f"{_SCRAP}{escape(first)}.*{escape(last)}{_SCRAP}",
                words[whole].reading.text,
                IGNORECASE,
            )
            for first, last in permutations(texts, 2)
        )
    ]


def railings(texts: Sequence[str]) -> list[int]:
    """II is a word, but where most words are such, they and the other scraps are bars or tiles."""
    bars = np.array([not text.strip("Il|") for text in texts], bool)
    if bars.sum() < _FEWEST_RAILINGS or bars.mean() <= 0.5:
        return []
    return [index for index, text in enumerate(texts) if bars[index] or len(text) <= 2]
