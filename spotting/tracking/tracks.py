"""A track that has not ended."""

from dataclasses import dataclass, replace

import numpy as np

from spotting.results import TrackBox
from spotting.text.decoding import Reading
from spotting.tracking.reading import PlainVote, PooledProbabilities


@dataclass(frozen=True)
class Sighting:
    box: TrackBox
    height: float
    score: float
    evidence: float  # its strength over the threshold, times the seconds that it stands for
    reading: Reading
    embedding: np.ndarray | None


class LiveTrack:
    """Between sightings its boxes are guesses. They are kept if optical flow followed the word
    through them, or if it is seen again soon."""

    def __init__(
        self, track_id: int, reader: PlainVote | PooledProbabilities, first: Sighting
    ) -> None:
        self.id, self.reader = track_id, reader
        self.last = self.surest = first
        self.polygon = first.box.polygon  # where it is expected now
        self.velocity = np.zeros(2, np.float32)  # pixels a frame, for want of optical flow
        self.followed = False  # by optical flow, without a break since it was last seen
        self.misses = 0  # frames since then in which the model looked and didn't find it
        self.boxes: list[TrackBox] = []
        self.evidence = self.score = 0.0
        self._sightings = 0
        self._guesses: list[TrackBox] = []
        self._trusted = 0  # of the guesses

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
        drift = box.polygon - self.polygon
        if self.followed and np.abs(drift).max() < sighting.height / 2:  # two outlines beat one
            drift /= 2
            box = replace(box, polygon=self.polygon + drift)
        if self._guesses and self._guesses[-1].frame == box.frame:
            self._bridge(drift, sighting.height)
        self.settle()
        self.boxes.append(box)
        if frames := box.frame - self.last.box.frame:
            shift = (box.polygon - self.last.box.polygon).mean(0)
            self.velocity += (shift / frames - self.velocity) / 2
        self.last, self.polygon, self.followed, self.misses = sighting, box.polygon, True, 0
        if sighting.reading.confidence >= self.surest.reading.confidence:
            self.surest = sighting
        self.reader.add(sighting.reading, sighting.height)
        self.evidence += sighting.evidence
        self._sightings += 1
        self.score += (sighting.score - self.score) / self._sightings

    def _bridge(self, drift: np.ndarray, height: float) -> None:
        """Spreads the error of the last guess over the others, which can then all be trusted."""
        self._trusted = steps = len(self._guesses)
        # The outline may now start at another corner, and then only its middle can be compared.
        if steps > 1 and np.abs(drift - drift.mean(0)).max() > 2 * height:
            drift = drift.mean(0)
        self._guesses = [
            replace(guess, polygon=guess.polygon + drift * np.float32(step / steps))
            for step, guess in enumerate(self._guesses[:-1], 1)
        ]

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
