"""Raw material for synthetic samples: fonts, words, and the text-free parts of real photos."""

import cv2
import numpy as np
from detectron2.config import CfgNode

from spotting.data.datasets import datasets_root
from spotting.formats.labels import Label
from spotting.geometry.ribbons import bounds
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.texts import TextSampler
from spotting.text.alphabet import Alphabet


def build_typesetter(cfg: CfgNode) -> Typesetter:
    root = datasets_root()
    fonts = FontLibrary(root / cfg.SYNTHESIS.FONTS if cfg.SYNTHESIS.FONTS else None)
    texts = TextSampler.from_folder(Alphabet(cfg.MODEL.ALPHABET), root / cfg.SYNTHESIS.WORDS)
    return Typesetter(fonts, texts)


def text_free_patch(
    photo: np.ndarray, labels: list[Label], size: int, rng: np.random.Generator
) -> np.ndarray:
    """A square of the photo that no label touches, or plain grey if none turns up."""
    boxes = np.array([bounds(label.polygon) for label in labels]).reshape(-1, 4)
    height, width = photo.shape[:2]
    for _ in range(30):
        side = max(1, int(min(height, width) * rng.uniform(0.2, 0.6)))
        start = rng.integers([width - side + 1, height - side + 1])
        if not ((boxes[:, :2] < start + side) & (boxes[:, 2:] > start)).all(1).any():
            patch = photo[start[1] : start[1] + side, start[0] : start[0] + side]
            return cv2.resize(patch, (size, size), interpolation=cv2.INTER_AREA)
    return np.full((size, size, 3), 128, np.uint8)


def texture(size: int, rng: np.random.Generator) -> np.ndarray:
    """Blotches of colour at a few scales, some with hard edges: a background without a photo."""
    canvas = np.full((size, size, 3), rng.uniform(30, 225) + rng.normal(0, 25, 3), np.float32)
    for cells in rng.integers(2, [5, 16, 64]):
        grid = rng.normal(0, 1, (cells, cells, 1)) + rng.normal(0, 0.4, (cells, cells, 3))
        blotches = cv2.resize(grid.astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
        canvas += rng.uniform(0, 25) * (blotches.round() if rng.random() < 0.4 else blotches)
    return canvas.clip(0, 255).astype(np.uint8)
