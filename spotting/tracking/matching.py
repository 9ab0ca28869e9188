"""Which track each word of a frame continues."""

from collections import defaultdict

import numpy as np

from spotting.geometry.ribbons import heading, measure
from spotting.tracking.distances import POSITION_SCORES
from spotting.tracking.pool import Associate, Pool
from spotting.tracking.reading import is_other_text, sure_text
from spotting.tracking.settings import TrackerSettings
from spotting.tracking.spots import Spots
from spotting.tracking.tracks import LiveTrack

_FAR = -1.0  # a position score
_REUNION_REACH = 3.0  # word heights
_RETURN_REACH = 3.0  # roots of a word's area


def assign(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Hungarian assignment's rows and columns, without pairs that gain nothing."""
    wanted = gains > 0
    rows = np.flatnonzero(wanted.any(1))
    columns = gains[rows].argmax(1) if len(rows) else rows
    if len(set(columns.tolist())) == len(rows):  # each row can have its first choice
        return rows, columns
    from scipy.optimize import linear_sum_assignment  # slow to import

    rows, columns = linear_sum_assignment(gains.clip(0), maximize=True)
    accepted = wanted[rows, columns]
    return rows[accepted], columns[accepted]


def reunions(seen: list[LiveTrack], lost: list[LiveTrack]) -> list[tuple[LiveTrack, LiveTrack]]:
    """A word that comes back half hidden starts a track, and only later shows which it is."""
    by_text = defaultdict(list)
    for column, earlier in enumerate(lost):
        if text := sure_text(earlier.surest.reading):
            by_text[text].append((column, earlier))
    gains = np.zeros((len(seen), len(lost)))
    for row, later in enumerate(seen):
        for column, earlier in by_text[sure_text(later.last.reading)]:
            if earlier.last.box.frame < later.first_frame:
                distance = np.hypot(*(later.polygon - earlier.polygon).mean(0))
                gains[row, column] = _REUNION_REACH - distance / later.last.height
    return [(seen[row], lost[column]) for row, column in zip(*assign(gains), strict=True)]


def _left_elsewhere(spots: Spots, tracks: list[LiveTrack], size: np.ndarray) -> np.ndarray:
    """(words, tracks). A word that has gone over the picture's edge comes back near there."""
    expected = np.array([track.polygon for track in tracks])
    gone = ((expected < 0) | (expected > size)).any((1, 2))
    distances = np.linalg.norm(
        spots.polygons.mean(1)[:, None] - expected.mean(1).clip(0, size), axis=2
    )
    reach = _RETURN_REACH * np.sqrt(np.multiply(*measure(spots.polygons)))
    return gone & (distances > reach[:, None])


class Matcher:
    def __init__(self, settings: TrackerSettings, associate: Associate | None) -> None:
        self._settings = settings
        self._associate = associate if settings.appearance else None
        self.forget()

    def forget(self) -> None:
        self._pool = Pool(self._settings.window, self._associate) if self._associate else None

    def remember(self, spots: Spots, ids: np.ndarray) -> None:
        if self._pool and spots.embeddings is not None:
            self._pool.add(ids[ids > 0], spots.embeddings[ids > 0])

    def match(
        self, spots: Spots, tracks: list[LiveTrack], size: np.ndarray
    ) -> tuple[list[LiveTrack | None], list[LiveTrack]]:
        """Each word's track, if any, and the tracks whose place now shows other text."""
        matches: list[LiveTrack | None] = [None] * len(spots.polygons)
        if not matches or not tracks:
            return matches, []
        settings = self._settings
        position, appearance = self._position(spots, tracks), self._appearance(spots, tracks)
        scores = np.maximum(position, appearance)
        if settings.motion:  # then position is good enough to overrule a lookalike
            scores[(position < _FAR) & [track.followed for track in tracks]] = 0
            scores[_left_elsewhere(spots, tracks, size)] = 0
        # Measured from the threshold, a pair that will be refused can't displace a good one.
        gains = scores - settings.min_score
        replaced = []
        if settings.text_changes:
            whole = spots.are_whole(size)
            for word, track in np.argwhere(gains > 0).tolist():
                surest = tracks[track].surest
                # Crossing the picture's edge, or being read from the other end, is no change.
                if (
                    is_other_text(surest.reading, spots.readings[word])
                    and surest.whole == whole[word]
                    and heading(surest.box.polygon) @ heading(spots.polygons[word]) > 0
                ):
                    gains[word, track] = 0
                    replaced += [tracks[track]] if position[word, track] > 0.5 else []
        strong = spots.margins[:, None] >= 0
        for allowed in (strong, ~strong & (position > settings.min_score)):
            words, columns = assign(gains * allowed)
            gains[:, columns] = 0
            for word, column in zip(words.tolist(), columns.tolist(), strict=True):
                matches[word] = tracks[column]
        return matches, replaced

    def _position(self, spots: Spots, tracks: list[LiveTrack]) -> np.ndarray:
        settings = self._settings
        expected = np.array([track.polygon for track in tracks])
        scores = POSITION_SCORES[settings.distance](spots.polygons, expected, settings.alpha)
        if not settings.motion:  # the paper compares with the previous frame alone
            scores[:, [track.misses > 0 for track in tracks]] = 0
        return scores

    def _appearance(self, spots: Spots, tracks: list[LiveTrack]) -> np.ndarray:
        if not self._pool or spots.embeddings is None:
            return np.zeros((len(spots.polygons), len(tracks)))
        remembered = {
            track.id: track.last.embedding
            for track in tracks
            if track.misses >= self._settings.window and track.last.embedding is not None
        }
        ids = np.array([track.id for track in tracks])
        return self._pool.scores(spots.embeddings, ids, remembered)
