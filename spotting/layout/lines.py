"""Joins each word to the one that carries on from its end, along a tilt or round a curve.

Points and directions are complex numbers, x + iy. Distances are in word heights.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from spotting.geometry import ribbons

_WIDEST_SPACE = 1.5
_NARROWEST_GUTTER = 0.6
_MOST_OVERLAP = 0.8
_MOST_STEP = 0.5  # up or down from one word to the next
_MOST_TURN = np.radians(55)
_MOST_GROWTH = 2.5  # in height from one word to the next
_MARGIN_LINES = 4  # this many lines that start below each other make a column's margin


class WordShapes:
    """Words in the frame of their page, which is turned until most of the text is level."""

    def __init__(self, polygons: Sequence[np.ndarray]) -> None:
        points = max(map(len, polygons))
        alike = [p if len(p) == points else ribbons.resample(p[None], points)[0] for p in polygons]
        top, bottom = (side @ np.array([1, 1j]) for side in ribbons.sides(np.array(alike)))
        spines, downs = (top + bottom) / 2, bottom - top
        level = np.exp(-1j * _main_angle(spines[:, -1] - spines[:, 0]))
        spines, downs = spines * level, downs * level
        self.spines = spines  # (N, K / 2) centre lines
        self.heights = np.maximum(abs(downs).mean(1), 1e-3)
        self.starts, self.ends = spines[:, 0], spines[:, -1]
        # Which way each end points. A short word's sides tell that better than its centre line.
        reach = max(1, spines.shape[1] // 3)
        self.entries = spines[:, reach] - self.starts - 0.5j * downs[:, 0]
        self.exits = self.ends - spines[:, -1 - reach] - 0.5j * downs[:, -1]


def _main_angle(chords: np.ndarray) -> float:
    """The median direction by length, which a few words across the page don't sway."""
    mean = np.angle(chords.sum())
    turns = np.angle(chords * np.exp(-1j * mean))
    order = turns.argsort()
    lengths = abs(chords)[order].cumsum()
    median = mean + turns[order[lengths.searchsorted(lengths[-1] / 2)]]
    # Where the words agree on no direction, as round a badge, the picture's own is kept.
    agreeing = abs(np.angle(chords * np.exp(-1j * median))) < np.radians(15)
    return float(median) if abs(chords[agreeing]).sum() > 0.6 * lengths[-1] else 0.0


def _near(
    centres: np.ndarray, across: np.ndarray, down: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """(2, pairs): each centre with each of the points in a box round it."""
    x, y = centres.real, centres.imag
    tree = shapely.STRtree(shapely.points(points.real, points.imag))
    return tree.query(shapely.box(x - across, y - down, x + across, y + down))


def chain_words(shapes: WordShapes) -> list[list[int]]:
    """Each line's words, from first to last."""
    reach = _WIDEST_SPACE * _MOST_GROWTH * shapes.heights
    this, then = _near(shapes.ends, reach, reach, shapes.starts)
    heights = np.maximum(shapes.heights[this], shapes.heights[then])
    exits, entries = shapes.exits[this], shapes.entries[then]
    backwards = np.exp(-1j * np.angle(exits + entries))
    jumps = (shapes.starts[then] - shapes.ends[this]) * backwards / heights
    middles = shapes.spines.mean(1)
    fits = (
        (((middles[then] - middles[this]) * backwards).real > 0)
        & (jumps.real > -_MOST_OVERLAP)
        & (jumps.real < _WIDEST_SPACE)
        & (abs(jumps.imag) < _MOST_STEP)
        & (abs(np.angle(entries * exits.conj())) < _MOST_TURN)
        & (heights < _MOST_GROWTH * np.minimum(shapes.heights[this], shapes.heights[then]))
    )
    this, then, jumps = this[fits], then[fits], jumps[fits]

    following: dict[int, int] = {}
    spaces = np.full(len(middles), np.inf)  # before each word
    other_end = list(range(len(middles)))  # of the line that a word starts or ends
    for link in np.argsort(jumps.real + 2 * abs(jumps.imag), kind="stable").tolist():
        word, next_word = int(this[link]), int(then[link])
        first, last = other_end[word], other_end[next_word]
        if word not in following and spaces[next_word] == np.inf and first != next_word:
            following[word], spaces[next_word] = next_word, jumps[link].real
            other_end[first], other_end[last] = last, first

    firsts = dict.fromkeys(_line_starts(shapes, spaces).tolist())
    lines = [[first] for first in firsts]
    for line in lines:
        while line[-1] in following and following[line[-1]] not in firsts:
            line.append(following[line[-1]])
    return lines


def _line_starts(shapes: WordShapes, spaces: np.ndarray) -> np.ndarray:
    """Words that follow none, and those across a narrow gutter: a wide space, in a margin."""
    starts = np.isinf(spaces)
    if (~starts).sum() > _MARGIN_LINES:
        wide = np.flatnonzero(spaces > max(_NARROWEST_GUTTER, 2 * np.median(spaces[~starts])))
        places, heights = shapes.starts[wide], shapes.heights[wide]
        word, _ = _near(places, 0.4 * heights, 2 * _MARGIN_LINES * heights, places)
        starts[wide[np.bincount(word, minlength=len(wide)) >= _MARGIN_LINES]] = True
    return np.flatnonzero(starts)
