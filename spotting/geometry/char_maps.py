import numpy as np

from spotting.text.alphabet import IGNORED, NO_CHARACTER


def char_map(grid: np.ndarray, char_boxes: np.ndarray | None, classes: list[int]) -> np.ndarray:
    """The class of each cell of a (rows, columns, 2) grid, given (characters, 4, 2) quads.

    A character owns its nearest cell and, in a map of several rows, the core of its box. The cells
    next to those are nearly as good a place, so they give no loss.
    """
    if char_boxes is None or len(char_boxes) != len(classes) or not classes:
        return np.full(grid.shape[:2], IGNORED)
    distances = np.linalg.norm(grid - char_boxes.mean(1)[:, None, None], axis=3)
    reach = distances.min((1, 2))
    if len(grid) > 1:
        edges = np.linalg.norm(char_boxes - np.roll(char_boxes, 1, 1), axis=2)
        reach = np.maximum(reach, edges.min(1) / 4)
    beyond = distances - reach[:, None, None]
    cell = np.linalg.norm(grid[0, 1] - grid[0, 0])
    nearest = beyond.min(0)
    around = np.where(nearest < 0.7 * cell, IGNORED, NO_CHARACTER)
    return np.where(nearest <= 0, np.array(classes)[beyond.argmin(0)], around)
