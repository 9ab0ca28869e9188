"""Setting a word in a font, and painting it."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotting.synthesis.fonts import SIZE, Font, FontLibrary
from spotting.synthesis.texts import TextSampler


@dataclass(frozen=True)
class Lettering:
    text: str
    ink: np.ndarray  # (height, width) bytes, cropped to the ink
    char_boxes: np.ndarray  # (len(text), 4, 2)
    baseline: int


def set_word(font: Font, text: str, spacing: float = 0) -> Lettering:
    glyphs = [font.glyph(character) for character in text]
    pens = np.cumsum([0, *(glyph.advance + spacing for glyph in glyphs[:-1])]).round().astype(int)
    starts = np.array([(pen + g.left, g.top) for pen, g in zip(pens, glyphs, strict=True)])
    origin = starts.min(0)
    boxes = np.hstack([starts - origin, starts - origin + [g.ink.shape[::-1] for g in glyphs]])
    ink = np.zeros((boxes[:, 3].max(), boxes[:, 2].max()), np.uint8)
    for glyph, (left, top, right, bottom) in zip(glyphs, boxes.tolist(), strict=True):
        place = ink[top:bottom, left:right]
        np.maximum(place, glyph.ink, out=place)
    quads = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].astype(np.float32)
    return Lettering(text, ink, quads, -int(origin[1]))


@dataclass(frozen=True)
class Typesetter:
    fonts: FontLibrary
    texts: TextSampler

    def draw(self, count: int, rng: np.random.Generator) -> tuple[list[Lettering], float]:
        """Words in one font, and the gap that belongs between them."""
        spacing = SIZE * (rng.uniform(0.05, 0.4) if rng.random() < 0.12 else rng.normal(0, 0.02))
        while True:
            font = self.fonts.draw(rng)
            texts = [self.texts.draw(rng) for _ in range(count)]
            if font.capitals_only:
                texts = [text.upper() for text in texts]
            if all(map(font.can_write, texts)):
                gap = SIZE * rng.uniform(0.28, 0.6) + 2 * max(spacing, 0)
                return [set_word(font, text, spacing) for text in texts], gap


def draw_trim(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """Sometimes an outline, a shadow or a glow, to be painted under the letters."""
    kind = rng.random()
    if kind < 0.12:
        size = 2 * int(rng.integers(1, 4)) + 1
        return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
    if kind < 0.22:
        return np.roll(ink, rng.integers(-3, 4, 2), (0, 1))
    if kind < 0.27:
        return cv2.blur(cv2.dilate(ink, np.ones((3, 3), np.uint8)), (7, 7))
    return None


def paint(canvas: np.ndarray, ink: np.ndarray, colour: float | np.ndarray) -> None:
    """Lays a colour on a float canvas, in place, as thickly as the bytes of `ink` say."""
    cover = ink * np.float32(1 / 255)
    canvas += (cover[..., None] if canvas.ndim == 3 else cover) * (colour - canvas)
