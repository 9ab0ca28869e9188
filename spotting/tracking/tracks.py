"""A track that has not ended."""

from dataclasses import dataclass, replace

import numpy as np

from spotting.geometry.ribbons import measure
from spotting.results import TrackBox
from spotting.text.decoding import Reading
from spotting.tracking.reading import PlainVote, PooledProbabilities

K = dict(blend=0.5, height=1.0, edge=0.2)


@dataclass(frozen=True)
class Sighting:
    box: TrackBox
    score: float
    margin: float  # see `Spots`
    reading: Reading
    embedding: np.ndarray | None
    at_edge: bool  # of the frame, which may cut the word
    seconds: float  # of video that this look at it stands for


class LiveTrack:
    def __init__(
        self, track_id: int, reader: PlainVote | PooledProbabilities, first: Sighting
    ) -> None:
        self.id, self.reader = track_id, reader
        self.last = first
        self.surest = first.reading
        self.polygon = first.box.polygon  # where it is expected now
        self.followed = False  # by optical flow, without a break since it was last seen
        self.misses = 0  # frames since then in which the model looked and didn't find it
        self.boxes: list[TrackBox] = []
        self.evidence = 0.0
        self._guesses: list[TrackBox] = []
        self._trusted = 0  # of the guesses
        self._scores = self._margins = 0.0
        self._sightings = 0

    @property
    def score(self) -> float:
        return self._scores / self._sightings

    @property
    def margin(self) -> float:
        return self._margins / self._sightings

    def move(self, box: TrackBox, followed: bool, max_gap: float) -> None:
        """Goes on to the next frame, where it has not been looked for yet."""
        self.polygon = box.polygon
        self.followed &= followed
        if self.misses and box.time - self.last.box.time > max_gap:
            self.followed = False
        else:
            self._guesses.append(box)
            self._trusted += self.followed

    def miss(self, max_gap: float) -> None:
        self.misses += 1
        if self.misses == 1 and self._guesses[-1].time - self.last.box.time > max_gap:
            self._guesses.pop()

    def see(self, sighting: Sighting) -> None:
        box = sighting.box
        height = float(measure(box.polygon)[1])
        drift = box.polygon - self.polygon
        if self.followed and np.abs(drift).max() < 0.5 * height:  # two outlines beat one
            drift *= K["blend"]
            box = replace(box, polygon=self.polygon + drift)
        if self._guesses and self._guesses[-1].frame == box.frame:
            self._bridge(
                drift if np.abs(drift - drift.mean(0)).max() < 2 * height else drift.mean(0)
            )
        self.settle()
        self.boxes.append(box)
        self.last, self.polygon, self.followed, self.misses = sighting, box.polygon, True, 0
        if sighting.reading.confidence >= self.surest.confidence:
            self.surest = sighting.reading
        self.reader.add(
            sighting.reading, height ** K["height"] * (K["edge"] if sighting.at_edge else 1)
        )
        self.evidence += max(sighting.margin, 0) * sighting.seconds
        self._scores += sighting.score
        self._margins += sighting.margin
        self._sightings += 1

    def _bridge(self, drift: np.ndarray) -> None:
        """Spreads the error of the last guess over the others, which can then all be trusted."""
        steps = len(self._guesses)
        self._guesses = [
            replace(guess, polygon=guess.polygon + drift * np.float32(step / steps))
            for step, guess in enumerate(self._guesses[:-1], 1)
        ]
        self._trusted = steps

    def settle(self) -> None:
        """Keeps the guesses that can be trusted, and drops the rest."""
        self.boxes += self._guesses[: self._trusted]
        self._guesses, self._trusted = [], 0

    def displace(self) -> None:
        """Another word has been seen in its place, so it has not been followed here."""
        self.followed, self._trusted = False, 0

    def insert(self, box: TrackBox) -> None:
        """A box from between its last two sightings, or from before the first."""
        place = len(self.boxes)
        while place and self.boxes[place - 1].frame > box.frame:
            place -= 1
        self.boxes.insert(place, box)
