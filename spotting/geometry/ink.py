"""Following a word's ink along its line, to the spaces at its ends.

Sizes are in word heights. Points in the picture are complex.
"""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_HEIGHT = 28  # pixels of a band for each word height
_ROWS = 2 * _HEIGHT
_FIRST_REACH, _LATER_REACH = 2, 8  # how far past its ends a run is searched
_MOST_LOOKS = 16
_INK = 0.4  # of the contrast of the word's own strokes
_SPACE = 0.2  # more than the usual gap between letters, in a font whose pitch is one height
_LIKELY_SPACE = 0.13  # the same, where a word is thought to end
_SLANTS = (0, 0.12, 0.24, -0.12)
_MARGIN = 0.06


@dataclass(frozen=True)
class Run:
    """A rectangle on a line of text."""

    start: complex  # the middles of its two ends
    end: complex
    height: float

    @classmethod
    def of_quad(cls, quad: np.ndarray) -> "Run":
        a, b, c, d = (complex(x, y) for x, y in quad.tolist())
        across = (c + d - a - b) / 2 * cmath.rect(1, -cmath.phase(b + c - a - d))
        return cls((a + d) / 2, (b + c) / 2, max(abs(across.imag), 1))

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def aspect(self) -> float:
        return self.length / self.height

    @property
    def step(self) -> complex:
        """One height along the line. Times 1j, it is one height down."""
        return (self.end - self.start) / self.aspect

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Each point as along + 1j * below, from the start."""
        return (points - self.start) / self.step

    def holds(self, points: np.ndarray) -> np.ndarray:
        places = self.locate(points) - self.aspect / 2
        return (abs(places.imag) < 0.5) & (abs(places.real) < self.aspect / 2)

    def quad(self) -> np.ndarray:
        down = 0.5j * self.step
        points = np.array([self.start - down, self.end - down, self.end + down, self.start + down])
        return np.column_stack([points.real, points.imag]).astype(np.float32)


def follow_ink(image: np.ndarray, piece: Run, pitch: float, word_ends: np.ndarray) -> Run:
    """The stretch of ink, unbroken by a space, in which the middle of `piece` lies.

    `pitch` is about how many pixels each of its characters takes. Near the points `word_ends`, a
    narrower gap counts as a space.
    """
    run, reach = piece, _FIRST_REACH
    middle = np.array((piece.start + piece.end) / 2)
    for _ in range(_MOST_LOOKS):
        rows, columns = _ink(_band(image, run, reach), reach * _HEIGHT)
        ink = (columns + 0.5) / _HEIGHT - reach + 1j * ((rows + 0.5 - _ROWS / 2) / _HEIGHT)
        ends = run.locate(word_ends)
        ends = ends.real[abs(ends.imag) < 0.5]
        ink = _between_spaces(ink, float(run.locate(middle).real), pitch / run.height, ends)
        if len(ink) < _HEIGHT:
            break
        overhang = max(-ink.real.min(), ink.real.max() - run.aspect)
        run = _enclose(ink, run)
        if run.height > 2 * piece.height:  # it has strayed into other lines
            return piece
        if overhang < 1:
            break
        reach = _LATER_REACH
    return run


def stand_clear(image: np.ndarray, runs: Sequence[Run]) -> np.ndarray:
    """Which runs have a blank as wide as a space at both ends. Most words do, and this is far
    quicker than following their ink."""
    ends = np.array([(run.start, run.end) for run in runs])[..., None, None]
    outward = np.array([(-run.step, run.step) for run in runs])[..., None, None]
    points = ends + outward * (np.arange(-14, 12) / 20 + 1j * np.arange(-8, 9)[:, None] / 13)
    rows = points.imag.astype(int).clip(0, image.shape[0] - 1)
    columns = points.real.astype(int).clip(0, image.shape[1] - 1)
    contrasts = np.ptp(image[rows, columns, 1], axis=2)
    blankest = sliding_window_view(contrasts, 5, 2).max(3).min(2)  # a quarter of a height
    return (blankest < 0.35 * contrasts.max(2)).all(1)


def _band(image: np.ndarray, run: Run, reach: int) -> np.ndarray:
    """The run and what surrounds it, level and grey."""
    step = run.step / _HEIGHT
    origin = run.start + step * (0.5 - reach * _HEIGHT + 0.5j * (1 - _ROWS)) - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    size = round((run.aspect + 2 * reach) * _HEIGHT), _ROWS
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    band = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(band, cv2.COLOR_BGR2GRAY)


def _ink(band: np.ndarray, overhang: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the marks that sit on the band's line."""
    top, bottom = _HEIGHT // 2, _ROWS - _HEIGHT // 2
    known = band[:, overhang:-overhang]
    edges = _median(known[[top - 2, top, bottom, bottom + 2], ::4].ravel())
    dark = cv2.mean(known[top + _HEIGHT // 4 : bottom - _HEIGHT // 4])[0] < edges
    strokes = cv2.morphologyEx(
        band, cv2.MORPH_BLACKHAT if dark else cv2.MORPH_TOPHAT, np.ones((_HEIGHT // 2 + 1,) * 2)
    )
    peaks = np.sort(strokes[top:bottom, overhang:-overhang].max(0))
    faintest = _INK * peaks[len(peaks) * 3 // 4]
    # An underline would hide the spaces.
    rules = cv2.erode(strokes, np.ones((1, 3 * _HEIGHT + 1)))
    rules = cv2.dilate(rules, np.ones((3, 4 * _HEIGHT + 1)))
    ink = ((strokes > faintest) & (rules < 0.8 * faintest)).view(np.uint8)
    _, marks, boxes, _ = cv2.connectedComponentsWithStats(ink)
    tops, heights, areas = boxes[:, 1], boxes[:, 3], boxes[:, 4]
    on_the_line = abs(tops + heights / 2 - _ROWS / 2) < 0.7 * _HEIGHT
    on_the_line &= (tops > 0) & (tops + heights < _ROWS) & (areas > 3)
    return np.divmod(np.flatnonzero(on_the_line.take(marks)), band.shape[1])


def _between_spaces(
    ink: np.ndarray, middle: float, pitch: float, word_ends: np.ndarray
) -> np.ndarray:
    if not len(ink):
        return ink
    # Set upright, italic letters leave the most columns empty.
    origin = ink.real.min() - 1 - 0.5 / _HEIGHT
    slanted = [((ink.real - origin + s * ink.imag) * _HEIGHT).astype(int) for s in _SLANTS]
    counts, columns = min(
        ((np.bincount(columns), columns) for columns in slanted),
        key=lambda pair: np.count_nonzero(pair[0]),
    )
    inked = np.append(counts > 0, False)
    edges = np.flatnonzero(inked[1:] != inked[:-1]) + 1
    starts, ends = edges.reshape(-1, 2).T / _HEIGHT + origin
    spaces = _spaces(starts, ends, pitch, word_ends)
    first, last = spaces[spaces <= middle], spaces[spaces > middle]
    along = columns / _HEIGHT + origin
    return ink[(along > first.max(initial=-np.inf)) & (along < last.min(initial=np.inf))]


def _spaces(
    starts: np.ndarray, ends: np.ndarray, pitch: float, word_ends: np.ndarray
) -> np.ndarray:
    """Where the gaps between marks are too wide to be within a word."""
    gaps, places = starts[1:] - ends[:-1], (starts[1:] + ends[:-1]) / 2
    usual = _median(gaps)
    # Where letters touch, the few gaps that are left may all be spaces.
    usual *= min(1, len(gaps) * pitch / (ends[-1] - starts[0]))
    likely = (abs(places[:, None] - word_ends) < 0.3).any(1)
    wide = gaps - usual > np.where(likely, _LIKELY_SPACE, _SPACE) * pitch**0.5
    # In a typewriter's font, a dot or a hyphen stands clear in the middle of one character's room.
    strides = (np.diff(starts) + np.diff(ends)) / 2
    before, after = gaps[:-1], gaps[1:]
    centred = abs(before - after) < 0.3 * (before + after)
    room = min(_median(strides), 1.3 * pitch)
    centred &= starts[2:] - ends[:-2] < 1.45 * room
    centred &= (ends - starts)[1:-1] < 0.65 * room
    wide[:-1] &= ~centred
    wide[1:] &= ~centred
    return places[wide]


def _median(values: np.ndarray) -> float:
    """0 if there are too few to tell. NumPy's own is slow."""
    return sorted(values.tolist())[len(values) // 2] if len(values) > 2 else 0


def _enclose(ink: np.ndarray, run: Run) -> Run:
    """The rectangle around ink that is located on `run`."""
    centre = ink.mean()
    offsets = ink - centre
    # In a short run, the letters' own shapes would tilt the line.
    slope = offsets.real @ offsets.imag / (offsets.real @ offsets.real + len(ink))
    heading = np.exp(1j * np.arctan(slope))
    level = offsets / heading
    top, bottom = level.imag.min() - _MARGIN, level.imag.max() + _MARGIN
    ends = np.array([level.real.min() - _MARGIN, level.real.max() + _MARGIN]) + 0.5j * (
        top + bottom
    )
    start, end = (run.start + (ends * heading + centre) * run.step).tolist()
    return Run(start, end, float(bottom - top) * run.height)
