"""From a picture to its words. Both engines, and so every interface, go through here."""

from collections.abc import Iterator

import cv2
import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.scales import resize
from spotting.runtime.crops import read_as_one_word
from spotting.runtime.long_words import join_pieces
from spotting.runtime.outlines import find_outlines
from spotting.runtime.reader import Detections, Reader
from spotting.runtime.spec import SIZE_MULTIPLE, Engine
from spotting.runtime.upside_down import follow_neighbours
from spotting.runtime.words import Candidate, choose_words
from spotting.tracking.spots import Spots

_MARGIN = 16  # around the smallest scale, so that a word that fills the picture has edges


def spot(image: np.ndarray, engine: Engine, photo: bool = True) -> Spots:
    """`image` is (H, W, 3) BGR bytes.

    A `photo` is searched for small print too. A frame of video keeps its weak words instead.
    """
    weak_score = 0 if photo else engine.spec.tracker.weak_score
    least = min(weak_score or 1, engine.spec.min_score)
    candidates = find_candidates(image, engine, least, photo)
    return choose_words(candidates, engine.spec, image.shape[1::-1], weak_score)


def find_candidates(
    image: np.ndarray,
    engine: Engine,
    least_strength: float = 0,
    photo: bool = True,
) -> list[Candidate]:
    """Every detection that could reach `least_strength`, read. A word may come at two scales."""
    spec, reader = engine.spec, Reader(image, engine, lasting=not photo)
    candidates = []
    # Even a perfect reading can't lift a weaker detection to `least_strength`.
    least_score = (
        least_strength ** (1 / (1 - spec.reading_weight)) if spec.reading_weight < 1 else 0
    )
    for found, wanted in _detect(image, engine, photo, least_score):
        wanted &= found.outlines.scores >= least_score
        if wanted.any():
            candidates += reader.read(found, np.flatnonzero(wanted))
    candidates = follow_neighbours(candidates)

    def read_quad(quad: np.ndarray, refined: bool = False) -> Candidate:
        outline = found.in_window(quad)  # the last window has the whole picture
        return reader.read(found, found.outlines.add_undetected(outline), refined)[0]

    if spec.reads_strips and spec.scales.largest_word:
        candidates = join_pieces(image, candidates, read_quad)
    if photo and spec.reads_strips:
        candidates = read_as_one_word(candidates, image.shape[1::-1], read_quad, spec)
    return candidates


def _detect(
    image: np.ndarray, engine: Engine, photo: bool, least_score: float
) -> Iterator[tuple[Detections, np.ndarray]]:
    """What each window at each scale finds, and which of those words it answers for."""
    plan = engine.spec.scales
    zooms = plan.zooms(image.shape[0], image.shape[1], small_print=photo)
    scaled = image
    for zoom in zooms:
        height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
        scaled = resize(scaled, height, width)
        to_picture = np.array([image.shape[1] / width, image.shape[0] / height], np.float32)
        margin = _MARGIN if zoom == zooms[-1] and plan.largest_word else 0
        least_size = 0 if zoom == zooms[0] else plan.smallest_word
        for (left, top, right, bottom), core in plan.tiles(height, width):
            window = _padded(scaled[top:bottom, left:right], margin)
            outlines = find_outlines(engine, window, least_score, least_size)
            origin = np.array([left, top], np.float32) - margin
            boxes = ribbons.bounds(outlines.polygons + origin)
            centres = (boxes[:, :2] + boxes[:, 2:]) / 2
            wanted = ((centres >= core[:2]) & (centres <= core[2:])).all(1)
            wanted &= plan.in_range(outlines.polygons, zoom == zooms[0], zoom == zooms[-1])
            wanted &= np.minimum(*ribbons.measure(outlines.polygons)) >= 2
            yield Detections(outlines, origin, to_picture), wanted


def _padded(window: np.ndarray, margin: int) -> np.ndarray:
    below, right = (margin + (-side - 2 * margin) % SIZE_MULTIPLE for side in window.shape[:2])
    height, width = window.shape[:2]
    padded = np.zeros((margin + height + below, margin + width + right, 4), np.uint8)
    cv2.cvtColor(window, cv2.COLOR_BGR2BGRA, padded[margin:, margin:][:height, :width])
    return padded
