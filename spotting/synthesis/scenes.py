"""Synthetic scenes: blocks of text on a background, with every kind of label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from spotting.formats.labels import Label
from spotting.geometry.ribbons import OUTLINE_POINTS, as_ribbon, bounds, rectangle, resample
from spotting.geometry.scales import resize
from spotting.synthesis.backgrounds import tiling
from spotting.synthesis.camera import degrade
from spotting.synthesis.effects import disturb, draw_lookalike, draw_trim, paint, weather
from spotting.synthesis.fonts import SIZE
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.texts import pick

_BORDER = SIZE // 3
_TILED_SHARE = 0.12


@dataclass(frozen=True)
class Scene:
    image: np.ndarray  # BGR
    labels: list[Label]
    pixel_mask: np.ndarray | None = None  # bytes: how much of each pixel is a letter's stroke

    @cached_property
    def outlines(self) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the labels that have an area, and their (N, OUTLINE_POINTS, 2) ribbons."""
        found = {i: as_ribbon(label.polygon) for i, label in enumerate(self.labels)}
        kept = {i: resample(r[None], OUTLINE_POINTS) for i, r in found.items() if r is not None}
        none = np.zeros((0, OUTLINE_POINTS, 2), np.float32)
        return np.array(list(kept), int), np.concatenate([none, *kept.values()])


@dataclass(frozen=True)
class _Placement:
    """Takes a block's points into the scene: bent about its middle, then moved and turned."""

    middle: np.ndarray
    radius: float
    matrix: np.ndarray
    position: np.ndarray

    def forward(self, points: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(points - self.middle, -1, 0)
        spoke, angle = self.radius - y, x / self.radius
        bent = np.stack([spoke * np.sin(angle), self.radius - spoke * np.cos(angle)], -1)
        return (bent @ self.matrix.T + self.position).astype(np.float32)

    def backward(self, points: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self.matrix)
        bent = cv2.transform(points, np.column_stack([inverse, -inverse @ self.position]))
        x, y = bent[..., 0].astype(float), self.radius - bent[..., 1].astype(float)
        side = np.sign(self.radius)
        flat = [
            self.radius * np.arctan2(side * x, side * y),
            self.radius - side * np.sqrt(x * x + y * y),
        ]
        return cv2.merge(
            [(f + m).astype(np.float32) for f, m in zip(flat, self.middle, strict=True)]
        )


def synthetic_scene(
    typesetter: Typesetter, backgrounds: Sequence[np.ndarray], size: int, rng: np.random.Generator
) -> Scene:
    tiled = rng.random() < _TILED_SHARE
    ground = tiling(size, rng) if tiled else resize(pick(backgrounds, rng), size, size)
    canvas = ground.astype(np.float32)
    if rng.random() < 0.15:  # paper, a box or a painted wall
        canvas = canvas * np.float32(rng.uniform(0, 0.1)) + _colour(rng.uniform(0, 290), rng)
    pixel_mask = np.zeros((size, size), np.uint8)
    taken = np.zeros((size, size), bool)
    labels = []
    words: list[tuple[Label, np.ndarray]]
    for block in range(rng.integers(2, 7)):
        if block and rng.random() < 0.2:
            ink, words = np.pad(draw_lookalike(SIZE, int(rng.integers(60, 300)), rng), _BORDER), []
        else:
            ink, words = set_block(typesetter, not block and rng.random() < 0.3, rng)
        ink = weather(ink, rng) if rng.random() < 0.4 else ink
        placement = _place(ink.shape, size, rng)
        outline = resample(rectangle(0, 0, *ink.shape[::-1])[None], OUTLINE_POINTS)[0]
        left, top, right, bottom = bounds(placement.forward(outline)).clip(0, size).astype(int)
        if right <= left or bottom <= top:
            continue
        window = np.s_[top:bottom, left:right]
        pixels = np.moveaxis(np.mgrid[window][::-1], 0, 2).astype(np.float32) + 0.5
        trim = draw_trim(ink, rng)
        layers = np.dstack([np.full_like(ink, 255), 0 * ink if trim is None else trim, ink])
        smooth = cv2.GaussianBlur(layers, (0, 0), 0.4 / np.linalg.det(placement.matrix) ** 0.5)
        source = placement.backward(np.ascontiguousarray(pixels)) - 0.5
        panel, trim, ink = cv2.split(
            cv2.remap(smooth, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
        )
        if not panel.any() or taken[window][panel > 0].any():
            continue
        taken[window] |= panel > 0
        pixel_mask[window] += ink.astype(np.uint8) * bool(words)
        _paint_block(canvas[window], panel, trim, ink, rng)
        labels += [
            replace(
                word, polygon=placement.forward(word.polygon), char_boxes=placement.forward(boxes)
            )
            for word, boxes in words
        ]
    disturb(canvas, rng)
    return Scene(degrade(canvas.clip(0, 255).astype(np.uint8), 0.9, rng), labels, pixel_mask)


def set_block(
    typesetter: Typesetter, paragraph: bool, rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple[Label, np.ndarray]]]:
    """A sign's few words, or a paragraph: the ink, and each word's label and character boxes."""
    if paragraph:
        line_lengths = rng.integers(3, 6, rng.integers(3, 8))
    else:
        line_lengths = rng.choice([1, 1, 2, 2, 3, 4], rng.choice([1, 1, 2, 3]))
    words, gap = typesetter.draw(int(line_lengths.sum()), rng)
    leading = SIZE * rng.uniform(0.95, 1.5)
    starts, remaining = [], iter(words)
    for line, count in enumerate(line_lengths):
        pen = rng.uniform(0, SIZE)
        for word in (next(remaining) for _ in range(count)):
            starts.append((pen, line * leading - word.baseline))
            pen += word.ink.shape[1] + gap
    origins = (starts - np.min(starts, 0)).astype(int) + _BORDER
    ends = origins + [word.ink.shape[::-1] for word in words]
    ink = np.zeros(ends.max(0)[::-1] + _BORDER, np.uint8)
    labelled = []
    for word, (left, top), (right, bottom) in zip(words, origins, ends, strict=True):
        ink[top:bottom, left:right] |= word.ink
        slack = SIZE // 10  # people draw outlines a little clear of the ink
        outline = rectangle(left - slack, top - slack, right + slack, bottom + slack)
        label = Label(resample(outline[None], OUTLINE_POINTS)[0], word.text)
        labelled.append((label, word.char_boxes + np.array([left, top])))
    return ink, labelled


def _place(shape: tuple[int, ...], size: int, rng: np.random.Generator) -> _Placement:
    height, width = shape
    zoom: float = np.exp(rng.uniform(np.log(0.26), np.log(1.3 if rng.random() < 0.85 else 4)))
    zoom = max(0.26, min(zoom, 1.2 * size / width))
    bends = rng.random() < 0.3 and height < 5 * SIZE
    sweep = rng.uniform(0.4, 2.6) if bends else 0.01  # radians
    radius = max(width / sweep, 1.2 * height) * rng.choice([-1, 1])
    angle = rng.normal(0, 0.1) if rng.random() < 0.85 else rng.uniform(-1.2, 1.2)
    if rng.random() < 0.12:
        angle += np.pi / 2 * rng.integers(1, 4)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    perspective = np.array([[rng.uniform(0.65, 1.1), 0], [rng.normal(0, 0.1), 1]])
    position = rng.uniform(0.15, 0.85, 2) * size
    return _Placement(np.array([width, height]) / 2, radius, zoom * turn @ perspective, position)


def _paint_block(
    canvas: np.ndarray,
    panel: np.ndarray,
    trim: np.ndarray,
    ink: np.ndarray,
    rng: np.random.Generator,
) -> None:
    if rng.random() < 0.5 or canvas[panel > 0].mean(1).std() > 30:
        board = _colour(rng.uniform(0, 255), rng)
        paint(canvas, (panel * rng.uniform(0.7, 1)).astype(np.uint8), board)
    ground = canvas[panel > 0].mean()
    letters = ground + rng.uniform(70, 190) * (1 if ground < rng.uniform(100, 155) else -1)
    paint(canvas, trim, _colour(1.5 * ground - 0.5 * letters, rng))
    paint(canvas, ink, _colour(letters, rng))


def _colour(brightness: float, rng: np.random.Generator) -> np.ndarray:
    return (brightness + rng.normal(0, 30, 3)).clip(0, 255).astype(np.float32)
