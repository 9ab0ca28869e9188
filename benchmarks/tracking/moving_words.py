"""Synthetic words that move along the real trajectories of ICDAR 2013's video labels."""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from benchmarks.tracking.camera_clips import FRAMES, SIZE, Picture, visible_labels
from spotting.formats.labels import DONT_CARE, Label
from spotting.geometry.overlap import shapes
from spotting.geometry.ribbons import bounds, measure, rectangle
from spotting.geometry.scales import resize
from spotting.synthesis.lettering import Typesetter

_LOWEST = 11  # pixels
_TWIN_SHARE = 0.5  # of the words repeat their nearest neighbour, in the same font and colours


def busiest_stretch(truth: dict[int, list[Label]], taken: set[int]) -> range:
    counts = np.array([sum(x.cared_for for x in truth.get(f, ())) for f in range(max(truth) + 1)])
    counts[list(taken)] = -1000
    start = int(np.convolve(counts.clip(max=12), np.ones(FRAMES), "valid").argmax())
    return range(start, start + FRAMES)


def _upright(quad: np.ndarray) -> np.ndarray:
    return np.roll(quad, -quad.sum(1).argmin(), 0)


def _sign(shape: float, typesetter: Typesetter, rng: np.random.Generator) -> tuple[str, np.ndarray]:
    """A word of about that length over height, on its board."""
    words = [w for _ in range(12) for w in typesetter.draw(1, rng)[0]]
    plain = [w for w in words if w.text.isascii() and w.text.isalnum()] or words
    word = min(plain, key=lambda w: abs(np.log(w.ink.shape[1] / w.ink.shape[0] / shape)))
    ink = np.pad(word.ink, 4)[..., None] / 255
    board, letters = rng.permutation([rng.uniform(150, 255, 3), rng.uniform(0, 90, 3)])
    return word.text, (board * (1 - ink) + letters * ink).astype(np.uint8)


def animate(
    frames: list[list[Label]],
    zoom: float,
    background: np.ndarray,
    typesetter: Typesetter,
    rng: np.random.Generator,
) -> Iterator[Picture]:
    """The labels give only positions and ids. Tracks that are mostly unreadable are left out."""
    readable = Counter(x.track_id for labels in frames for x in labels if x.cared_for)
    signs: dict[int | None, tuple[str, np.ndarray]] = {}
    for labels in frames:
        quads = {x.track_id: _upright(x.polygon) * zoom for x in labels if readable[x.track_id] > 4}
        image, drawn = background.copy(), []
        for track, quad in quads.items():
            length, height = measure(quad)
            if track not in signs:
                others = [
                    t
                    for t in quads
                    if t in signs and 0.6 < _shape(signs[t]) * height / length < 1.6
                ]
                others.sort(key=lambda t: float(np.linalg.norm(quads[t].mean(0) - quad.mean(0))))
                twin = others and rng.random() < _TWIN_SHARE
                signs[track] = signs[others[0]] if twin else _sign(length / height, typesetter, rng)
            text, sign = signs[track]
            _paste(image, sign, quad)
            drawn.append(Label(quad, text if height >= _LOWEST else DONT_CARE, None, track))
        outlines = shapes([label.polygon for label in drawn])
        seen = [
            visible_labels([label], shapely.union_all(shapely.buffer(outlines[i + 1 :], -2)))
            for i, label in enumerate(drawn)
        ]
        yield cv2.GaussianBlur(image, (3, 3), 0.6), [x for group in seen for x in group]


def _shape(sign: tuple[str, np.ndarray]) -> float:
    return sign[1].shape[1] / sign[1].shape[0]


def _paste(image: np.ndarray, sign: np.ndarray, quad: np.ndarray) -> None:
    length, height = (max(2, round(float(side))) for side in measure(quad))
    small = resize(sign, height, length)
    left, top, right, bottom = bounds(quad).round().clip(0, SIZE * 2).astype(int)
    if right > left and bottom > top:
        corners = (quad - [left, top]).astype(np.float32)
        matrix = cv2.getPerspectiveTransform(rectangle(0, 0, length, height), corners)
        window = image[top:bottom, left:right].copy()
        cv2.warpPerspective(small, matrix, window.shape[1::-1], window, 1, cv2.BORDER_TRANSPARENT)
        image[top:bottom, left:right] = window
