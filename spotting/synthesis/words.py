"""Synthetic pictures of single words, for the strip encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry.ribbons import rectangle
from spotting.synthesis import effects
from spotting.synthesis.camera import degrade
from spotting.synthesis.lettering import Lettering, Typesetter
from spotting.synthesis.texts import pick

BACKGROUND_SIZE = 96  # is enough for a word
_SHORTEST_UPSIDE_DOWN = 4  # shorter words, such as NO and 96, may read both ways up


@dataclass(frozen=True)
class WordPicture:
    grey: np.ndarray  # the word and a little of what surrounds it
    ribbon: np.ndarray
    text: str  # empty where there is nothing to read
    char_boxes: np.ndarray | None = None  # (len(text), 4, 2)
    ink: np.ndarray | None = None  # of the whole picture, at the size that it was drawn


def synthetic_word(
    typesetter: Typesetter, backgrounds: Sequence[np.ndarray], rng: np.random.Generator
) -> WordPicture:
    (word,), gap = typesetter.draw(1, rng)
    return _photograph(word, int(gap), pick(backgrounds, rng), rng)


def synthetic_decoy(
    typesetter: Typesetter, backgrounds: Sequence[np.ndarray], rng: np.random.Generator
) -> WordPicture:
    """What a reader should refuse: a bare texture, a lookalike, or a word upside down."""
    (word,), gap = typesetter.draw(1, rng)
    kind, background = rng.random(), pick(backgrounds, rng)
    if kind < 0.25:
        grey = np.ascontiguousarray(background[: len(background) // 2, :, 1])
        return WordPicture(grey, rectangle(0, 0, *grey.shape[::-1]) * rng.uniform(0.3, 1, 2), "")
    if kind < 0.75 and len(word.text) >= _SHORTEST_UPSIDE_DOWN and word.text.isalpha():
        ink = word.ink[::-1, ::-1]
    else:
        ink = effects.draw_lookalike(30, int(rng.integers(40, 160)), rng)
    return _photograph(Lettering("", ink, np.zeros((0, 4, 2)), 0), int(gap), background, rng)


def _photograph(
    word: Lettering, gap: int, background: np.ndarray, rng: np.random.Generator
) -> WordPicture:
    height, width = word.ink.shape
    body = max(height, 22)  # a lone hyphen is still set on a line of normal height
    border = body * 2 // 3
    ink = effects.weather(_with_neighbours(word, border, gap, rng), rng)
    if rng.random() < 0.07:  # a frame, close around the word
        start, end = border + rng.integers(2, 12, 2) * [[-1], [1]] + [[0, 0], [width, height]]
        cv2.rectangle(ink, start.tolist(), end.tolist(), 255, int(rng.integers(1, 6)))
    canvas = _paint_sign(ink, background, rng)

    left, top, right, bottom = rng.uniform(-0.03, pick((0.1, 0.3), rng), 4) * body
    top, bottom = top + (body - height) / 2, bottom + (body - height) / 2
    ribbon = rectangle(-left, -top, width + right, height + bottom) + border
    if rng.random() < 0.35:
        ribbon[:, 0] += rng.normal(0, 0.14) * body * np.array([1, 1, -1, -1])

    letter_height = np.exp(rng.uniform(np.log(8.5), np.log(36)))
    squeeze = np.exp(rng.uniform(np.log(0.42), np.log(1.25)))
    if letter_height * squeeze < 6.5:
        squeeze = 6.5 / letter_height
    size = np.ceil(np.array(ink.shape[::-1]) * [squeeze, 1] * letter_height / body).astype(int)
    grey = cv2.resize(canvas, size.tolist(), interpolation=cv2.INTER_AREA)
    grey = degrade(grey, letter_height * min(squeeze, 1) * 0.064, rng)
    zoom = (size / ink.shape[::-1]).astype(np.float32)
    return WordPicture(grey, ribbon * zoom, word.text, (word.char_boxes + border) * zoom, ink)


def _with_neighbours(
    word: Lettering, border: int, gap: int, rng: np.random.Generator
) -> np.ndarray:
    """Only slivers of the words around show in a strip, so copies of this one will do."""
    height, width = word.ink.shape
    ink = cv2.copyMakeBorder(word.ink, border, border, border, border, cv2.BORDER_CONSTANT)
    leading = height + int(rng.integers(3, 16))
    slide = int(rng.integers(-width // 2, width // 2 + 1))
    crowded = ink.copy()
    for shift in ((slide, -leading), (-slide, leading), (-width - gap, 0), (width + gap, 0)):
        if rng.random() < 0.3:
            move = np.array([[1, 0, shift[0]], [0, 1, shift[1]]], np.float32)
            moved = cv2.warpAffine(ink, move, ink.shape[::-1], flags=cv2.INTER_NEAREST)
            crowded = cv2.bitwise_or(crowded, moved)
    return crowded


def _paint_sign(ink: np.ndarray, background: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    contrast = rng.uniform(35, 200)
    dark = rng.uniform(0, 255 - contrast)
    ground, letters = (dark, dark + contrast) if rng.random() < 0.55 else (dark + contrast, dark)
    size = ink.shape[::-1]
    top, left = (rng.integers(side // 2) for side in background.shape[:2])
    texture = cv2.resize(background[top:, left:, 1], size).astype(np.float32)
    mean, spread = (value.item() for value in cv2.meanStdDev(texture))
    canvas = (texture - mean) * (contrast * rng.uniform(0, 0.65) ** 2 / (spread + 8)) + ground
    if rng.random() < 0.25:  # the edge of the sign
        edge = int(rng.uniform(0.12, 0.26) * len(ink))
        (canvas if rng.random() < 0.5 else canvas[::-1])[:edge] += rng.normal(0, contrast / 2)
    trim = effects.draw_trim(ink, rng)
    if trim is not None:
        effects.paint(canvas, trim, ground + (ground - letters) * rng.uniform(-0.6, 1))
    effects.paint(canvas, ink, letters)
    effects.roughen(canvas, ink, contrast, rng)
    effects.disturb(canvas, rng)
    canvas *= cv2.resize(rng.uniform(rng.uniform(0.5, 1), 1.1, (2, 4)).astype(np.float32), size)
    if rng.random() < 0.16:  # a lit sign blooms before the sensor clips it
        glow = cv2.blur(canvas, (int(rng.integers(3, 7)),) * 2)
        brightest = rng.uniform(255, 560 if letters > ground else 380)
        canvas[:] = (glow - glow.min()) * (brightest / (np.ptp(glow) + 1))
    return canvas.clip(0, 255).astype(np.uint8)
