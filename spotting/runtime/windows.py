"""The parts of a picture that a detector looks at: each tile of each scaled copy."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.scales import ScalePlan, resize
from spotting.runtime.outlines import find_outlines
from spotting.runtime.reader import Detections
from spotting.runtime.spec import SIZE_MULTIPLE, Engine

_MARGIN = 16  # around the smallest scale, so that a word that fills the picture has edges


@dataclass(frozen=True)
class Window:
    pixels: np.ndarray
    corner: np.ndarray  # its top left, in the copy
    core: np.ndarray  # the box of the copy in which it answers
    to_picture: np.ndarray  # x and y factors
    first: bool  # whether its copy is the largest
    last: bool

    def detect(self, engine: Engine, least_score: float) -> tuple[Detections, np.ndarray]:
        """What it holds, and the indices of those words that it answers for."""
        plan = engine.spec.scales
        margin = _MARGIN if self.last and plan.largest_word else 0
        origin = self.corner - margin
        core = self.core - np.tile(origin, 2)
        least_size = 0 if self.first else plan.smallest_word
        found = find_outlines(engine, _padded(self.pixels, margin), least_score, least_size, core)
        boxes = ribbons.bounds(found.polygons)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        wanted = ((centres >= core[:2]) & (centres <= core[2:])).all(1)
        wanted &= plan.in_range(found.polygons, self.first, self.last)
        wanted &= np.minimum(*ribbons.measure(found.polygons)) >= 2
        wanted &= found.scores >= least_score
        return Detections(found, origin, self.to_picture), np.flatnonzero(wanted)


def windows(image: np.ndarray, plan: ScalePlan, small_print: bool) -> Iterator[Window]:
    """The last has the whole picture."""
    zooms = plan.zooms(image.shape[0], image.shape[1], small_print)
    scaled = image
    for zoom in zooms:
        height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
        scaled = resize(scaled, height, width)
        to_picture = np.array([image.shape[1] / width, image.shape[0] / height], np.float32)
        for (left, top, right, bottom), core in plan.tiles(height, width):
            pixels, corner = scaled[top:bottom, left:right], np.array([left, top], np.float32)
            yield Window(pixels, corner, core, to_picture, zoom == zooms[0], zoom == zooms[-1])


def _padded(window: np.ndarray, margin: int) -> np.ndarray:
    below, right = (margin + (-side - 2 * margin) % SIZE_MULTIPLE for side in window.shape[:2])
    height, width = window.shape[:2]
    padded = np.zeros((margin + height + below, margin + width + right, 4), np.uint8)
    cv2.cvtColor(window, cv2.COLOR_BGR2BGRA, padded[margin:, margin:][:height, :width])
    return padded
