"""What sign makers, weather and light do to letters, on bytes of ink or a float canvas."""

import cv2
import numpy as np


def smooth_noise(shape: tuple[int, ...], cell: float, rng: np.random.Generator) -> np.ndarray:
    """(height, width) values from -1 to 1 that change over about `cell` pixels."""
    coarse = rng.random([int(side / cell) + 2 for side in shape[:2]], np.float32) * 2 - 1
    return cv2.resize(coarse, shape[1::-1])


def weather(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mostly leaves the ink alone; else makes it bold, hollow, dotted, patchy or wobbly."""
    kind = rng.random()
    if kind < 0.15:
        return cv2.dilate(ink, np.ones((2, 2) if kind < 0.1 else (3, 3), np.uint8))
    if kind < 0.17:
        return cv2.subtract(cv2.dilate(ink, np.ones((5, 5), np.uint8)), ink)
    if kind < 0.19:
        pitch = int(rng.integers(4, 6))
        dots = cv2.dilate(ink, np.ones((2, 2), np.uint8))
        dots[::pitch] = dots[:, ::pitch] = 0
        return dots
    if kind < 0.29:
        cover = 1 + rng.uniform(0.4, 1.1) * smooth_noise(ink.shape, rng.uniform(3, 25), rng)
        return (ink * cover.clip(0, 1)).astype(np.uint8)
    if kind < 0.39:
        rows, columns = np.indices(ink.shape, np.float32)
        cell = rng.uniform(8, 25)
        x, y = (a + cell / 7 * smooth_noise(ink.shape, cell, rng) for a in (columns, rows))
        return cv2.remap(ink, x, y, cv2.INTER_LINEAR)
    return ink


def draw_trim(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """Sometimes an outline, a shadow, raised sides or a glow, to be painted under the letters."""
    kind = rng.random()
    if kind < 0.11:
        size = 2 * int(rng.integers(1, 4)) + 1
        return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
    if kind < 0.19:
        return np.roll(ink, rng.integers(-3, 4, 2).tolist(), (0, 1))
    if kind < 0.26:
        depth = np.linspace(0.25, 1, 4)[:, None] * rng.integers(-5, 6, 2)
        return np.maximum.reduce([np.roll(ink, step, (0, 1)) for step in depth.astype(int)])
    if kind < 0.32:
        return cv2.blur(cv2.dilate(ink, np.ones((3, 3), np.uint8)), (7, 7))
    return None


def paint(canvas: np.ndarray, ink: np.ndarray, colour: float | np.ndarray) -> None:
    """Lays a colour on a float canvas, in place, as thickly as the bytes of `ink` say."""
    cover = ink * np.float32(1 / 255)
    canvas += (cover[..., None] if canvas.ndim == 3 else cover) * (colour - canvas)


def roughen(canvas: np.ndarray, ink: np.ndarray, contrast: float, rng: np.random.Generator) -> None:
    """Sometimes carves the letters, or lets a grain such as wood's run through them, in place."""
    if rng.random() < 0.06:
        relief = cv2.blur(ink, (3, 3)) * np.float32(contrast / 255)
        canvas += np.float32(rng.uniform(0.5, 2)) * (
            np.roll(relief, rng.integers(-2, 3, 2).tolist(), (0, 1)) - relief
        )
    if rng.random() < 0.14:
        cells = np.divide(ink.shape, np.exp(rng.uniform(0.5, 3, 2))).astype(int) + 2
        grain = cv2.resize(rng.standard_normal(cells, np.float32), ink.shape[::-1])
        canvas += np.float32(contrast * rng.uniform(0.05, 0.3)) * grain


def disturb(canvas: np.ndarray, rng: np.random.Generator) -> None:
    """Sometimes adds glare, a hard shadow or a wire in front, in place."""
    kind = rng.random()
    if kind > 0.2:
        return
    height, width = canvas.shape[:2]
    start, end = (rng.random((2, 2)) * [width, height]).astype(int).tolist()
    cover = np.zeros((height, width), np.uint8)
    if kind < 0.06:
        cv2.line(cover, start, end, int(rng.integers(120, 220)), height // 3 + 1)
        paint(canvas, cv2.blur(cover, (height // 3 + 1,) * 2), 255)
    elif kind < 0.11:
        cv2.line(cover, start, end, int(rng.integers(50, 150)), int(rng.integers(8, 60)))
        paint(canvas, cover, 0)
    else:
        paint(canvas, cv2.line(cover, start, end, 255, int(rng.integers(1, 4))), rng.random() * 255)


def draw_lookalike(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Ink that has the rhythm of a word and no letters: railings, windows, studs or scratches."""
    ink = np.zeros((height, width), np.uint8)
    kind, pitch = rng.random(), int(rng.uniform(0.25, 1) * height) + 3
    thickness = int(rng.integers(1, pitch // 3 + 2))
    if kind < 0.3:
        ink[:, np.arange(width) % pitch < thickness] = 255
        ink[np.arange(height) % int(rng.uniform(0.3, 1) * height + 1) < thickness] = 255
    elif kind < 0.5:
        for x in range(pitch // 2, width, pitch):
            cv2.circle(ink, (x, height // 2), min(pitch, height) // 3 + 1, 255, cv2.FILLED)
    elif kind < 0.75:
        ink[smooth_noise(ink.shape, rng.uniform(3, 10), rng) > rng.uniform(0, 0.4)] = 255
    else:
        points = (rng.random((3 + width // 12, 2)) * [width, height]).astype(np.int32)
        cv2.polylines(ink, [points], False, 255, min(thickness, 3))
    return ink
