"""Augmentation. A view is an affine map from a scene to a square crop; it never mirrors."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spotting.formats.labels import Label
from spotting.geometry import ribbons
from spotting.geometry.scales import ScalePlan, word_sizes, zoomed
from spotting.synthesis.camera import degrade
from spotting.synthesis.scenes import Scene
from spotting.synthesis.texts import pick

_AIMED_SHARE = 0.85  # of views that are sure to hold a word; the rest teach what text is not
_TURNED_SHARE = 0.04  # sideways or upside down
_LOWEST_WORD = 6  # pixels


@dataclass(frozen=True)
class WordsInView:
    labels: list[Label]
    polygons: np.ndarray  # (N, K, 2) ribbons, in the crop's pixels
    cared_for: np.ndarray  # (N,)
    track_ids: list[int]


def as_scene(photo: np.ndarray, labels: list[Label], plan: ScalePlan) -> Scene:
    """The photo and its labels, no larger than the model would look at them."""
    image = zoomed(photo, min(1.0, plan.zooms(*photo.shape[:2])[0]))
    if image is photo:
        return Scene(photo, labels)
    zoom = np.divide(image.shape[1::-1], photo.shape[1::-1])
    scaled = [
        replace(
            label,
            polygon=label.polygon * zoom,
            char_boxes=None if label.char_boxes is None else label.char_boxes * zoom,
        )
        for label in labels
    ]
    return Scene(image, scaled)


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def apply(view: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points @ view[:, :2].T + view[:, 2]).astype(np.float32)


def draw_view(scene: Scene, plan: ScalePlan, size: int, rng: np.random.Generator) -> np.ndarray:
    """A (2, 3) view at about one of the scales at which the model would meet this scene."""
    zooms = plan.zooms(*scene.image.shape[:2])
    angle = rng.normal(0, 0.08) if rng.random() < 0.85 else rng.uniform(-0.7, 0.7)
    if rng.random() < _TURNED_SHARE:
        angle += np.pi / 2 * rng.integers(1, 4)
    shear = np.array([[1, rng.normal(0, 0.06)], [rng.normal(0, 0.08), 1]])
    stretch = np.exp(rng.normal(0, 0.12, 2) + rng.uniform(-0.45, 0.45))
    matrix = _turn(angle) @ shear * stretch
    words = [label.polygon for label in scene.labels if label.cared_for and len(label.polygon) > 2]
    if words and rng.random() < _AIMED_SHARE:
        word = pick(words, rng)
        extent = max(float(word_sizes(word @ matrix.T)), 1)
        fitting = [z for z in zooms if z == zooms[0] or extent * z > plan.smallest_word]
        fitting = [z for z in fitting if extent * z < size] or [zooms[-1]]
        matrix *= min(pick(fitting, rng), 0.95 * size / extent)
        box = ribbons.bounds(word @ matrix.T)
        allowed = -box[:2], size - box[2:]
    else:
        matrix *= zooms[0] if rng.random() < 0.7 else pick(zooms, rng)
        allowed = np.full(2, -np.inf), np.full(2, np.inf)
    # As far as the word allows, the crop stays on the picture: pixels outside it teach nothing.
    picture = ribbons.bounds(ribbons.rectangle(0, 0, *scene.image.shape[1::-1]) @ matrix.T)
    first, last = np.clip([-picture[:2], size - picture[2:]], *allowed)
    return np.column_stack([matrix, first + rng.random(2) * (last - first)])


def plain_view(scene: Scene, size: int) -> np.ndarray:
    return np.eye(2, 3) * size / max(scene.image.shape[:2])


def move_camera(view: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The same place a few frames away: this is what makes a pseudo-track of a still."""
    matrix = _turn(rng.normal(0, 0.08)) @ np.diag(
        np.exp(rng.normal(0, 0.06, 2) + rng.normal(0, 0.1))
    )
    shift = size / 2 - matrix @ np.full(2, size / 2) + rng.normal(0, 0.06 * size, 2)
    return np.column_stack([matrix @ view[:, :2], matrix @ view[:, 2] + shift])


def warp(image: np.ndarray, view: np.ndarray, size: int) -> np.ndarray:
    matrix, shift = view[:, :2], view[:, 2]
    zoom = np.linalg.det(matrix) ** 0.5
    if zoom < 0.6:  # sampling the full image would alias
        smaller = zoomed(image, 0.5 ** np.ceil(np.log2(0.6 / zoom)))
        matrix = matrix * np.divide(image.shape[1::-1], smaller.shape[1::-1])
        image = smaller
    on_pixel_centres = np.column_stack([matrix, shift + matrix.sum(1) / 2 - 0.5])
    return cv2.warpAffine(image, on_pixel_centres, (size, size))


def recolour(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    saturation = rng.uniform(0.4, 1.4)
    mix = np.eye(3) * saturation + (1 - saturation) / 3
    if rng.random() < 0.25:
        mix = mix[rng.permutation(3)]
    gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.04, (3, 1)))
    change = np.column_stack([mix * gain, np.full(3, rng.normal(0, 12))])
    if rng.random() < 0.06:
        change = [0, 0, 0, 255] - change
    image = cv2.transform(image, change)
    return degrade(image, 1.5, rng) if rng.random() < 0.3 else image


def words_in_view(scene: Scene, view: np.ndarray, size: int) -> WordsInView:
    """Words that the crop or the picture's edge cuts, or too small to read, become don't-care."""
    rows, in_scene = scene.outlines
    polygons = apply(view, in_scene)
    seen = ((polygons.max(1) > 0) & (polygons.min(1) < size)).all(1)
    in_scene, polygons = in_scene[seen], polygons[seen]
    labels = [scene.labels[row] for row in rows[seen]]
    track_ids = [
        row if label.track_id is None else label.track_id
        for row, label in zip(rows[seen].tolist(), labels, strict=True)
    ]
    heights = ribbons.measure(polygons)[1]
    # Outlines are drawn a little clear of the letters, so that much of one may be lost.
    slack = 0.1 * heights[:, None, None]
    whole = ((polygons > -slack) & (polygons < size + slack)).all((1, 2))
    scene_slack = 0.25 * ribbons.measure(in_scene)[1][:, None, None]
    whole &= ((in_scene > -scene_slack) & (in_scene < scene.image.shape[1::-1] + scene_slack)).all(
        (1, 2)
    )
    cared_for = whole & (heights >= _LOWEST_WORD) & np.array([w.cared_for for w in labels], bool)
    return WordsInView(labels, polygons, cared_for, track_ids)
