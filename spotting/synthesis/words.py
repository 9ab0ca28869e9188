"""Synthetic pictures of single words, for the strip encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry.ribbons import rectangle
from spotting.synthesis.camera import degrade
from spotting.synthesis.lettering import Lettering, Typesetter, draw_trim, paint
from spotting.synthesis.texts import pick


@dataclass(frozen=True)
class WordPicture:
    grey: np.ndarray  # the word and a little of what surrounds it
    ribbon: np.ndarray
    text: str
    char_boxes: np.ndarray | None = None  # (len(text), 4, 2)


def synthetic_word(
    typesetter: Typesetter, backgrounds: Sequence[np.ndarray], rng: np.random.Generator
) -> WordPicture:
    (word,), gap = typesetter.draw(1, rng)
    height, width = word.ink.shape
    body = max(height, 22)  # a lone hyphen is still set on a line of normal height
    border = body * 2 // 3
    ink = _with_neighbours(word, border, int(gap), rng)
    canvas = _paint_sign(ink, pick(backgrounds, rng), rng)

    left, top, right, bottom = rng.uniform(-0.02, rng.choice([0.1, 0.3]), 4) * body
    top, bottom = top + (body - height) / 2, bottom + (body - height) / 2
    ribbon = rectangle(-left, -top, width + right, height + bottom) + border
    if rng.random() < 0.3:
        ribbon[:, 0] += rng.normal(0, 0.12) * body * np.array([1, 1, -1, -1])

    letter_height = np.exp(rng.uniform(np.log(9), np.log(36)))
    squeeze = np.exp(rng.uniform(np.log(0.5), np.log(1.15)))
    if letter_height * squeeze < 7:
        squeeze = 7 / letter_height
    size = np.ceil(np.array(ink.shape[::-1]) * [squeeze, 1] * letter_height / body).astype(int)
    grey = cv2.resize(canvas, size.tolist(), interpolation=cv2.INTER_AREA)
    grey = degrade(grey, letter_height * min(squeeze, 1) * 0.065, rng)
    zoom = (size / ink.shape[::-1]).astype(np.float32)
    return WordPicture(grey, ribbon * zoom, word.text, (word.char_boxes + border) * zoom)


def _with_neighbours(
    word: Lettering, border: int, gap: int, rng: np.random.Generator
) -> np.ndarray:
    """Only slivers of the words around show in a strip, so copies of this one will do."""
    height, width = word.ink.shape
    ink = np.pad(word.ink, border)
    leading = height + int(rng.integers(3, 16))
    slide = int(rng.integers(-width // 2, width // 2 + 1))
    crowded = ink.copy()
    for shift in ((slide, -leading), (-slide, leading), (-width - gap, 0), (width + gap, 0)):
        if rng.random() < 0.3:
            move = np.array([[1, 0, shift[0]], [0, 1, shift[1]]], np.float32)
            crowded |= cv2.warpAffine(ink, move, ink.shape[::-1], flags=cv2.INTER_NEAREST)
    if rng.random() < 0.15:
        crowded = cv2.dilate(crowded, np.ones((2, 2), np.uint8))
    return crowded


def _paint_sign(ink: np.ndarray, background: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    contrast = rng.uniform(35, 200)
    dark = rng.uniform(0, 255 - contrast)
    ground, letters = (dark, dark + contrast) if rng.random() < 0.55 else (dark + contrast, dark)
    size = ink.shape[::-1]
    top, left = (rng.integers(side // 2) for side in background.shape[:2])
    texture = cv2.resize(background[top:, left:, 1], size).astype(np.float32)
    texture = (texture - texture.mean()) / (texture.std() + 8)
    canvas = texture * np.float32(contrast * rng.uniform(0, 0.6) ** 2) + np.float32(ground)
    if rng.random() < 0.25:  # the edge of the sign
        edge = int(rng.uniform(0.12, 0.26) * len(ink))
        (canvas if rng.random() < 0.5 else canvas[::-1])[:edge] += rng.normal(0, contrast / 2)
    trim = draw_trim(ink, rng)
    if trim is not None:
        paint(canvas, trim, ground + (ground - letters) * rng.uniform(-0.5, 1))
    paint(canvas, ink, letters)
    canvas *= cv2.resize(rng.uniform(rng.uniform(0.5, 1), 1.1, (2, 4)).astype(np.float32), size)
    return canvas.clip(0, 255).astype(np.uint8)
