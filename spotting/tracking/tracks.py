"""A track that has not ended."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spotting.results import TrackBox
from spotting.text.decoding import Reading
from spotting.tracking.following import Follower, Moment, in_between, outline_drift
from spotting.tracking.patches import Patch
from spotting.tracking.reading import PlainVote, PooledProbabilities

_FAST = 0.25  # word heights a frame


@dataclass(frozen=True)
class Sighting:
    box: TrackBox
    height: float
    score: float
    evidence: float  # that the track is text
    reading: Reading
    whole: bool  # not cut off by the picture's edge
    embedding: np.ndarray | None

    @property
    def quality(self) -> float:
        return self.height * (self.score + 1e-3)

    @property
    def sureness(self) -> tuple[bool, float]:
        """Half a word can be read as other text, and surely."""
        return self.whole, self.reading.confidence


class LiveTrack:
    """Its boxes are where the model saw it, where its pixels were found, and in short gaps."""

    def __init__(
        self,
        track_id: int,
        reader: PlainVote | PooledProbabilities,
        first: Sighting,
        max_gap: float,
    ) -> None:
        self.id, self.reader = track_id, reader
        self.last = self.surest = first
        self.followed = False  # whether its pixels were found in this frame
        self.displaced = False  # whether another word has been seen in its place since it was
        self.misses = 0  # frames since it was seen in which the model looked and didn't find it
        self.rereads = 0
        self.evidence = self.score = 0.0
        self._max_gap = max_gap
        self._follower = Follower(first.box.polygon, None, np.zeros(2, np.float32))
        self._sightings = 0
        self._boxes: list[TrackBox] = []  # up to its last sighting
        self._tail: list[TrackBox] = []  # where its pixels have been found since

    @property
    def polygon(self) -> np.ndarray:
        """Where it is expected now."""
        return self._follower.polygon

    def is_restless(self, frame: int) -> bool:
        """Whether it moves fast on its own, or got away before its speed could be known."""
        if self._sightings == 1 and frame == self.last.box.frame + 1 and not self.followed:
            return True
        return self.misses < 2 and math.hypot(*self._follower.velocity) > _FAST * self.last.height

    def move(self, now: Moment) -> None:
        """Goes on to the next frame, where the model has not looked for it yet."""
        self.followed = self._follower.advance(now.camera, now)
        if self.followed and self._is_soon(self.last.box, now.time):
            self._tail.append(now.box(self.polygon))

    def see(self, sighting: Sighting, history: Sequence[Moment], traced_to: int) -> None:
        """In the last frame of `history`. It was usually there before, so its pixels are looked
        for in the frames after `traced_to`."""
        box, pixels = self._correct(sighting), history[-1].pixels
        patch = Patch(box.polygon, pixels) if pixels else None
        self._follower = Follower(box.polygon, patch, self._follower.velocity)
        known = (self._tail or self._boxes)[-1].frame if self._boxes else -1
        traced = list(self._follower.trace_back(history, max(known, traced_to)))
        self._keep([*self._tail, *traced[::-1], box], history)
        self.last, self.misses, self.displaced = sighting, 0, False
        if sighting.sureness >= self.surest.sureness:
            self.surest = sighting
        self.reader.add(sighting.reading, sighting.quality)
        self.evidence += sighting.evidence
        self._sightings += 1
        self.score += (sighting.score - self.score) / self._sightings

    def miss(self) -> None:
        """The model has looked at this frame, and not found it."""
        self.misses += 1
        first = self.followed and self.misses == 1
        if first and not self._is_soon(self.last.box, self._tail[-1].time):
            self._tail.pop()

    def boxes(self) -> list[TrackBox]:
        return self._boxes if self.displaced else self._boxes + self._tail

    @property
    def first_frame(self) -> int:
        return self._boxes[0].frame

    def go_on_from(self, earlier: "LiveTrack") -> None:
        """Takes the id and the past of a lost track that turns out to be the same word."""
        before = [box for box in earlier.boxes() if box.frame < self.first_frame]
        self.id, self._boxes = earlier.id, before + self._boxes
        self.evidence += max(earlier.evidence, 0)
        if earlier._sightings > self._sightings:
            self.reader, self.surest = earlier.reader, earlier.surest
        self._sightings += earlier._sightings
        self.score += (earlier.score - self.score) * earlier._sightings / self._sightings

    def _correct(self, sighting: Sighting) -> TrackBox:
        """The sighting's box, after what it shows to be wrong with the following is mended."""
        box, since = sighting.box, self.last.box.frame
        frames = max(box.frame - since, 1)
        self._tail = [earlier for earlier in self._tail if earlier.frame < box.frame]
        if not self.followed:
            error = (box.polygon - self.polygon).mean(0)
            self._follower.velocity = self._follower.velocity + error / (2 * frames)
            return box
        if np.abs(box.polygon - self.polygon).max() < sighting.height / 2:  # two outlines beat one
            box = replace(box, polygon=(box.polygon + self.polygon) / 2)
        drift = outline_drift(self.polygon, box.polygon)
        self._tail = [
            replace(earlier, polygon=earlier.polygon + drift * ((earlier.frame - since) / frames))
            for earlier in self._tail
        ]
        return box

    def _keep(self, boxes: list[TrackBox], history: Sequence[Moment]) -> None:
        for box in boxes:
            if self._boxes and self._is_soon(self._boxes[-1], box.time):
                self._boxes += in_between(self._boxes[-1], box, history)
            self._boxes.append(box)
        self._tail = []

    def _is_soon(self, box: TrackBox, time: float) -> bool:
        """Until the model has looked and missed the word, no time is too long."""
        return not self.misses or time - box.time <= self._max_gap
