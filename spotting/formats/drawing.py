"""Results drawn on their pictures."""

import colorsys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from spotting.formats.video import Frame
from spotting.results import Track, Word

Mark = tuple[np.ndarray, str, int]  # a polygon, its caption, and a number that picks its colour


def _draw(image: np.ndarray, marks: Sequence[Mark]) -> np.ndarray:
    drawn = image.copy()
    size = max(13, max(image.shape[:2]) // 80)
    font = cv2.FontFace("sans")
    for polygon, caption, number in marks:
        colour = [255 * part for part in colorsys.hsv_to_rgb(number * 0.382 % 1, 0.7, 1)]
        cv2.polylines(
            drawn, [polygon.round().astype(np.int32)], True, colour, size // 8, cv2.LINE_AA
        )
        _, _, width, height = cv2.getTextSize((0, 0), caption, (0, 0), font, size)
        left = int(max(0, min(polygon[0, 0], image.shape[1] - width)))
        top = int(max(0, polygon[0, 1] - height - 2))
        cv2.rectangle(drawn, (left, top), (left + width, top + height), colour, cv2.FILLED)
        cv2.putText(drawn, caption, (left, top + height * 4 // 5), (0, 0, 0), font, size)
    return drawn


def draw_words(image: np.ndarray, words: Sequence[Word]) -> np.ndarray:
    return _draw(image, [(word.polygon, word.text, number) for number, word in enumerate(words)])


def draw_tracks(frames: Iterable[Frame], tracks: Sequence[Track]) -> Iterator[Frame]:
    marks = defaultdict(list)
    for track in tracks:
        for box in track.boxes:
            marks[box.frame].append((box.polygon, f"{track.id}: {track.text}", track.id))
    return (replace(frame, image=_draw(frame.image, marks[frame.index])) for frame in frames)
