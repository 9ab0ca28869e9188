"""What synthetic text is drawn on."""

from pathlib import Path

import cv2
import numpy as np

from spotting.errors import InputError, SpottingError
from spotting.formats.files import warn
from spotting.formats.images import read_image
from spotting.formats.labels import Label, Report
from spotting.formats.own_data import photos_under
from spotting.geometry.ribbons import bounds
from spotting.geometry.scales import zoomed
from spotting.synthesis.effects import paint
from spotting.synthesis.texts import pick

_SIDES = 0.2, 0.6  # of a patch, as shares of its photo's shorter side
_CACHE_BYTES = 256 * 2**20


class Backgrounds:
    """Random squares of the photos under a folder, which should have no text of their own."""

    def __init__(self, folder: Path, size: int, report: Report = warn) -> None:
        self.paths = photos_under(folder) if folder.exists() else []
        if not self.paths:
            raise SpottingError(f"There are no background pictures in {folder}.")
        self._folder, self._size, self._report = folder, size, report
        self._cache: dict[Path, np.ndarray] = {}
        self._cache_room = _CACHE_BYTES

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        while self.paths:
            path = pick(self.paths, rng)
            try:
                return text_free_patch(self._photo(path), [], self._size, rng)
            except InputError as error:
                self.paths.remove(path)
                self._report(InputError(f"A background is left out. {error}"))
        raise SpottingError(f"None of the background pictures in {self._folder} can be read.")

    def _photo(self, path: Path) -> np.ndarray:
        if path in self._cache:
            return self._cache[path]
        photo = read_image(path)
        photo = zoomed(photo, min(1, self._size / np.mean(_SIDES) / min(photo.shape[:2])))
        if photo.nbytes <= self._cache_room:
            self._cache[path] = photo
            self._cache_room -= photo.nbytes
        return photo


def text_free_patch(
    photo: np.ndarray, labels: list[Label], size: int, rng: np.random.Generator
) -> np.ndarray:
    """A square of the photo that no label touches, or plain grey if none turns up."""
    boxes = np.array([bounds(label.polygon) for label in labels]).reshape(-1, 4)
    height, width = photo.shape[:2]
    for _ in range(30):
        side = max(1, int(min(height, width) * rng.uniform(*_SIDES)))
        start = rng.integers([width - side + 1, height - side + 1])
        if not ((boxes[:, :2] < start + side) & (boxes[:, 2:] > start)).all(1).any():
            patch = photo[start[1] : start[1] + side, start[0] : start[0] + side]
            return cv2.resize(patch, (size, size), interpolation=cv2.INTER_AREA)
    return np.full((size, size, 3), 128, np.uint8)


def texture(size: int, rng: np.random.Generator) -> np.ndarray:
    """Blotches of colour at a few scales, some with hard edges: a background without a photo."""
    canvas = np.full((size, size, 3), rng.uniform(30, 225) + rng.normal(0, 25, 3), np.float32)
    for cells in rng.integers(2, [5, 16, 64]):
        grid = rng.normal(0, 1, (cells, cells, 1)) + rng.normal(0, 0.4, (cells, cells, 3))
        blotches = cv2.resize(grid.astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
        canvas += rng.uniform(0, 25) * (blotches.round() if rng.random() < 0.4 else blotches)
    return canvas.clip(0, 255).astype(np.uint8)


def tiling(size: int, rng: np.random.Generator) -> np.ndarray:
    """One mark over and over, as on a grille, a fence or a wall: regular, and yet not text."""
    height, width = np.exp(rng.uniform(np.log(5), np.log(56), 2)).astype(int)
    mark = np.zeros((height, width), np.uint8)
    half = (rng.uniform(0.1, 0.45, 2) * (width, height)).astype(int)
    centre = np.array([width, height]) // 2
    if rng.random() < 0.4:
        cv2.ellipse(mark, tuple(centre.tolist()), tuple(half.tolist()), 0, 0, 360, (255,), -1)
    else:
        half[1] = height if rng.random() < 0.2 else half[1]  # bars
        cv2.rectangle(mark, (centre - half).tolist(), (centre + half).tolist(), (255,), -1)
    rows = np.vstack([mark, np.roll(mark, width // 2 * rng.integers(2), 1)])
    slant = np.eye(2, 3) + rng.normal(0, rng.choice([0.01, 0.15]), (2, 3))
    marks = cv2.warpAffine(rows, slant, (size, size), borderMode=cv2.BORDER_WRAP)
    top, bottom = np.sort(rng.integers(-size // 2, 3 * size // 2, 2)).clip(0)
    marks[:top] = marks[max(bottom, top + height) :] = 0
    canvas = texture(size, rng).astype(np.float32)
    canvas += (rng.uniform(0, 1) * (canvas.mean((0, 1)) - canvas)).astype(np.float32)
    paint(canvas, marks, rng.uniform(0, 255, 3).astype(np.float32))
    return canvas.clip(0, 255).astype(np.uint8)
