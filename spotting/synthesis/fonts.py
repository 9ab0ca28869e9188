"""Fonts that are fit to learn from, with their glyphs cached."""

import logging
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont, TTLibError
from PIL import ImageFont

from spotting.errors import SpottingError

SIZE = 44  # pixels to the em
_OPEN_LICENCE = re.compile(r"open font licen|\bOFL\b|apache|ubuntu font", re.IGNORECASE)
_LICENCE_NAME_IDS = (0, 13, 14)


@dataclass(frozen=True, slots=True)
class Glyph:
    ink: np.ndarray  # (height, width) bytes
    left: int  # from the pen
    top: int  # from the baseline, negative above it
    advance: float


class Font:
    def __init__(self, face: ImageFont.FreeTypeFont, characters: frozenset[str]) -> None:
        self._face = face
        self._characters = characters
        self._glyphs: dict[str, Glyph] = {}
        self.plainness = 1.0  # how like the built-in font it is
        self.weight = float(self.glyph("E").ink.sum() / max(self.glyph("E").ink.size, 1)) / 255
        self.capitals_only = self.likeness("aenr", self, "AENR") > 0.75

    def glyph(self, character: str) -> Glyph:
        if character not in self._glyphs:
            mask, (left, top) = self._face.getmask2(character, "L", anchor="ls")
            ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
            x, y, width, height = cv2.boundingRect(ink) if ink.size else (0, 0, 0, 0)
            ink = ink[y : y + height, x : x + width]
            self._glyphs[character] = Glyph(ink, left + x, top + y, self._face.getlength(character))
        return self._glyphs[character]

    def can_write(self, text: str) -> bool:
        return all(c in self._characters and self.glyph(c).ink.size for c in text)

    def likeness(self, letters: str, other: "Font", other_letters: str) -> float:
        """The mean correlation between the shapes of two rows of letters."""
        pairs = zip(letters, other_letters, strict=True)
        return float(np.mean([self._shape(a) @ other._shape(b) for a, b in pairs]))

    def _shape(self, character: str) -> np.ndarray:
        ink = self.glyph(character).ink
        if not ink.size:
            return np.zeros(100)
        shape = cv2.resize(ink, (10, 10), interpolation=cv2.INTER_AREA).ravel().astype(float)
        shape -= shape.mean()
        return shape / (np.linalg.norm(shape) + 1e-6)


@cache
def builtin_font() -> Font:
    """Pillow's own font, which every installation has."""
    face = ImageFont.load_default(SIZE)
    assert isinstance(face, ImageFont.FreeTypeFont)
    return Font(face, frozenset(map(chr, range(33, 127))))


def load_font(path: Path) -> Font | None:
    """None for a font that is broken, not openly licensed, or draws symbols for Latin letters."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    try:
        with TTFont(path, lazy=True) as tables:
            licence = " ".join(tables["name"].getDebugName(i) or "" for i in _LICENCE_NAME_IDS)
            characters = frozenset(map(chr, tables.getBestCmap() or ()))
        font = Font(
            ImageFont.truetype(path, SIZE, layout_engine=ImageFont.Layout.BASIC), characters
        )
        probe = "ACEHKNOSTX2358"
        font.plainness = font.likeness(probe, builtin_font(), probe)
        legible = font.can_write(probe) and font.plainness > 0.12
    except (OSError, KeyError, TTLibError):
        return None
    return font if legible and _OPEN_LICENCE.search(licence) else None


class FontLibrary:
    """The fonts under a folder, each opened when first drawn; with no folder, the built-in one."""

    def __init__(self, folder: Path | None = None) -> None:
        paths = sorted(folder.rglob("*.[oOtT][tT][fF]")) if folder else []
        if folder and not paths:
            raise SpottingError(f"No .ttf or .otf fonts under {folder}. See datasets/README.md.")
        # None is the built-in font, which can't be pickled for a loading process once it is open.
        self._entries: list[Path | Font | None] = [*paths, None]

    def draw(self, rng: np.random.Generator) -> Font:
        while True:
            index = rng.integers(len(self._entries))
            entry = self._entries[index] or builtin_font()
            font = load_font(entry) if isinstance(entry, Path) else entry
            if not font:
                del self._entries[index]
                continue
            self._entries[index] = font
            # Signs are set in plain, heavy fonts far more often than font collections suggest.
            if rng.random() < max(font.plainness / 0.75, 0.6) ** 2 * min(
                0.3 + 1.5 * font.weight, 1
            ):
                return font
