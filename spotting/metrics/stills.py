"""Detection and end-to-end scores for photos, by the ICDAR 2015 protocol, with no lexicon."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import shapely

from spotting.formats.labels import Label
from spotting.geometry.overlap import intersection_areas, over_union, shapes
from spotting.results import Word

_PUNCTUATION = frozenset("!?.:,*\"()·[]/'")


@dataclass(frozen=True)
class Counts:
    words: int = 0  # that are cared for
    predictions: int = 0  # that don't lie on a don't-care word
    found: int = 0
    read: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def texts_agree(truth: str, prediction: str) -> bool:
    """Case is ignored, and a prediction may lack one punctuation mark at either end."""
    truth, prediction = truth.upper(), prediction.upper()
    starts = {0, int(truth[:1] in _PUNCTUATION)}
    ends = {len(truth), len(truth) - (truth[-1:] in _PUNCTUATION)}
    return any(prediction == truth[start:end] for start in starts for end in ends)


def count_matches(labels: Sequence[Label], words: Sequence[Word]) -> Counts:
    """Each label, in order, takes the first free prediction with IoU over 0.5."""
    truth = shapes([label.polygon for label in labels])
    predicted = shapes([word.polygon for word in words])
    shared, areas = intersection_areas(truth, predicted), shapely.area(predicted)
    cared_for = np.array([label.cared_for for label in labels], bool)
    free = ~(shared[~cared_for] > 0.5 * areas).any(0)
    overlapping = over_union(shared, shapely.area(truth)[:, None], areas) > 0.5
    predictions, found, read = int(free.sum()), 0, 0
    for row in np.flatnonzero(cared_for).tolist():
        for match in np.flatnonzero(overlapping[row] & free)[:1].tolist():
            free[match] = False
            found += 1
            read += texts_agree(labels[row].text, words[match].text)
    return Counts(int(cared_for.sum()), predictions, found, read)


def summarise(per_photo: Iterable[Counts]) -> dict[str, dict[str, float]]:
    """Precision, recall and F, in percent."""
    total = sum(per_photo, Counts())
    return {
        task: {
            "precision": 100 * right / max(total.predictions, 1),
            "recall": 100 * right / max(total.words, 1),
            "F": 200 * right / max(total.predictions + total.words, 1),
        }
        for task, right in (("detection", total.found), ("end_to_end", total.read))
    }
