"""From words' instance masks to ribbons. Arrays have a row for each word; points are complex."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry.ribbons import from_sides, resample

_COLUMNS, _ROWS = 64, 32
_FEWEST_CELLS = 12
_BEND_GAIN = 0.95  # an arc must leave the mask this much thinner than a line does
_STRAIGHT = 1e5  # the radius of a line, in pixels


@dataclass(frozen=True)
class _Axis:
    """A circular arc through each mask. Flat points are along + i across."""

    origin: np.ndarray
    direction: np.ndarray
    radius: np.ndarray  # positive where the centre of the circle is below the word

    def flatten(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        local = (points - self.origin.astype("F")) * self.direction.conj().astype("F")
        radius = self.radius.astype("f")
        x, y = local.real / radius, local.imag / radius
        rise = x * x + y * (y - 2)  # the squared distance from the centre, in radii, less 1
        return radius * np.arctan2(x, 1 - y), -radius * rise / (1 + np.sqrt(np.abs(1 + rise)))

    def restore(self, flat: np.ndarray) -> np.ndarray:
        spoke = (1 - flat.imag / self.radius) * np.exp(1j * flat.real / self.radius)
        return (spoke - 1) * self.radius / 1j * self.direction + self.origin


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights` sum to 1 in each row."""
    return np.vecdot(weights, values)[:, None]


def _spread(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(_mean(np.square(values - _mean(values, weights)), weights))


def _extent(values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.where(chosen, values, 1e9).min(1), np.where(chosen, values, -1e9).max(1)
    return low[:, None], high[:, None]


def _least_squares(terms: list[np.ndarray], values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """(terms, N, 1) coefficients. A term that is all zeros gets 0."""
    matrix = np.stack(terms, 1, dtype=float) * used[:, None]
    gram = matrix @ matrix.transpose(0, 2, 1) + 1e-9 * np.eye(len(terms))
    return np.linalg.solve(gram, matrix @ values[..., None]).transpose(1, 0, 2)


def _polynomial(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    a, b, c, d = coefficients.astype(x.dtype)
    return a + x * (b + x * (c + x * d))


def _fit_axis(points: np.ndarray, inside: np.ndarray, weights: np.ndarray) -> _Axis:
    origin = _mean(points, weights)
    offsets = points - origin
    moment = _mean(offsets**2, weights)
    heading = np.exp(0.5j * np.angle(moment))
    flat = offsets * heading.conj()
    squares = flat.real**2 + flat.imag**2
    bend, slope, _ = _least_squares([squares, flat.real, inside], flat.imag, inside)
    bend = np.where(np.abs(bend) > 1e-6, bend, 1e-6)
    centre = (1j - slope) / (2 * bend)
    radius = _mean(np.abs(flat - centre), weights) * np.sign(bend)
    down = centre / np.abs(centre) * np.sign(bend)
    arc = _Axis(origin + (centre - down * radius) * heading, heading * down / 1j, radius)
    curved = _spread(arc.flatten(points)[1], weights) < _BEND_GAIN * _spread(flat.imag, weights)
    # A squat shape has no direction of its own, so it is taken to be upright.
    elongated = np.abs(moment) > 0.35 * _mean(squares, weights)
    return _Axis(
        np.where(curved, arc.origin, origin),
        np.where(curved, arc.direction, np.where(elongated, heading, 1)),
        np.where(curved, radius, _STRAIGHT),
    )


def _largest_part(probabilities: np.ndarray) -> np.ndarray:
    mask = cv2.resize(probabilities, (_COLUMNS, _ROWS)) > 0.5
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    return mask if count <= 2 else parts == np.bincount(parts[mask].astype(int)).argmax()


def masks_to_ribbons(masks: np.ndarray, boxes: np.ndarray, points: int) -> np.ndarray:
    """Each mask holds probabilities over its box. The ribbons read from left to right."""
    ribbons = resample(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], points)
    inside = np.array(list(map(_largest_part, masks)), bool).reshape(-1, _ROWS * _COLUMNS)
    cells = ((boxes[:, 2:] - boxes[:, :2]) / [_COLUMNS, _ROWS]).astype(np.float32)
    usable = (inside.sum(1) >= _FEWEST_CELLS) & (cells.min(1) > 0)
    if usable.any():
        origins: np.ndarray = boxes[usable, None, :2]
        ribbons[usable] = _fit(inside[usable], cells[usable], points) + origins
    return ribbons


def _fit(inside: np.ndarray, cell: np.ndarray, points: int) -> np.ndarray:
    rows, columns = np.indices((_ROWS, _COLUMNS), np.float32).reshape(2, -1) + 0.5
    cells = columns * cell[:, :1] + 1j * (rows * cell[:, 1:])
    counts = inside.sum(1, keepdims=True)
    weights = (inside / counts).astype(np.float32)
    axis = _fit_axis(cells, inside, weights)
    length, depth = axis.flatten(cells)
    start, end = _extent(length, inside)
    middle, reach = (start + end) / 2, (end - start) / 2 + 1e-6
    along = (length - middle) / reach

    # The ends are left out of the centre line's fit, because slanted ends would tilt it.
    aspect = reach / (3**0.5 * _spread(depth, weights) + 1e-6)
    inner = inside & (np.abs(along) <= np.maximum(1 - 0.6 / aspect, 0.6))
    bends = (axis.radius != _STRAIGHT) | (aspect > 1.8)
    terms = [inner, along, along * along * bends, along * along * along * (aspect > 4)]
    centre = _least_squares(terms, depth, inner)
    across = depth - _polynomial(centre, along)
    half, taper = _least_squares(terms[:2], 2 * np.abs(across), inner).astype(np.float32)
    half = np.maximum(half, cell.min(1, keepdims=True) / 2)
    taper = taper.clip(-0.4 * half, 0.4 * half)

    across /= half
    slant = _slant(along, across, inside)
    ordered = np.sort(np.where(inside, along - slant * across, np.inf), 1)
    first, last = (
        np.take_along_axis(ordered, np.rint((counts - 1) * share).astype(int), 1)
        for share in (0.01, 0.99)
    )
    overhang = 0.01 * (last - first) + cell[:, :1] / reach / 4
    stations = np.linspace(first - overhang, last + overhang, points // 2, axis=1)[..., 0]
    outline = []
    for side in (-1, 1):
        at = stations.astype(float) + side * slant
        height = _polynomial(centre, at) + side * (half + taper * at)
        edge = axis.restore(middle + at * reach + 1j * height)
        outline.append(np.dstack([edge.real, edge.imag]))
    return from_sides(*outline)


def _slant(along: np.ndarray, across: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How far the bottom edge's ends lie after the centre line's. `across` runs from -1 to 1."""
    upper, lower = (inside & (np.abs(across - level) < 0.25) for level in (-0.5, 0.5))
    slant = np.add(*_extent(along, lower)) - np.add(*_extent(along, upper))
    return slant / 2 * (upper.any(1) & lower.any(1))[:, None]
