"""Simple trackers to compare with. Each takes a list of words for each frame."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from spotting.results import Track, TrackBox, Word
from spotting.tracking.distances import iou_scores
from spotting.tracking.matching import assign

_Sightings = list[tuple[int, Word]]


def _tracks(sightings: list[_Sightings]) -> list[Track]:
    return [
        Track(
            number,
            Counter(word.text for _, word in seen).most_common(1)[0][0],
            1.0,
            [TrackBox(frame, 0.0, word.polygon) for frame, word in seen],
        )
        for number, seen in enumerate(sightings, 1)
    ]


def _overlaps(words: Sequence[Word], polygons: Sequence[np.ndarray]) -> np.ndarray:
    if not words or not polygons:
        return np.zeros((len(words), len(polygons)))
    return iou_scores(np.array([word.polygon for word in words]), np.array(polygons), 0)


def link_by_overlap_and_text(frames: Sequence[Sequence[Word]], patience: int = 8) -> list[Track]:
    """A word continues a recent track that it touches, if their texts are equal."""
    tracks: list[_Sightings] = []
    for frame, words in enumerate(frames):
        live = [track for track in tracks if frame - track[-1][0] <= patience]
        gains = _overlaps(words, [track[-1][1].polygon for track in live])
        for i, j in np.argwhere(gains).tolist():
            gains[i, j] *= words[i].text.casefold() == live[j][-1][1].text.casefold()
        matches = dict(zip(*assign(gains), strict=True))
        for i, word in enumerate(words):
            if i in matches:
                live[matches[i]].append((frame, word))
            else:
                tracks.append([(frame, word)])
    return _tracks(tracks)


def link_like_bytetrack(frames: Sequence[Sequence[Word]], patience: int = 30) -> list[Track]:
    """IoU with a constant-velocity prediction, in ByteTrack's two rounds and with its limits.
    A weak word, which only continues tracks, has a negative score."""
    tracks: list[_Sightings] = []
    velocities: dict[int, np.ndarray] = {}
    for frame, words in enumerate(frames):
        live = [k for k, track in enumerate(tracks) if frame - track[-1][0] <= patience]
        last = [tracks[k][-1] for k in live]
        expected = [
            word.polygon + velocities.get(k, 0) * (frame - seen)
            for k, (seen, word) in zip(live, last, strict=True)
        ]
        overlaps = _overlaps(words, expected)
        strong = np.array([word.score >= 0 for word in words], bool)
        matches: dict[int, int] = {}
        for allowed, least in ((strong, 0.2), (~strong, 0.5)):
            rows, columns = assign((overlaps - least) * allowed[:, None])
            overlaps[:, columns] = 0
            matches |= zip(rows.tolist(), columns.tolist(), strict=True)
        for i, word in enumerate(words):
            if i in matches:
                k, (seen, before) = live[matches[i]], last[matches[i]]
                speed = (word.polygon - before.polygon).mean(0) / (frame - seen)
                velocities[k] = 0.7 * velocities.get(k, speed) + 0.3 * speed
                tracks[k].append((frame, word))
            elif strong[i]:
                tracks.append([(frame, word)])
    return _tracks([track for track in tracks if len(track) > 1])  # it confirms a track once
