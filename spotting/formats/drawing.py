"""Results drawn on their pictures."""

import colorsys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from spotting.formats.files import printable
from spotting.formats.video import Frame
from spotting.geometry.ribbons import bounds, measure
from spotting.results import Track, Word, boxes_by_frame

Mark = tuple[np.ndarray, str, int]  # a polygon, its caption, and a number that picks its colour

_SMALLEST_LETTERS = 13  # pixels
_WEIGHT = 500
_CELL = 4  # pixels, in the map of where captions can't go


def _colour(number: int) -> list[float]:
    """Light enough for black letters, and far from the colours of the numbers beside it."""
    return [255 * part for part in colorsys.hsv_to_rgb(number * 0.382 % 1, 0.5, 1)]


def _cells(left: float, top: float, right: float, bottom: float) -> tuple[slice, slice]:
    rows, columns = (
        slice(max(0, int(start) // _CELL + 1), max(0, int(end) // _CELL))
        for start, end in ((top, bottom), (left, right))
    )
    return rows, columns


def _place(box: np.ndarray, width: int, height: int, taken: np.ndarray) -> tuple[int, int]:
    """Above, below or beside a word's box: wherever a caption hides least."""
    left, top, right, bottom = box.tolist()
    choices = [(left, top - height), (left, bottom), (right, top), (left - width, top)]
    last_x, last_y = taken.shape[1] * _CELL - width, taken.shape[0] * _CELL - height
    inside = [(int(max(0, min(x, last_x))), int(max(0, min(y, last_y)))) for x, y in choices]
    hidden = [taken[_cells(x, y, x + width, y + height)].sum() for x, y in inside]
    x, y = inside[np.argmin(hidden)]
    # A hidden caption is worse than a hidden word.
    taken[_cells(x - _CELL, y - _CELL, x + width + _CELL, y + height + _CELL)] = 8
    return x, y


def _draw(image: np.ndarray, marks: Sequence[Mark]) -> np.ndarray:
    drawn = image.copy()
    font = cv2.FontFace("sans")  # built into OpenCV, with Latin and Cyrillic letters
    largest = max(_SMALLEST_LETTERS + 3, max(image.shape[:2]) // 60)
    taken = np.zeros((image.shape[0] // _CELL, image.shape[1] // _CELL), np.uint8)
    sizes = []
    for polygon, _, number in marks:
        sizes.append(int(np.clip(0.6 * measure(polygon)[1], _SMALLEST_LETTERS, largest)))
        points = [polygon.round().astype(np.int32)]
        cv2.polylines(drawn, points, True, _colour(number), max(2, sizes[-1] // 8), cv2.LINE_AA)
        taken[_cells(*bounds(polygon))] = 1
    for (polygon, text, number), size in zip(marks, sizes, strict=True):
        caption, margin, height = printable(text), size // 5, size * 5 // 4
        width = cv2.getTextSize((0, 0), caption, (0, 0), font, size, _WEIGHT)[2] + 2 * margin
        x, y = _place(bounds(polygon), width, height, taken)
        cv2.rectangle(drawn, (x, y), (x + width, y + height), _colour(number), cv2.FILLED)
        cv2.putText(drawn, caption, (x + margin, y + size), (0, 0, 0), font, size, _WEIGHT)
    return drawn


def draw_words(image: np.ndarray, words: Sequence[Word]) -> np.ndarray:
    """A picture too small for its captions, such as a cropped word, gains a margin for them."""
    if words and image.shape[0] < 100:
        needed = (max(len(word.text) for word in words) + 1) * _SMALLEST_LETTERS
        image = np.pad(image, [(0, 28), (0, max(0, needed - image.shape[1])), (0, 0)])
    return _draw(image, [(word.polygon, word.text, number) for number, word in enumerate(words)])


def draw_tracks(frames: Iterable[Frame], tracks: Sequence[Track]) -> Iterator[Frame]:
    boxes = boxes_by_frame(tracks)
    for frame in frames:
        in_view = next((found for index, found in boxes if index == frame.index), [])
        marks = [(box.polygon, f"{track.id}: {track.text}", track.id) for track, box in in_view]
        yield replace(frame, image=_draw(frame.image, marks))
