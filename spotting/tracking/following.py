"""Where a word is in the frames in which the model didn't see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import cv2
import numpy as np

from spotting.geometry.ribbons import heading
from spotting.results import TrackBox
from spotting.tracking.motion import Glimpse, transform
from spotting.tracking.patches import Patch

# How far a search goes, in a patch's pixels, and the correlation that it needs. A wide one meets
# more lookalikes, so it must be surer, unless words are known to be moving.
_NEAR, _FAR, _FAR_IF_RESTLESS = (5, 0.65), (36, 0.85), (36, 0.75)
_FAR_SEARCHES = 2  # frames in a row
_SLOWING = 0.9  # of a lost word's own speed, in each frame
_SAME_HEADING = 0.7  # cosine


@dataclass(frozen=True)
class Moment:
    """A recent frame."""

    index: int
    time: float
    camera: np.ndarray  # (2, 3), from the frame before
    pixels: Glimpse | None
    restless: bool  # whether words have lately moved on their own

    def box(self, polygon: np.ndarray) -> TrackBox:
        return TrackBox(self.index, self.time, polygon)


@dataclass
class Follower:
    """Goes from frame to frame with one word."""

    polygon: np.ndarray  # where the word is, or is expected
    patch: Patch | None
    velocity: np.ndarray  # pixels a frame, besides the camera's movement
    lost: int = 0  # frames in a row

    def advance(self, camera: np.ndarray, to: Moment) -> bool:
        """Whether the word's pixels are found there."""
        self.polygon = transform(camera, self.polygon) + self.velocity
        if not self.patch or not to.pixels:
            return False
        shift = self.patch.find(self.polygon, to.pixels, *_NEAR)
        if shift is None and self.lost < _FAR_SEARCHES:
            search = _FAR_IF_RESTLESS if to.restless else _FAR
            shift = self.patch.find(self.polygon, to.pixels, *search)
        if shift is None:
            self.velocity = self.velocity * _SLOWING
            self.lost += 1
            return False
        self.polygon = self.polygon + shift
        self.velocity = self.velocity + shift / (2 + self.lost)
        self.lost = 0
        return True

    def trace_back(self, history: Sequence[Moment], after: int) -> Iterator[TrackBox]:
        """The word in earlier frames than the last of `history`, as far back as `after`."""
        follower = Follower(self.polygon, self.patch, -self.velocity)
        for later, earlier in pairwise(reversed(history)):
            if earlier.index <= after or not self.patch:
                return
            if follower.advance(cv2.invertAffineTransform(later.camera), earlier):
                yield earlier.box(follower.polygon)


def in_between(first: TrackBox, last: TrackBox, history: Sequence[Moment]) -> list[TrackBox]:
    """Boxes that go with the camera, and steadily from the first box to the last."""
    if last.frame - first.frame < 2 or history[0].index > first.frame:
        return []
    since = takewhile(lambda moment: moment.index > first.frame, reversed(history))
    moments = [moment for moment in since if moment.index <= last.frame][::-1]
    polygons = [first.polygon]
    for moment in moments:
        polygons.append(transform(moment.camera, polygons[-1]))
    drift = outline_drift(polygons[-1], last.polygon)
    return [
        moment.box(polygons[step] + drift * (step / len(moments)))
        for step, moment in enumerate(moments[:-1], 1)
    ]


def outline_drift(expected: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Of each point, or of the middle alone if the outline now starts at another corner."""
    old, new = heading(expected), heading(seen)
    drift = seen - expected
    return drift if old @ new > _SAME_HEADING * np.hypot(*old) * np.hypot(*new) else drift.mean(0)
