"""The online tracker: GloTSFormer's, and our additions to it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress, pairwise, repeat

import cv2
import numpy as np

from spotting.geometry.overlap import over_smaller, overlap_table
from spotting.geometry.ribbons import measure
from spotting.results import Track, TrackBox
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.matching import Matcher
from spotting.tracking.motion import Step, carry, transform
from spotting.tracking.pool import Associate
from spotting.tracking.reading import PlainVote, PooledProbabilities
from spotting.tracking.settings import LONGEST_UNSEEN, TrackerSettings
from spotting.tracking.spots import Spots
from spotting.tracking.tracks import LiveTrack, Sighting

_HISTORY = 40  # frames
_SHORTEST_LOOK = 0.01  # seconds, for frames whose times are equal


class Tracker:
    """Call `update` for each frame, and `finish` after the last. Tracks gather in `ended`."""

    def __init__(
        self,
        settings: TrackerSettings,
        alphabet: Alphabet,
        associate: Associate | None = None,
        spell: Callable[[Reading], str] | None = None,
    ) -> None:
        self._settings, self._alphabet, self._spell = settings, alphabet, spell
        self._matcher = Matcher(settings, associate)
        self._live: list[LiveTrack] = []
        self._history: deque[Step] = deque(maxlen=_HISTORY)
        self._last_id = 0
        self._last_look = -np.inf  # when the model last looked
        self._size = np.full(2, np.inf, np.float32)
        self.ended: list[Track] = []

    def update(
        self, index: int, time: float, spots: Spots | None, step: Step | None = None
    ) -> np.ndarray:
        """The words' track ids, from 1; 0 for a weak word that continues no track.

        `spots` is None for a frame that the model skips, and `step` where there are no pixels.
        """
        if step and step.cut:
            self._history.clear()
            if self._settings.cuts:
                self.finish()
        if step:
            self._size = np.array(step.frame.size, np.float32)
            if self._settings.motion:
                self._history.append(step)
        self._move(index, time)
        return np.zeros(0, np.int64) if spots is None else self._observe(index, time, spots)

    def finish(self) -> None:
        self._end(self._live)
        self._matcher.forget()
        self._last_look = -np.inf

    def _move(self, index: int, time: float) -> None:
        if not self._live:
            return
        polygons = np.array([track.polygon for track in self._live])
        followed = np.zeros(len(polygons), bool)
        if len(self._history) > 1:
            before, step = self._history[-2], self._history[-1]
            tried = np.array([track.followed for track in self._live])
            carried = carry(polygons[tried], before.frame, step.frame, step.camera)
            polygons = transform(step.camera, polygons)
            polygons[tried], followed[tried] = carried
        elif self._settings.motion and not self._history:
            polygons += np.array([track.velocity for track in self._live])[:, None]
        for track, polygon, good in zip(self._live, polygons, followed.tolist(), strict=True):
            track.move(TrackBox(index, time, polygon.copy()), good, self._settings.max_gap)

    def _observe(self, index: int, time: float, spots: Spots) -> np.ndarray:
        matches, replaced = self._matcher.match(spots, self._live)
        missed = [track for track in self._live if track not in matches]
        ids, appeared = np.zeros(len(matches), np.int64), []
        for word, sighting in enumerate(self._sightings(index, time, spots)):
            if matches[word] or spots.margins[word] >= 0:
                track = matches[word] or self._start(sighting)
                track.see(sighting)
                ids[word] = track.id
                if len(track.boxes) == 1 or track.boxes[-2].frame < index - 1:
                    appeared.append(track)
        self._matcher.remember(spots, ids)
        self._trace_back(appeared, time - (0 if replaced else self._settings.max_gap))
        self._lose(missed, replaced, spots.polygons[ids > 0], time)
        self._last_look = time
        return ids

    def _sightings(self, index: int, time: float, spots: Spots) -> Iterator[Sighting]:
        seconds = min(max(time - self._last_look, _SHORTEST_LOOK), LONGEST_UNSEEN)
        return map(
            Sighting,
            (TrackBox(index, time, polygon.copy()) for polygon in spots.polygons),
            measure(spots.polygons)[1].tolist(),
            spots.scores.tolist(),
            (spots.margins.clip(0) * seconds).tolist(),
            spots.readings,
            repeat(None) if spots.embeddings is None else spots.embeddings,
        )

    def _start(self, first: Sighting) -> LiveTrack:
        self._last_id += 1
        reader = PooledProbabilities(self._alphabet) if self._settings.whole_track else PlainVote()
        self._live.append(LiveTrack(self._last_id, reader, first))
        return self._live[-1]

    def _trace_back(self, tracks: list[LiveTrack], earliest: float) -> None:
        """A word was usually there before it was found, at least since the last look."""
        floors = np.array([t.boxes[-2].frame if len(t.boxes) > 1 else -1 for t in tracks])
        polygons = np.array([track.polygon for track in tracks])
        going = np.ones(len(tracks), bool)
        limit = min(self._last_look, earliest)
        for later, earlier in pairwise(reversed(self._history)):
            frame = earlier.frame
            going &= floors < frame.index
            if frame.time <= limit or not going.any():
                return
            camera = cv2.invertAffineTransform(later.camera)
            polygons[going], going[going] = carry(polygons[going], later.frame, frame, camera)
            for word in np.flatnonzero(going):
                tracks[word].insert(TrackBox(frame.index, frame.time, polygons[word].copy()))

    def _lose(
        self, missed: list[LiveTrack], replaced: list[LiveTrack], found: np.ndarray, time: float
    ) -> None:
        settings = self._settings
        for track in missed:
            track.miss(settings.max_gap)
        if len(found) and (followed := [track for track in missed if track.followed]):
            places = np.array([track.polygon for track in followed])
            for track in compress(
                followed, overlap_table(places, found, over_smaller).max(1) > 0.5
            ):
                track.displace()
        self._end(
            track
            for track in missed
            if track in replaced
            or (track.misses >= settings.window and time - track.last.box.time > settings.memory)
        )

    def _end(self, tracks: Iterable[LiveTrack]) -> None:
        for track in list(tracks):
            self._live.remove(track)
            if track.evidence < self._settings.min_evidence:
                continue
            track.settle()
            polygons = np.array([box.polygon for box in track.boxes])
            centres = polygons.mean(1)
            in_view = ((centres >= 0) & (centres <= self._size)).all(1)
            clipped = zip(track.boxes, polygons.clip(0, self._size), strict=True)
            boxes = [replace(box, polygon=polygon) for box, polygon in compress(clipped, in_view)]
            reading = track.reader.result()
            if boxes and (text := self._spell(reading) if self._spell else reading.text):
                self.ended.append(Track(track.id, text, track.score, boxes))
