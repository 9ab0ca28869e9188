"""Other outlines for one word. Frames tend to repeat a misreading, and these break the habit."""

import numpy as np

from spotting.geometry.ribbons import from_sides, measure, sides_at

# In word heights: more at the start, more at the end, more above and below, and a slant.
_CHANGES = np.array(
    [
        [0, 0.5, 0, 0],
        [0.5, 0, 0, 0],
        [0, 0, 0, 0.3],
        [0, 0, 0, -0.3],
        [0.25, 0.25, 0, 0],
        [0, 0, 0.12, 0],
        [0.25, 0.25, 0.08, 0],
        [0, 0, -0.07, 0],
    ]
)


def views(ribbon: np.ndarray, first: int, count: int) -> np.ndarray:
    """(count, K, 2): the views from number `first` on, of a series that repeats."""
    changes = _CHANGES.take(np.arange(first, first + count), 0, mode="wrap")
    start, end, side, slant = changes.T[:, :, None]
    length, height = measure(ribbon)
    along = np.linspace(0, 1, len(ribbon) // 2)
    along = along + (end * along - start * (1 - along)) * min(height / length, 1)
    top, bottom = sides_at(np.repeat(ribbon[None], count, 0), along)
    down = bottom - top
    outward = side[..., None] * down + slant[..., None] / 2 * down[..., ::-1] * [1, -1]
    return from_sides(top - outward, bottom + outward)
