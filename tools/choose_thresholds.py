"""Tries MODEL.WORDS settings on validation sets, and prints the best."""

from argparse import ArgumentParser
from dataclasses import replace
from itertools import product
from statistics import mean

from detectron2.data import DatasetCatalog

from spotting.data.datasets import Record, read_photo
from spotting.metrics.stills import count_matches, summarise
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import Candidate, choose_words, find_candidates
from spotting.runtime.spec import Engine, ModelSpec

READING_WEIGHTS = (0, 0.1, 0.2, 0.3, 0.45)
MIN_SCORES = [n / 20 for n in range(7, 19)]
Photo = tuple[Record, tuple[int, ...], list[Candidate]]


def detect_and_read(engine: Engine, dataset: str) -> list[Photo]:
    photos = []
    for record in DatasetCatalog.get(dataset):
        image = read_photo(record)
        photos.append((record, image.shape[1::-1], list(find_candidates(image, engine))))
    return photos


def f_scores(photos: list[Photo], spec: ModelSpec) -> list[float]:
    counts = (
        count_matches(record["labels"], choose_words(candidates, spec, size).words())
        for record, size, candidates in photos
    )
    return [round(task["F"], 1) for task in summarise(counts).values()]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", help="anything that `spotting read --model` takes")
    parser.add_argument("datasets", nargs="+")
    args = parser.parse_args()
    engine = load_engine(args.model)
    datasets = [detect_and_read(engine, name) for name in args.datasets]
    rows = []
    for weight, score in product(READING_WEIGHTS, MIN_SCORES):
        spec = replace(engine.spec, reading_weight=weight, min_score=score)
        figures = [figure for photos in datasets for figure in f_scores(photos, spec)]
        rows.append((round(mean(figures), 2), weight, score, figures))
    print("mean F, READING_WEIGHT, MIN_SCORE, [detection F, end-to-end F for each dataset]")
    for row in sorted(rows, reverse=True)[:8]:
        print(*row, sep="\t")
