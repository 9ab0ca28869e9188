"""Fonts that are fit to learn from, with their glyphs cached."""

import logging
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import ImageFont

from spotting.errors import InputError, SpottingError
from spotting.formats.files import warn
from spotting.formats.label_sets import walk
from spotting.formats.labels import Report

SIZE = 44  # pixels to the em
_OPEN_LICENCE = re.compile(r"open font licen|\bOFL\b|apache|ubuntu font", re.IGNORECASE)
_LICENCE_NAME_IDS = (0, 13, 14)
_SUFFIXES = (".ttf", ".otf", ".ttc")
_PROBE = "ACEHKNOSTX2358"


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
        self.openly_licensed = True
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
        try:
            return all(c in self._characters and self.glyph(c).ink.size for c in text)
        except OSError:  # a damaged glyph
            return False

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


def load_font(path: Path) -> Font:
    """Raises InputError for one that is broken, or draws symbols or nothing for Latin letters."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    try:
        with open(path, "rb") as file, TTFont(file, lazy=True, fontNumber=0) as tables:
            licence = " ".join(tables["name"].getDebugName(i) or "" for i in _LICENCE_NAME_IDS)
            characters = frozenset(map(chr, tables.getBestCmap() or ()))
        font = Font(
            ImageFont.truetype(path, SIZE, layout_engine=ImageFont.Layout.BASIC), characters
        )
        font.plainness = font.likeness(_PROBE, builtin_font(), _PROBE)
        legible = font.can_write(_PROBE) and font.plainness > 0.12
    except Exception as error:  # fontTools meets a damaged file with almost any error
        raise InputError(f"{path} is left out, as it can't be read as a font: {error}") from error
    if not legible:
        raise InputError(f"{path} is left out, as it has no legible Latin capitals and digits.")
    font.openly_licensed = bool(_OPEN_LICENCE.search(licence))
    return font


class FontLibrary:
    """A font file, or those under a folder, each opened when first drawn; or the built-in font.

    One that can't be used is reported. With `open_only`, the folder is taken for a collection from
    which those that name an open licence are picked without remark, to join the built-in font.
    """

    def __init__(
        self, source: Path | None = None, report: Report = warn, open_only: bool = False
    ) -> None:
        files = walk(source) if source and source.exists() else []
        paths = [path for path in files if path.suffix.lower() in _SUFFIXES]
        if source and not paths:
            raise SpottingError(f"No .ttf, .otf or .ttc fonts at {source}. See docs/synthesis.md.")
        self._source, self._report, self._open_only = source, report, open_only
        # None is the built-in font, which can't be pickled for a loading process once it is open.
        self._entries: list[Path | Font | None] = [*paths]
        self._entries += [None] * (open_only or not source)

    def open_all(self) -> list[Font]:
        return [font for i in reversed(range(len(self._entries))) if (font := self._open(i))]

    def draw(self, rng: np.random.Generator) -> Font:
        while True:
            font = self._open(int(rng.integers(len(self._entries))))
            if not font:
                continue
            # Signs are set in plain, heavy fonts far more often than font collections suggest.
            favour = max(font.plainness / 0.75, 0.6) ** 2 * min(0.3 + 1.5 * font.weight, 1)
            if rng.random() < favour:
                return font

    def _open(self, index: int) -> Font | None:
        """A font that can't be used leaves the library."""
        entry = self._entries[index] or builtin_font()
        try:
            font = load_font(entry) if isinstance(entry, Path) else entry
            if font.openly_licensed or not self._open_only:
                self._entries[index] = font
                return font
        except InputError as error:
            if not self._open_only:
                self._report(error)
        del self._entries[index]
        if not self._entries:
            raise SpottingError(f"None of the fonts at {self._source} can be used.")
        return None
