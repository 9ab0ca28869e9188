"""What a `Spotter` returns. Coordinates are pixels of the picture as a viewer shows it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np


def _points(polygon: np.ndarray) -> list[list[float]]:
    return polygon.astype(float).round(1).tolist()


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    score: float
    polygon: np.ndarray  # (K, 2): along the top in reading order, then back along the bottom

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "score": round(self.score, 4), "polygon": _points(self.polygon)}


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
    # What a notebook shows the words on, when there is no file to read again.
    image: np.ndarray | None = field(default=None, repr=False, compare=False)

    @cached_property
    def lines(self) -> list[Line]:
        """In reading order."""
        from spotting.layout import group_lines  # which imports this module

        return [Line(words) for words in group_lines(self.words)]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def to_dict(self) -> dict[str, Any]:
        numbers = {word: number for number, line in enumerate(self.lines) for word in line.words}
        return {
            "file": self.file,
            "width": self.width,
            "height": self.height,
            "text": self.text,
            "words": [{**word.to_dict(), "line": numbers[word]} for word in self.words],
        }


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
    boxes: list[TrackBox]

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
    tracks: list[Track]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "tracks": [track.to_dict() for track in self.tracks]}
