"""Small pictures for pages: a word's crop, and a reduced photo."""

from base64 import b64encode

import cv2
import numpy as np

from spotting.formats.images import encode_image
from spotting.geometry.ribbons import bounds, measure
from spotting.geometry.scales import zoomed
from spotting.geometry.strips import END_MARGIN, sampling_grid
from spotting.results import Track, TrackBox

_CROP_HEIGHT = 40
_WIDEST_CROP = 400


def data_url(image: np.ndarray, suffix: str, quality: int) -> str:
    kind = "jpeg" if suffix == ".jpg" else suffix[1:]
    return f"data:image/{kind};base64,{b64encode(encode_image(image, suffix, quality)).decode()}"


def reduced(image: np.ndarray, long_side: int) -> np.ndarray:
    return zoomed(image, min(1, long_side / max(image.shape[:2])))


def crop_url(image: np.ndarray, polygon: np.ndarray) -> str:
    """The word, straightened. A small one isn't enlarged, as the browser does that for nothing."""
    length, height = map(float, measure(polygon))
    rows = int(np.clip(1.2 * height, 16, _CROP_HEIGHT))
    columns = int(np.clip(rows * (length / height + 2 * END_MARGIN), 8, _WIDEST_CROP))
    grid = sampling_grid(polygon[None], rows, columns)[0]
    last = np.array(image.shape[1::-1]) - 1
    left, top, right, bottom = bounds(grid.reshape(-1, 2)).clip(0, np.tile(last, 2)).astype(int)
    patch = image[top : bottom + 1, left : right + 1]
    small = zoomed(patch, min(1, rows / height, 4096 / max(patch.shape)))  # or it would alias
    grid = (grid - [left, top]) * np.divide(small.shape, patch.shape)[1::-1] - 0.5
    x, y = grid.astype(np.float32).transpose(2, 0, 1)
    crop = cv2.remap(small, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return data_url(crop, ".webp", 60)


def clearest_box(track: Track, step: int = 1) -> TrackBox:
    """The largest in the middle half of a track, since at its ends a word is often partly out of
    view. One in a frame whose number is a multiple of `step` is preferred."""
    boxes = [box for box in track.boxes if box.frame % step == 0] or track.boxes
    middle = boxes[len(boxes) // 4 : len(boxes) - len(boxes) // 4]
    return max(middle, key=lambda box: cv2.contourArea(box.polygon.astype(np.float32)))
