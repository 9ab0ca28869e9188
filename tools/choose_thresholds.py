"""Tries MODEL.WORDS settings on validation sets, prints the best, and calibrates the scores."""

from argparse import ArgumentParser
from dataclasses import replace
from itertools import product
from statistics import mean
from typing import Any

import numpy as np
from detectron2.data import DatasetCatalog

import spotting.data  # noqa: F401  (registers the datasets)
from spotting.formats.records import Record, read_photo
from spotting.metrics.stills import Rules, count_matches, summarise
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import find_candidates
from spotting.runtime.spec import Engine, ModelSpec
from spotting.runtime.words import Candidate, calibration_terms, choose_words
from spotting.runtime.workers import map_in_order

CHOICES: dict[str, Any] = {
    "suspicion": (0.0, 0.5, 1.0, 1.5, 2.0),
    "reading_weight": (0.1, 0.2, 0.3),
    "min_score": [n / 20 for n in range(9, 18)],
}
RULES = Rules(letters_and_digits=True)
Photo = tuple[Record, tuple[int, ...], list[Candidate]]


def detect_and_read(engine: Engine, dataset: str) -> list[Photo]:
    engine, workers = engine.for_batches()

    def look(record: Record) -> Photo:
        image = read_photo(record)
        return record, image.shape[1::-1], find_candidates(image, engine)

    return list(map_in_order(look, DatasetCatalog.get(dataset), workers))


def f_scores(photos: list[Photo], spec: ModelSpec) -> list[float]:
    counts = (
        count_matches(record["labels"], choose_words(candidates, spec, size).words(), RULES)
        for record, size, candidates in photos
    )
    return [round(task["F"], 1) for task in summarise(counts).values()]


def calibrate(photos: list[Photo], spec: ModelSpec) -> list[float]:
    """Logistic regression, by Newton's method, on whether each reported word is right."""
    words, right = [], []
    for record, size, candidates in photos:
        by_reading = {id(candidate.reading): candidate for candidate in candidates}
        as_read = choose_words(candidates, replace(spec, language_weight=0), size).readings
        for word, reading in zip(
            choose_words(candidates, spec, size).words(), as_read, strict=True
        ):
            counts = count_matches(record["labels"], [word], RULES)
            if counts.predictions:
                words.append(by_reading[id(reading)])
                right.append(counts.read)
    terms, weights = calibration_terms(words, spec), np.zeros(3)
    for _ in range(20):
        chances = 1 / (1 + np.exp(-terms @ weights))
        curvature = terms.T * (chances * (1 - chances)) @ terms
        weights += np.linalg.solve(curvature, terms.T @ (right - chances))
    return weights.round(3).tolist()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", help="anything that `spotting read --model` takes")
    parser.add_argument("datasets", nargs="+")
    args = parser.parse_args()
    engine = load_engine(args.model)
    datasets = [detect_and_read(engine, name) for name in args.datasets]
    rows = []
    for values in product(*CHOICES.values()):
        spec = replace(engine.spec, **dict(zip(CHOICES, values, strict=True)), calibration=[])
        figures = [figure for photos in datasets for figure in f_scores(photos, spec)]
        rows.append((round(mean(figures), 2), values, figures, spec))
    rows.sort(key=lambda row: -row[0])
    print(f"mean F, ({', '.join(CHOICES).upper()}), [detection F, end-to-end F for each dataset]")
    for row in rows[:12]:
        print(*row[:3], sep="\t")
    everything = [photo for photos in datasets for photo in photos]
    print("CALIBRATION for the best:", calibrate(everything, rows[0][3]))
    print("for the model's own settings:", calibrate(everything, engine.spec))
