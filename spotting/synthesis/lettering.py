"""Setting a word in a font."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotting.errors import SpottingError
from spotting.synthesis.fonts import SIZE, Font, FontLibrary, Glyph
from spotting.synthesis.texts import TextSampler

_FONTS_FOR_A_TEXT = 40
_TEXTS_BEFORE_GIVING_UP = 200


@dataclass(frozen=True)
class Lettering:
    text: str
    ink: np.ndarray  # (height, width) bytes, cropped to the ink
    char_boxes: np.ndarray  # (len(text), 4, 2)
    baseline: int


def _restyled(glyph: Glyph, zoom: float, lift: float) -> Glyph:
    size = [max(1, round(side * zoom)) for side in glyph.ink.shape[::-1]]
    left, top = round(glyph.left * zoom), round(glyph.top * zoom - lift)
    return Glyph(cv2.resize(glyph.ink, size), left, top, glyph.advance * zoom)


def set_word(
    font: Font, text: str, spacing: float = 0, styles: np.ndarray | None = None
) -> Lettering:
    """`styles` has a zoom and a lift off the baseline for each character."""
    glyphs = [font.glyph(character) for character in text]
    if styles is not None:
        glyphs = [_restyled(g, *style) for g, style in zip(glyphs, styles.tolist(), strict=True)]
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


def _draw_styles(text: str, rng: np.random.Generator) -> np.ndarray | None:
    """Sometimes a large initial, or letters that dance."""
    kind = rng.random()
    if kind > 0.1 or not text.isalpha():
        return None
    styles = np.tile([1.0, 0.0], (len(text), 1))
    if kind < 0.06 and text[0].isupper():
        styles[0, 0] = rng.uniform(1.15, 1.6)
        return styles
    return styles + rng.normal(0, [0.05, 0.045 * SIZE], styles.shape)


@dataclass(frozen=True)
class Typesetter:
    fonts: FontLibrary
    texts: TextSampler

    def draw(self, count: int, rng: np.random.Generator) -> tuple[list[Lettering], float]:
        """Words in one font, and the gap that belongs between them."""
        spacing = SIZE * (rng.uniform(0.05, 0.4) if rng.random() < 0.12 else rng.normal(0, 0.025))
        # The text is kept while fonts are tried, or scripts that few fonts have would be rare.
        for _ in range(_TEXTS_BEFORE_GIVING_UP):
            drawn = self.texts.draw_several(count, rng)
            for _ in range(_FONTS_FOR_A_TEXT):
                font = self.fonts.draw(rng)
                texts = [text.upper() for text in drawn] if font.capitals_only else drawn
                if all(font.can_write(t) and self.texts.alphabet.covers(t) for t in texts):
                    words = [set_word(font, t, spacing, _draw_styles(t, rng)) for t in texts]
                    return words, SIZE * (0.21 + 0.39 * rng.random() ** 1.5) + 2 * max(spacing, 0)
        raise SpottingError(f"No font can write words such as {drawn[0]!r}. Add fonts that can.")
