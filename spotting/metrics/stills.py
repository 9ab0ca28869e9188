"""Detection, end-to-end and word-spotting scores for photos, by the ICDAR2015 protocol."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from spotting.formats.labels import DONT_CARE, Label
from spotting.metrics.overlaps import HALF, Overlap, measure_overlaps
from spotting.metrics.texts import dictionary_word, letters_and_digits_agree, texts_agree
from spotting.results import Word


@dataclass(frozen=True)
class Rules:
    word_spotting: bool = False  # only plain words of three letters or more are cared for
    letters_and_digits: bool = False  # other characters are ignored, on both sides
    loose: bool = False  # either word's centre inside the other is overlap enough


OFFICIAL = Rules()


@dataclass(frozen=True)
class Counts:
    words: int = 0  # that are cared for
    predictions: int = 0  # that don't lie on a don't-care word
    found: int = 0
    read: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))

    def scores(self, reading: bool = False) -> dict[str, float]:
        right = self.read if reading else self.found
        totals = {"matches": right, "predictions": self.predictions, "words": self.words}
        return rates(right, self.predictions, right, self.words) | totals


def overlaps_of(
    photos: Iterable[tuple[Sequence[Label], Sequence[Word]]], slight: bool = False
) -> list[Overlap]:
    polygons = (
        ([x.polygon for x in labels], [x.polygon for x in words]) for labels, words in photos
    )
    return measure_overlaps(polygons, slight=slight)


def count_matches(
    labels: Sequence[Label], words: Sequence[Word], rules: Rules = OFFICIAL
) -> Counts:
    """For one photo, with its words best first."""
    [overlap] = overlaps_of([(labels, words)])
    return match(overlap, [label.text for label in labels], [word.text for word in words], rules)


def match(overlap: Overlap, truth: Sequence[str], readings: Sequence[str], rules: Rules) -> Counts:
    """Each label, in order, takes the first free prediction with IoU over 0.5, right or not."""
    if rules.word_spotting:
        truth = [dictionary_word(text) for text in truth]
    agree = letters_and_digits_agree if rules.letters_and_digits else texts_agree
    cared_for = np.array([text != DONT_CARE for text in truth], bool)
    counted = overlap.counted(cared_for)
    close = overlap.iou > HALF
    if rules.loose:
        close |= overlap.centred
    candidates = [
        (row, column, agree(truth[row], readings[column]))
        for row, column in np.argwhere(close & cared_for[:, None] & counted).tolist()
    ]
    if rules.loose:  # a word is then close to its neighbours too, and must not use them up
        candidates.sort(key=lambda candidate: not candidate[2])
    rows, columns, read = set(), set(), 0
    for row, column, right in candidates:
        if row not in rows and column not in columns:
            rows.add(row)
            columns.add(column)
            read += right
    return Counts(int(cared_for.sum()), int(counted.sum()), len(rows), read)


def rates(precise: float, predictions: int, recalled: float, words: int) -> dict[str, float]:
    """Precision, recall and F, in percent, from the credit that each side has earned."""
    precision, recall = 100 * precise / max(predictions, 1), 100 * recalled / max(words, 1)
    harmonic_mean = 2 * precision * recall / (precision + recall or 1)
    return {"precision": precision, "recall": recall, "F": harmonic_mean}


def summarise(per_photo: Iterable[Counts]) -> dict[str, dict[str, float]]:
    total = sum(per_photo, Counts())
    return {
        task: rates(right, total.predictions, right, total.words)
        for task, right in (("detection", total.found), ("end_to_end", total.read))
    }
