"""Real photos under a simulated camera. The difficulty is frozen: changing it voids the scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from spotting.formats.labels import DONT_CARE, Label
from spotting.geometry.overlap import shapes
from spotting.synthesis.scenes import Scene
from spotting.tracking.motion import transform

SIZE = (1280, 720)
FRAMES = 40
_DRIFT, _SHAKE, _JOLT = 2.0, 1.5, 100.0  # pixels a frame
_JOLT_CHANCE = 0.012  # in each frame
_SHUTTER, _LONGEST_BLUR = 0.4, 20
_NOISE = 2
_READABLE, _GONE = 0.9, 0.1  # shares of a word that can be seen; between them it is don't-care
Picture = tuple[np.ndarray, list[Label]]


@dataclass(frozen=True)
class _Occluder:
    outline: np.ndarray  # at frame 0
    velocity: np.ndarray
    texture: np.ndarray

    def paint(self, image: np.ndarray, frame: int) -> shapely.Polygon:
        outline = self.outline + frame * self.velocity
        mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [outline.astype(np.int32)], 1)
        shift = np.column_stack([np.eye(2), frame * self.velocity])
        cv2.copyTo(cv2.warpAffine(self.texture, shift, SIZE, None, 0, cv2.BORDER_WRAP), mask, image)
        return shapely.Polygon(outline)


def _camera_path(frames: int, rng: np.random.Generator) -> list[np.ndarray]:
    centre = np.array(SIZE) / 2
    drift, position = rng.normal(0, _DRIFT, 2), np.zeros(2)
    zooms = np.geomspace(rng.uniform(0.95, 1.3), rng.uniform(0.95, 1.3), frames)
    angles = rng.normal(0, 0.15, frames).cumsum()
    cameras = []
    for zoom, angle in zip(zooms, angles, strict=True):
        drift = 0.95 * drift + rng.normal(0, 0.3 * _DRIFT, 2) - 0.002 * position
        position = position + drift + rng.normal(0, _SHAKE, 2)
        if rng.random() < _JOLT_CHANCE:
            direction = rng.normal(0, 1, 2) - position / 100
            position += _JOLT * direction / np.linalg.norm(direction)
        camera = cv2.getRotationMatrix2D(centre.tolist(), angle, zoom)
        cameras.append(camera + np.column_stack([np.zeros((2, 2)), position]))
    return cameras


def _occluder(target: np.ndarray, frames: int, rng: np.random.Generator) -> _Occluder:
    """Something like a passer-by, who crosses `target` part-way through the shot."""
    velocity = np.array([rng.uniform(10, 30) * rng.choice([-1, 1]), rng.normal(0, 2)])
    axes = (int(rng.uniform(30, 130)), int(rng.uniform(150, 400)))
    outline = cv2.ellipse2Poly((0, 0), axes, int(rng.normal(0, 8)), 0, 360, 15)
    cloth = rng.uniform(30, 200) + rng.normal(0, 20, 3) + rng.normal(0, 18, (24, 32, 1))
    texture = cv2.resize(cloth.clip(0, 255).astype(np.uint8), SIZE, interpolation=cv2.INTER_CUBIC)
    start = target - velocity * frames * rng.uniform(0.3, 0.7)
    return _Occluder(np.array(outline) + start, velocity, texture)


def blur(image: np.ndarray, movement: np.ndarray) -> np.ndarray:
    streak = movement * min(_SHUTTER, _LONGEST_BLUR / (np.linalg.norm(movement) + 1e-6))
    reach = int(np.abs(streak).max() / 2 + 0.5)
    if not reach:
        return image
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    x, y = np.rint(reach + np.linspace(-0.5, 0.5, 64)[:, None] * streak).astype(int).T
    np.add.at(kernel, (y, x), 1 / 64)
    return cv2.filter2D(image, -1, kernel)


def visible_labels(labels: Sequence[Label], hidden: shapely.Geometry) -> list[Label]:
    outlines = shapes([label.polygon for label in labels])
    seen = shapely.intersection(outlines, shapely.box(0, 0, *SIZE).difference(hidden))
    shares = shapely.area(seen) / shapely.area(outlines).clip(1e-6)
    return [
        label if share >= _READABLE else replace(label, text=DONT_CARE)
        for label, share in zip(labels, shares, strict=True)
        if share > _GONE
    ]


def film(scenes: Sequence[Scene], rng: np.random.Generator) -> Iterator[Picture]:
    """A shot of each scene, with cuts between them. The scenes are SIZE, with quads for labels."""
    grain = rng.normal(0, _NOISE, (SIZE[1] + 64, SIZE[0], 1)).astype(np.int8).repeat(3, 2)
    for shot, scene in enumerate(scenes):
        frames = FRAMES // len(scenes)
        cameras = _camera_path(frames + 1, rng)
        words = [label.polygon.mean(0) for label in scene.labels if label.cared_for]
        target = transform(cameras[frames // 2], words[rng.integers(len(words))])
        occluder = _occluder(target, frames, rng) if rng.random() < 0.5 else None
        for frame, camera in enumerate(cameras[1:]):
            image = cv2.warpAffine(scene.image, camera, SIZE, borderMode=cv2.BORDER_REPLICATE)
            hidden = occluder.paint(image, frame) if occluder else shapely.Polygon()
            image = blur(image, transform(camera - cameras[frame], np.array(SIZE) / 2))
            noise = grain[rng.integers(64) :][: SIZE[1]]
            labels = [
                Label(transform(camera, label.polygon), label.text, None, 1000 * shot + number + 1)
                for number, label in enumerate(scene.labels)
            ]
            yield cv2.add(image, noise, dtype=cv2.CV_8U), visible_labels(labels, hidden)
