"""What a camera does to a picture."""

from functools import cache

import cv2
import numpy as np


def degrade(image: np.ndarray, blur: float, rng: np.random.Generator) -> np.ndarray:
    """Defocus or shake of up to `blur` pixels, then noise, sharpening and JPEG damage, on bytes."""
    kind = rng.random()
    if kind < 0.45:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, max(blur, 0.4)))
    elif kind < 0.7:
        image = cv2.filter2D(image, -1, _streak(rng.uniform(1, max(1.9 * blur, 1.1)), rng))
    if rng.random() < 0.6:
        noise = _grain(image.shape[:2], rng) * np.float32(rng.uniform(1, 6))
        noise = cv2.merge([noise] * 3) if image.ndim == 3 else noise
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    if rng.random() < 0.15:
        strength = rng.uniform(0.4, 1.5)
        image = cv2.addWeighted(image, 1 + strength, cv2.blur(image, (3, 3)), -strength, 0)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_UNCHANGED)
        assert decoded is not None
        image = decoded
    return image


@cache
def _normal_values() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(2**20, np.float32)


def _grain(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Normal noise from a table, since drawing it would take longer than the rest."""
    start = rng.integers(2**19)
    return np.resize(_normal_values()[start : start + shape[0] * shape[1]], shape)


def _streak(radius: float, rng: np.random.Generator) -> np.ndarray:
    centre = int(radius + 1)
    angle = rng.normal(0, 0.8)
    steps = np.linspace(-radius, radius, 4 * centre)
    rows, columns = (np.rint(centre + steps * f(angle)).astype(int) for f in (np.sin, np.cos))
    kernel = np.zeros((2 * centre + 1, 2 * centre + 1), np.float32)
    np.add.at(kernel, (rows, columns), 1 / len(steps))
    return kernel
