"""DetEval as Total-Text uses it, in which a split or merged word earns most of its credit."""

import numpy as np

from spotting.metrics.overlaps import HALF, Overlap

_COVERED = 0.7  # the share of a label that a match covers
_FILLED = 0.6  # the share of a prediction that its label fills
_SCATTERED_CREDIT = 0.8


def credits(overlap: Overlap, cared_for: np.ndarray) -> tuple[float, int, float, int]:
    """One photo's credit towards precision, predictions, credit towards recall, and words."""
    # The published script adds a pixel to the area here.
    counted = ~(overlap.shared[~cared_for] > HALF * (overlap.predicted_areas + 1)).any(0)
    shared = overlap.shared[cared_for][:, counted]
    covered = (shared / overlap.truth_areas[cared_for].clip(1e-9)).round(2)
    filled = (shared / overlap.predicted_areas[counted].clip(1e-9)).round(2)
    words, predictions = shared.shape

    covering, filling = covered > _COVERED, filled > _FILLED
    matched = _alone(covering) & _alone(filling)
    free_words, free_predictions = ~matched, ~covering[matched].any(0)
    precise = recalled = float(matched.sum())

    whole = (covered >= _COVERED) & (filled >= _FILLED)
    splits = _scattered(covered, _COVERED, filled, whole, free_words, free_predictions)
    merges = _scattered(filled.T, _FILLED, covered.T, whole.T, free_predictions, free_words)
    precise += splits[1] + merges[0]
    recalled += splits[0] + merges[1]
    return precise, predictions, recalled, words


def _alone(marks: np.ndarray) -> np.ndarray:
    """The rows with exactly one mark, which is also the only one in its column."""
    return marks @ marks.sum(0) == 1


def _scattered(
    row_shares: np.ndarray,
    enough: float,
    column_shares: np.ndarray,
    whole: np.ndarray,
    free_rows: np.ndarray,
    free_columns: np.ndarray,
) -> tuple[float, float]:
    """Matches each free row that touches several columns with the free ones that lie mostly within
    it, and marks them as taken. Returns the rows' credit and the columns'."""
    row_credit = column_credit = 0.0
    for row in np.flatnonzero(free_rows & ((row_shares > 0).sum(1) > 1)):
        pieces = np.flatnonzero((column_shares[row] >= _FILLED) & free_columns)
        single = len(pieces) == 1
        if whole[row, pieces[0]] if single else row_shares[row, pieces].sum() >= enough:
            credit = 1.0 if single else _SCATTERED_CREDIT
            row_credit += credit
            column_credit += credit * len(pieces)
            free_rows[row] = free_columns[pieces] = False
    return row_credit, column_credit
