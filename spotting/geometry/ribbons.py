"""Ribbons: polygons that know which way their word reads.

A ribbon's points run along the top of the word from its first letter to its last, then back along
the bottom, so each top point faces a bottom point. A quad is the shortest ribbon. Batches are
(N, K, 2). Coordinates are continuous: the first pixel's centre is (0.5, 0.5).
"""

import cv2
import numpy as np
import shapely

OUTLINE_POINTS = 16  # of a label's ribbon, in training


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def bounds(polygons: np.ndarray) -> np.ndarray:
    """(..., K, 2) polygons to (..., 4) boxes: left, top, right, bottom."""
    return np.concatenate([polygons.min(-2), polygons.max(-2)], -1)


def as_ribbon(polygon: np.ndarray) -> np.ndarray | None:
    """The ribbon for a labelled outline, or None if the outline has no area."""
    points = np.asarray(polygon, np.float32).reshape(-1, 2)
    if len(points) < 3 or not np.isfinite(points).all():
        return None
    if len(points) % 2 or not shapely.Polygon(points).is_valid:
        points = cv2.boxPoints(cv2.minAreaRect(points))
        points = np.roll(points, -points.sum(1).argmin(), 0)
    area = cv2.contourArea(points, oriented=True)
    if abs(area) < 1:
        return None
    if area > 0:
        return points
    # Anticlockwise: the label either starts down the word's left end, or along one long side.
    half = len(points) // 2
    if half == 2 and abs(points[1, 0] - points[0, 0]) < abs(points[3, 0] - points[0, 0]):
        return points[[0, 3, 2, 1]]
    reverse = points[::-1]
    return reverse.copy() if points[half - 1, 0] >= points[0, 0] else np.roll(reverse, half, 0)


def sides(ribbons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top and bottom points, both in reading order."""
    half = ribbons.shape[-2] // 2
    return ribbons[..., :half, :], ribbons[..., : half - 1 : -1, :]


def from_sides(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.concatenate([top, bottom[..., ::-1, :]], -2).astype(np.float32)


def corners(ribbons: np.ndarray) -> np.ndarray:
    half = ribbons.shape[-2] // 2
    return ribbons[..., [0, half - 1, half, -1], :]


def heading(ribbon: np.ndarray) -> np.ndarray:
    return ribbon[len(ribbon) // 2 - 1] - ribbon[0]


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _segment_lengths(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    doubled = top + bottom
    return _norms(doubled[..., 1:, :] - doubled[..., :-1, :]) / 2 + 1e-4


def measure(ribbons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's length along its centre line, and its mean height."""
    top, bottom = sides(ribbons)
    heights = _norms(top - bottom).sum(-1) / top.shape[-2] + 1e-4
    return _segment_lengths(top, bottom).sum(-1), heights


def sides_at(ribbons: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Top and bottom points at (M,) or (N, M) shares of the length, which may pass 0 and 1."""
    top, bottom = sides(ribbons)
    lengths = _segment_lengths(top, bottom)
    ends = lengths.cumsum(1)
    distances = shares * ends[:, -1:]
    segment = (distances[:, :, None] > ends[:, None, :-1]).sum(2)
    word = np.arange(len(ribbons))[:, None]
    remaining = ((ends[word, segment] - distances) / lengths[word, segment])[..., None]
    top, bottom = (
        side[word, segment] * remaining + side[word, segment + 1] * (1 - remaining)
        for side in (top, bottom)
    )
    return top, bottom


def spine_at(ribbons: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre line at those shares, and the way from it to the bottom. Past an end that way is
    the end's own, since a ribbon that tapers would close up."""
    top, bottom = sides_at(ribbons, shares)
    above, below = sides_at(ribbons, shares.clip(0, 1))
    return (top + bottom) / 2, (below - above) / 2


def resample(ribbons: np.ndarray, points: int) -> np.ndarray:
    return from_sides(*sides_at(ribbons, np.linspace(0, 1, points // 2)))


def jitter(ribbons: np.ndarray, spread: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Moves the corners and bows the middle as a detector errs, by `spread` word heights."""
    top, bottom = sides(ribbons)
    share = np.linspace(0, 1, top.shape[1])[:, None]
    noise = rng.normal(0, spread, (5, len(ribbons), 1, 2)) * measure(ribbons)[1][:, None, None]
    bow = noise[4] * 3 * share * (1 - share)
    return from_sides(
        top + noise[0] * (1 - share) + noise[1] * share + bow,
        bottom + noise[2] * (1 - share) + noise[3] * share + bow,
    )


def enclosing_quads(ribbons: np.ndarray) -> np.ndarray:
    """Each ribbon's corners, moved apart until the quad takes in the bulge of a curve."""
    quads = corners(ribbons).copy()
    chord = (quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3])[:, None]
    down = chord[..., ::-1] * [-1, 1] / (np.linalg.norm(chord, axis=2, keepdims=True) + 1e-6)
    for side, ends, outward in zip(sides(ribbons), sides(quads), (-down, down), strict=True):
        share = np.linspace(0, 1, side.shape[1])[:, None]
        straight = ends[:, :1] * (1 - share) + ends[:, 1:] * share
        ends += ((side - straight) * outward).sum(2).max(1)[:, None, None] * outward
    return quads


def facing_right(quads: np.ndarray) -> np.ndarray:
    """Reverses words that run left or steeply down. A detector then has one answer for each shape,
    and which way up a word is can be left to the reader."""
    run, fall = (quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3]).T
    return np.where((run < 0.4 * fall)[:, None, None], np.roll(quads, 2, 1), quads)


def rotated_boxes(quads: np.ndarray) -> np.ndarray:
    """(N, 5) in Detectron2's form: centre, length, height, and degrees anticlockwise."""
    chord = quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3]
    angles = np.degrees(np.arctan2(-chord[:, 1], chord[:, 0]))
    return np.column_stack([quads.mean(1), *measure(quads), angles]).astype(np.float32)


def upside_down(ribbons: np.ndarray) -> np.ndarray:
    return np.roll(ribbons, ribbons.shape[1] // 2, 1)


def are_neighbours(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M): whether two words lie on one line, with no more than a wide space between them."""
    one, other = rotated_boxes(corners(first))[:, None], rotated_boxes(corners(second))
    offsets = (other[:, :2] - one[..., :2]) @ [1, 1j] * np.exp(1j * np.radians(other[:, 4]))
    gaps = np.abs(offsets.real) - (one[..., 2] + other[:, 2]) / 2
    return (np.abs(gaps) < 1.5 * other[:, 3]) & (np.abs(offsets.imag) < 0.6 * other[:, 3])


def directions(ribbons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ribbons, and the other ways that steep or tall ones might read, since their shape can't
    tell. With them comes the row that each was made from."""
    quads = corners(ribbons)
    run, fall = (quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3]).T
    lengths, heights = measure(ribbons)
    steep = np.abs(fall) > 1.4 * np.abs(run)
    rows, turned = (
        [np.arange(len(ribbons)), *steep.nonzero()],
        [ribbons, upside_down(ribbons[steep])],
    )
    for turn in (1, -1):
        tall = np.where(
            steep, (lengths < 2.5 * heights) & (fall * turn > 0), lengths < 0.55 * heights
        )
        if tall.any():
            rows += tall.nonzero()
            turned.append(resample(np.roll(quads[tall], turn, 1), ribbons.shape[1]))
    return np.concatenate(rows), np.concatenate(turned)
