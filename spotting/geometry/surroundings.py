"""A word's surroundings: a strip with room around an outline, in which a better one is drawn.

A place in it is a column, and a depth that is 0 at the old outline's top and 1 at its bottom.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spotting.geometry import ribbons, strips

WIDTH = 128
COLUMNS = WIDTH // strips.COLUMN
_END_ROOM = 0.35, 0.2  # in word heights, and in word lengths
_SIDE_ROOM = (1 / (0.5 + strips.SIDE_MARGIN) - 1) / 2  # the old outline is half the strip's height
_DEEPEST = 0.6  # word heights outside the old outline


@dataclass(frozen=True)
class Surroundings:
    areas: np.ndarray  # (N, K, 2) ribbons, from which the strips are cut
    tops: np.ndarray  # (N, COLUMNS, 2): each column's point at depth 0
    downs: np.ndarray  # and the way from there to depth 1
    old_starts: np.ndarray  # (N,) columns; the old outline ends as far from the other end

    @classmethod
    def of(cls, outlines: np.ndarray) -> "Surroundings":
        lengths, heights = ribbons.measure(outlines)
        room = (_END_ROOM[0] * heights / lengths + _END_ROOM[1])[:, None]
        along = np.linspace(0, 1, ribbons.OUTLINE_POINTS) * (1 + 2 * room) - room
        middle, half = ribbons.spine_at(outlines, along)
        half = half * (1 + 2 * _SIDE_ROOM)
        areas = ribbons.from_sides(middle - half, middle + half)
        rails = strips.sampling_grid(areas, 2, COLUMNS)
        whole = np.array(ribbons.measure(areas)).T @ [1, 2 * strips.END_MARGIN]
        old_starts = (1 - lengths / whole) * COLUMNS / 2 - 0.5
        return cls(areas, rails[:, 0], rails[:, 1] - rails[:, 0], old_starts.astype(np.float32))

    def inputs(self, pictures: Sequence[strips.StripCutter]) -> dict[str, np.ndarray]:
        """What the refiner takes."""
        return {"strips": strips.cut_strips(pictures, self.areas, WIDTH), "starts": self.old_starts}

    def points(self, columns: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """(N, M) places in the strips, as (N, M, 2) points of the picture."""
        return at_columns(self.tops, columns) + at_columns(self.downs, columns) * depths[..., None]

    def places(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `points`."""
        offsets, downs = points[:, :, None] - self.tops[:, None], self.downs[:, None]
        nearest = np.square(offsets - downs / 2).sum(3).argmin(2)[..., None].clip(0, COLUMNS - 2)
        beside = offsets[..., 0] * downs[..., 1] - offsets[..., 1] * downs[..., 0]
        for _ in range(4):  # Newton's method, since columns may lean
            here, after = (np.take_along_axis(beside, nearest + step, 2) for step in (0, 1))
            columns = nearest + here / np.maximum(here - after, 1e-3)
            nearest = columns.clip(0, COLUMNS - 2).astype(int)
        columns = columns[..., 0]
        offsets, downs = points - at_columns(self.tops, columns), at_columns(self.downs, columns)
        return columns, (offsets * downs).sum(2) / (np.square(downs).sum(2) + 1e-6)

    def describe(self, outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `outlines`, as far as the strips reach."""
        places = np.stack(self.places(outlines), 2)
        sides = np.stack(ribbons.sides(places), 1).reshape(2 * len(outlines), -1, 2)
        columns = np.maximum.accumulate(sides[..., 0], 1)
        pairs = zip(columns, sides[..., 1], strict=True)
        depths = np.array([np.interp(np.arange(COLUMNS), *pair) for pair in pairs])
        return (
            columns[:, [0, -1]].reshape(-1, 2, 2).clip(-1, COLUMNS),
            depths.reshape(-1, 2, COLUMNS).clip(-_DEEPEST, 1 + _DEEPEST),
        )

    def outlines(self, ends: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Ribbons, from the refiner's (N, 2, 2) first and last columns and (N, 2, COLUMNS) depths,
        each for the top and the bottom."""
        shares = np.linspace(0, 1, ribbons.OUTLINE_POINTS // 2)
        columns = ends[..., :1] * (1 - shares) + ends[..., 1:] * shares
        top, bottom = (
            self.points(along, at_columns(deep[..., None], along.clip(0, COLUMNS - 1))[..., 0])
            for along, deep in zip(columns.swapaxes(0, 1), depths.swapaxes(0, 1), strict=True)
        )
        return ribbons.from_sides(top, bottom)


def at_columns(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(N, COLUMNS, size) values at (N, M) columns, which may lie between those or beyond them."""
    left, word = columns.clip(0, COLUMNS - 2).astype(int), np.arange(len(values))[:, None]
    share = (columns - left)[..., None]
    return values[word, left] * (1 - share) + values[word, left + 1] * share
