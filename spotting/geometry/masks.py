"""From a word's instance mask to a ribbon."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval, polyvander

from spotting.geometry.ribbons import from_sides, rectangle, resample

_FEWEST_CELLS = 12
_BEND_GAIN = 0.95  # an arc must leave the mask this much thinner than a line does


@dataclass(frozen=True)
class _Axis:
    """A line or circular arc through a mask. Points are complex; flat ones are along + i across."""

    origin: complex
    direction: complex
    radius: float = 0  # 0 for a line; positive where the centre of the circle is below the word

    def flatten(self, points: np.ndarray) -> np.ndarray:
        local = (points - self.origin) / self.direction
        if not self.radius:
            return local
        spoke = 1 + 1j * local / self.radius
        return self.radius * (np.angle(spoke) + 1j * (1 - np.abs(spoke)))

    def restore(self, flat: np.ndarray) -> np.ndarray:
        if self.radius:
            spoke = (1 - flat.imag / self.radius) * np.exp(1j * flat.real / self.radius)
            flat = (spoke - 1) * self.radius / 1j
        return flat * self.direction + self.origin


def _least_squares(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    gram = terms.T @ terms
    return np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), terms.T @ values)


def _fit_axis(points: np.ndarray) -> _Axis:
    origin = points.mean()
    offsets = points - origin
    moment = (offsets**2).mean()
    line = _Axis(origin, np.exp(0.5j * np.angle(moment)))
    flat = line.flatten(points)
    terms = np.column_stack([np.abs(flat) ** 2, flat.real, np.ones(len(flat))])
    bend, slope, _ = _least_squares(terms, flat.imag)
    if abs(bend) > 1e-6:
        centre = complex(-slope, 1) / (2 * bend)
        radius = np.abs(flat - centre).mean() * np.sign(bend)
        down = centre / abs(centre) * np.sign(bend)
        arc = _Axis(
            origin + (centre - down * radius) * line.direction, line.direction * down / 1j, radius
        )
        if arc.flatten(points).imag.std() < _BEND_GAIN * flat.imag.std():
            return arc
    # A squat shape has no direction of its own, so it is taken to be upright.
    elongated = abs(moment) > 0.35 * (np.abs(offsets) ** 2).mean()
    return line if elongated else _Axis(origin, 1)


def _largest_part(mask: np.ndarray) -> np.ndarray:
    count, parts = cv2.connectedComponents(mask.astype(np.uint8))
    return mask if count <= 2 else parts == np.bincount(parts[mask]).argmax()


def mask_to_ribbon(mask: np.ndarray, box: np.ndarray, points: int) -> np.ndarray:
    """`mask` holds probabilities over `box`. The ribbon reads from left to right."""
    mask = cv2.resize(mask, (64, 32))
    rows, columns = np.nonzero(_largest_part(mask > 0.5))
    cell = (box[2:] - box[:2]) / mask.shape[::-1]
    if len(rows) < _FEWEST_CELLS or cell.min() <= 0:
        return resample(rectangle(*box)[None], points)[0]
    cells = box[0] + (columns + 0.5) * cell[0] + 1j * (box[1] + (rows + 0.5) * cell[1])
    axis = _fit_axis(cells)
    flat = axis.flatten(cells)
    middle, reach = (flat.real.max() + flat.real.min()) / 2, np.ptp(flat.real) / 2 + 1e-6
    along = (flat.real - middle) / reach

    # The ends are left out of the centre line's fit, because slanted ends would tilt it.
    aspect = reach / (np.sqrt(3) * flat.imag.std() + 1e-6)
    inner = np.abs(along) <= max(1 - 0.6 / aspect, 0.6)
    degree = 3 if aspect > 4 else 2 if axis.radius or aspect > 1.8 else 1
    centre = _least_squares(polyvander(along[inner], degree), flat.imag[inner])
    across = flat.imag - polyval(along, centre)
    half, taper = _least_squares(polyvander(along[inner], 1), 2 * np.abs(across[inner]))
    half = max(half, cell.min() / 2)
    taper = np.clip(taper, -0.4 * half, 0.4 * half)

    slant = _slant(flat.real, across / half) / reach
    upright = along - slant * across / half
    first, last = np.quantile(upright, [0.01, 0.99])
    overhang = 0.01 * (last - first) + cell[0] / reach / 4
    stations = np.linspace(first - overhang, last + overhang, points // 2)
    outline = []
    for side in (-1, 1):
        at = stations + side * slant
        height = polyval(at, centre) + side * (half + taper * at)
        edge = axis.restore(middle + at * reach + 1j * height)
        outline.append(np.column_stack([edge.real, edge.imag]))
    return from_sides(*outline)


def _slant(along: np.ndarray, across: np.ndarray) -> float:
    """How far the bottom edge's ends lie after the centre line's. `across` runs from -1 to 1."""
    upper, lower = (along[np.abs(across - level) < 0.25] for level in (-0.5, 0.5))
    if not len(upper) or not len(lower):
        return 0.0
    return float(lower.min() + lower.max() - upper.min() - upper.max()) / 2
