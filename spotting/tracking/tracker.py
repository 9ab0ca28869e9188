"""The online tracker: GloTSFormer's, and our additions to it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress, repeat

import numpy as np

from spotting.geometry.overlap import over_smaller, overlap_table
from spotting.geometry.ribbons import measure
from spotting.results import Track
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.following import Moment
from spotting.tracking.matching import Matcher, reunions
from spotting.tracking.motion import STILL, Step
from spotting.tracking.pool import Associate
from spotting.tracking.reading import PlainVote, PooledProbabilities
from spotting.tracking.settings import LONGEST_UNSEEN, TrackerSettings
from spotting.tracking.spots import ReadAgain, Spots
from spotting.tracking.tracks import LiveTrack, Sighting
from spotting.tracking.views import views

_HISTORY = 40  # frames
_SHORTEST_LOOK = 0.01  # seconds, for frames whose times are equal
_CALMING = 0.3  # seconds for which words count as restless
_VIEWS_AT_ONCE = 4


class Tracker:
    """Call `update` for each frame, and `finish` after the last. Tracks gather in `ended`."""

    def __init__(
        self,
        settings: TrackerSettings,
        alphabet: Alphabet,
        associate: Associate | None = None,
        spell: Callable[[Reading], str] | None = None,
        language_weight: float = 0,
    ) -> None:
        self._settings, self._alphabet, self._spell = settings, alphabet, spell
        self._language_weight = language_weight
        self._matcher = Matcher(settings, associate)
        self._live: list[LiveTrack] = []
        self._history: deque[Moment] = deque(maxlen=_HISTORY)
        self._last_id = 0
        self._last_look = -np.inf  # when the model last looked
        self._last_stir = -np.inf  # when a word last moved fast on its own
        self._size = np.full(2, np.inf, np.float32)
        self.ended: list[Track] = []

    def update(
        self, index: int, time: float, spots: Spots | None, step: Step | None = None
    ) -> np.ndarray:
        """The words' track ids, from 1; 0 for a word too weak to start a track.

        `spots` is None for a frame that the model skips, and `step` where there are no pixels.
        """
        if step and step.cut:
            self._history.clear()
            if self._settings.cuts:
                self.finish()
        if step:
            self._size = np.array(step.frame.size, np.float32)
        camera, pixels = (step.camera, step.frame) if step else (STILL, None)
        if self._settings.motion:
            self._history.append(Moment(index, time, camera, pixels, self.is_restless(time)))
            for track in self._live:
                track.move(self._history[-1])
        else:
            self._history.append(Moment(index, time, STILL, None, False))
        ids = np.zeros(0, np.int64) if spots is None else self._observe(spots)
        real = filter(self._is_real, self._live)
        if self._history[-1].pixels and any(track.is_restless(index) for track in real):
            self._last_stir = time
        return ids

    def is_restless(self, time: float) -> bool:
        """Whether words have lately moved fast on their own, so that following may lose them."""
        return time - self._last_stir < _CALMING

    def finish(self) -> None:
        self._end(self._live)
        self._matcher.forget()
        self._last_look = self._last_stir = -np.inf

    def _is_real(self, track: LiveTrack) -> bool:
        return track.evidence >= self._settings.min_evidence

    def _observe(self, spots: Spots) -> np.ndarray:
        settings, now = self._settings, self._history[-1]
        seconds = min(max(now.time - self._last_look, _SHORTEST_LOOK), LONGEST_UNSEEN)
        matches, replaced = self._matcher.match(spots, self._live, self._size)
        missed = [track for track in self._live if track not in matches]
        earliest = min(self._last_look, now.time - (0 if replaced else settings.max_gap))
        traced_to = max((m.index for m in self._history if m.time <= earliest), default=-1)
        ids = np.zeros(len(matches), np.int64)
        for word, sighting in enumerate(self._sightings(spots, seconds)):
            if matches[word] or spots.margins[word] >= -settings.leeway:
                matches[word] = track = matches[word] or self._start(sighting)
                track.see(sighting, self._history, traced_to)
                ids[word] = track.id
        if settings.memory:
            lost = [track for track in missed if track not in replaced]
            for later, earlier in reunions([track for track in matches if track], lost):
                ids[ids == later.id] = earlier.id
                later.go_on_from(earlier)
                self._live.remove(earlier)
                missed.remove(earlier)
        self._matcher.remember(spots, ids)
        self._reread(zip(matches, spots.read_again, strict=False))
        self._lose(missed, replaced, spots.polygons[ids > 0], seconds)
        self._last_look = now.time
        return ids

    def _sightings(self, spots: Spots, seconds: float) -> Iterator[Sighting]:
        return map(
            Sighting,
            map(self._history[-1].box, spots.polygons.copy()),
            measure(spots.polygons)[1].tolist(),
            spots.scores.tolist(),
            ((spots.margins + self._settings.leeway).clip(0) * seconds).tolist(),
            spots.readings,
            spots.are_whole(self._size).tolist(),
            repeat(None) if spots.embeddings is None else spots.embeddings,
        )

    def _start(self, first: Sighting) -> LiveTrack:
        self._last_id += 1
        pooled = PooledProbabilities(self._alphabet, self._language_weight)
        reader = pooled if self._settings.whole_track else PlainVote()
        self._live.append(LiveTrack(self._last_id, reader, first, self._settings.max_gap))
        return self._live[-1]

    def _reread(self, seen: Iterable[tuple[LiveTrack | None, ReadAgain | None]]) -> None:
        """The tracks whose text is uncertain take turns."""
        left = self._settings.rereads * self._settings.whole_track
        real = [(track, read) for track, read in seen if track and read and self._is_real(track)]
        for track, read in sorted(real, key=lambda pair: pair[0].rereads):
            # Each gets one turn: an outline that cuts off a letter can make every frame sure.
            if left > 0 and not (track.rereads and track.reader.is_settled):
                count = min(left, _VIEWS_AT_ONCE)
                for reading in read(views(track.polygon, track.rereads, count)):
                    track.reader.add(reading, track.last.quality)
                track.rereads += count
                left -= count

    def _lose(
        self, missed: list[LiveTrack], replaced: list[LiveTrack], found: np.ndarray, seconds: float
    ) -> None:
        settings, time = self._settings, self._history[-1].time
        in_sight = [track for track in missed if track.followed]
        for track in in_sight:  # nothing hides it, and yet the model doesn't take it for text
            track.evidence -= settings.leeway * seconds
        if in_sight and len(found):
            places = np.array([track.polygon for track in in_sight])
            for track in compress(
                in_sight, overlap_table(places, found, over_smaller).max(1) > 0.5
            ):
                if not track.displaced and track not in replaced:  # it was a piece of that word
                    track.evidence -= track.last.evidence
                track.displaced = True
        for track in missed:
            track.miss()
        self._end(
            track
            for track in missed
            if track in replaced
            or (track.misses >= settings.window and time - track.last.box.time > settings.memory)
        )

    def _end(self, tracks: Iterable[LiveTrack]) -> None:
        for track in list(tracks):
            self._live.remove(track)
            if not self._is_real(track):
                continue
            polygons = np.array([box.polygon for box in track.boxes()])
            centres = polygons.mean(1)
            in_view = ((centres >= 0) & (centres <= self._size)).all(1)
            clipped = zip(track.boxes(), polygons.clip(0, self._size), strict=True)
            boxes = [replace(box, polygon=polygon) for box, polygon in compress(clipped, in_view)]
            reading = track.reader.result()
            if boxes and (text := self._spell(reading) if self._spell else reading.text):
                self.ended.append(Track(track.id, text, track.score, boxes))
