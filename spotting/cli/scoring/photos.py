from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spotting.cli.scoring import Job
from spotting.errors import SpottingError
from spotting.formats.coco_results import coco_image_ids, write_coco_results
from spotting.formats.label_sets import read_photo_truth
from spotting.formats.labels import Label
from spotting.formats.photo_results import on_stored_pixels, read_photo_results
from spotting.metrics.photo_sets import score_photos
from spotting.metrics.stills import Rules
from spotting.results import Word


def score(job: Job) -> dict[str, Any]:
    truth = read_photo_truth(job.truth)
    found = job.pair(truth, _results(job))
    if job.lexicon:
        from spotting.metrics.lexicons import LexiconRule

        rule = LexiconRule.locate(job.lexicon, [job.truth.absolute().parent], job.weighted)
        found = rule.apply(found)
    if job.save:
        _save(job.save, job, truth, found)
    rules = Rules(letters_and_digits=job.letters_and_digits, loose=job.loose)
    return score_photos(job.protocol, truth, found, rules)


def _results(job: Job) -> list[tuple[str, list[Word]]]:
    named = read_photo_results(job.results)
    if job.yx:
        named = [
            (name, [replace(word, polygon=word.polygon[:, ::-1]) for word in words])
            for name, words in named
        ]
    if job.stored_pixels:
        if job.results.suffix.lower() not in (".jsonl", ".json"):
            raise SpottingError("--stored-pixels needs JSON results, which say where photos are.")
        named = [(name, on_stored_pixels(words, Path(name))) for name, words in named]
    if job.results.suffix.lower() == ".json":
        stems = {str(number): stem for stem, number in coco_image_ids(job.truth).items()}
        named = [(stems.get(name, name), words) for name, words in named]
    return named


def _save(
    path: Path, job: Job, truth: Mapping[str, list[Label]], found: Mapping[str, list[Word]]
) -> None:
    if path.suffix.lower() == ".json":
        ids = coco_image_ids(job.truth)
        write_coco_results(path, {ids.get(name, name): words for name, words in found.items()})
    else:
        from spotting.formats.submissions import write_submission_like

        write_submission_like(truth, path, found)
