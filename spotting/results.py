"""What a `Spotter` returns. Coordinates are pixels of the picture as a viewer shows it.

The modules that lay out, show and save results import this one, so it imports them on first use.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np


def _points(polygon: np.ndarray) -> list[list[float]]:
    return polygon.astype(float).round(1).tolist()


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    score: float
    # (K, 2): along the top in reading order, then back along the bottom
    polygon: np.ndarray = field(repr=False)
    line: int | None = None  # from 0, once the words are in reading order

    def to_dict(self) -> dict[str, Any]:
        score = round(float(self.score), 4)
        return {
            "text": self.text,
            "score": score,
            "line": self.line,
            "polygon": _points(self.polygon),
        }


@dataclass(frozen=True)
class Line:
    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class PhotoResult:
    file: str | None
    width: int
    height: int
    words: list[Word]
    preview: bytes | None = field(default=None, repr=False, compare=False)  # see notebook_preview

    @cached_property
    def lines(self) -> list[Line]:
        """In reading order."""
        from spotting.layout import reading_order

        numbered = all(word.line is not None for word in self.words)
        words = self.words if numbered else reading_order(self.words)
        ordered = sorted(words, key=lambda word: word.line or 0)
        return [Line(list(line)) for _, line in groupby(ordered, lambda word: word.line)]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "width": self.width,
            "height": self.height,
            "text": self.text,
            "words": [word.to_dict() for line in self.lines for word in line.words],
        }

    def save(self, path: str | Path) -> None:
        """In the format that the name ends in, as `spotting read -o` does."""
        from spotting.formats.photo_outputs import photo_output

        with photo_output(Path(path)) as write:
            write(self)

    def _repr_html_(self) -> str:
        from spotting.formats.notebook import photo_html

        return photo_html(self)


def notebook_preview(image: np.ndarray) -> bytes | None:
    """A small JPEG on which to show the words of a picture that has no file. Scripts show nothing,
    so outside a notebook they don't pay for one."""
    if "IPython" not in sys.modules:
        return None
    from spotting.formats.notebook import preview

    return preview(image)


@dataclass(frozen=True, eq=False)
class TrackBox:
    frame: int  # from 0
    time: float  # seconds
    polygon: np.ndarray

    def to_dict(self) -> dict[str, Any]:
        return {"frame": self.frame, "time": round(self.time, 4), "polygon": _points(self.polygon)}


@dataclass(frozen=True)
class Track:
    id: int
    text: str
    score: float
    boxes: list[TrackBox] = field(repr=False)

    @property
    def start(self) -> float:
        """The time of its first frame."""
        return self.boxes[0].time

    @property
    def end(self) -> float:
        """The time of its last frame."""
        return self.boxes[-1].time

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "text": self.text,
            "score": round(self.score, 4),
            "start": round(self.start, 4),
            "end": round(self.end, 4),
            "boxes": [box.to_dict() for box in self.boxes],
        }


@dataclass(frozen=True)
class VideoResult:
    file: str
    width: int
    height: int
    tracks: Sequence[Track]
    frames: int | None = None  # how many were read
    fault: str | None = None  # why those aren't the whole video

    def header(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "tracks"}
        return {name: value for name, value in fields.items() if value is not None}

    def to_dict(self) -> dict[str, Any]:
        return {**self.header(), "tracks": [track.to_dict() for track in self.tracks]}

    def save(self, path: str | Path) -> None:
        """In the format that the name ends in, as `spotting track -o` does."""
        from spotting.formats.video_outputs import write_tracks

        write_tracks(Path(path), self)

    def _repr_html_(self) -> str:
        from spotting.formats.notebook import video_html

        return video_html(self)


def by_appearance(tracks: Sequence[Track]) -> Iterator[Track]:
    """Holds one track at a time, since a long video's tracks are kept on disk."""
    order = sorted((track.boxes[0].frame, track.id, place) for place, track in enumerate(tracks))
    return (tracks[place] for *_, place in order)


def boxes_by_frame(tracks: Sequence[Track]) -> Iterator[tuple[int, list[tuple[Track, TrackBox]]]]:
    """Every frame from 0 to the last that has a box, holding only the tracks that are in view."""
    waiting: dict[int, list[tuple[Track, TrackBox]]] = defaultdict(list)
    frame = 0
    for track in by_appearance(tracks):
        while frame < track.boxes[0].frame:
            yield frame, waiting.pop(frame, [])
            frame += 1
        for box in track.boxes:
            waiting[box.frame].append((track, box))
    for later in range(frame, max(waiting, default=-1) + 1):
        yield later, waiting.pop(later, [])
