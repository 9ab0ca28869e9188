"""The online tracker: GloTSFormer's, and our additions to it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from spotting.geometry.overlap import intersection_areas, over_smaller, shapes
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
K = dict(margin=-1.0, back=1.0)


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
        self._last_look = (-1, -np.inf)  # the frame and its time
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
        self._last_look = (-1, -np.inf)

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
        for track, polygon, good in zip(self._live, polygons, followed.tolist(), strict=True):
            track.move(TrackBox(index, time, polygon.copy()), good, self._settings.max_gap)

    def _observe(self, index: int, time: float, spots: Spots) -> np.ndarray:
        settings = self._settings
        matches, replaced = self._matcher.match(spots, self._live)
        seconds = float(np.clip(time - self._last_look[1], 0.01, LONGEST_UNSEEN))
        at_edge = ((spots.polygons < 2) | (spots.polygons > self._size - 2)).any((1, 2))
        missed = [track for track in self._live if track not in matches]
        ids, appeared = np.zeros(len(matches), np.int64), []
        for word, track in enumerate(matches):
            sighting = Sighting(
                TrackBox(index, time, spots.polygons[word].copy()),
                float(spots.scores[word]),
                float(spots.margins[word]),
                spots.readings[word],
                None if spots.embeddings is None else spots.embeddings[word],
                bool(at_edge[word]),
                seconds,
            )
            if track or sighting.margin >= 0:
                track = track or self._start(sighting)
                track.see(sighting)
                ids[word] = track.id
                if len(track.boxes) == 1 or track.boxes[-2].frame < index - 1:
                    appeared.append(track)
        self._matcher.remember(spots, ids)
        for track in missed:
            track.miss(settings.max_gap)
        self._displace([track for track in missed if track.followed], spots.polygons[ids > 0])
        self._trace_back(appeared, time)
        self._end(
            [
                track
                for track in missed
                if track in replaced
                or (
                    track.misses >= settings.window and time - track.last.box.time > settings.memory
                )
            ]
        )
        self._last_look = (index, time)
        return ids

    def _start(self, first: Sighting) -> LiveTrack:
        self._last_id += 1
        reader = PooledProbabilities if self._settings.whole_track else PlainVote
        self._live.append(LiveTrack(self._last_id, reader(self._alphabet), first))
        return self._live[-1]

    @staticmethod
    def _displace(tracks: list[LiveTrack], polygons: np.ndarray) -> None:
        if tracks and len(polygons):
            import shapely

            old, new = shapes([track.polygon for track in tracks]), shapes(polygons)
            shares = over_smaller(
                intersection_areas(old, new), shapely.area(old)[:, None], shapely.area(new)
            )
            for track in np.compress(shares.max(1) > 0.5, tracks):
                track.displace()

    def _trace_back(self, tracks: list[LiveTrack], time: float) -> None:
        """A word was usually there before it was found."""
        floors = np.array([t.boxes[-2].frame if len(t.boxes) > 1 else -1 for t in tracks])
        polygons = np.array([track.polygon for track in tracks])
        going = np.ones(len(tracks), bool)
        for later, earlier in pairwise(reversed(self._history)):
            frame = earlier.frame
            going &= floors < frame.index
            if not going.any() or (
                frame.index <= self._last_look[0]
                and time - frame.time > self._settings.max_gap * K["back"]
            ):
                return
            camera = cv2.invertAffineTransform(later.camera)
            polygons[going], going[going] = carry(polygons[going], later.frame, frame, camera)
            for word in np.flatnonzero(going):
                tracks[word].insert(TrackBox(frame.index, frame.time, polygons[word].copy()))

    def _end(self, tracks: list[LiveTrack]) -> None:
        self._live = [track for track in self._live if track not in tracks]
        for track in tracks:
            if track.evidence >= self._settings.min_evidence and track.margin >= K["margin"]:
                track.settle()
                polygons = np.array([box.polygon for box in track.boxes])
                centres = polygons.mean(1)
                visible = ((centres >= 0) & (centres <= self._size)).all(1)
                boxes = [
                    replace(box, polygon=polygon)
                    for box, polygon, seen in zip(
                        track.boxes, polygons.clip(0, self._size), visible, strict=True
                    )
                    if seen
                ]
                if boxes:
                    reading = track.reader.result()
                    text = self._spell(reading) if self._spell else reading.text
                    self.ended.append(Track(track.id, text, track.score, boxes))
