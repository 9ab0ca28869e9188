"""Evaluators for photos. Predictions are gathered and scored on the first process."""

import json
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from spotting.evaluation.plan import Plan
from spotting.formats.coco_results import write_coco_results
from spotting.formats.files import replacing_text
from spotting.formats.json_results import write_json
from spotting.formats.labels import Label
from spotting.formats.photo_results import WeighedWord, best_first
from spotting.formats.submissions import write_submission_like
from spotting.metrics.photo_sets import score_photos
from spotting.metrics.protocols import PHOTO_PROTOCOLS, READING_PROTOCOLS
from spotting.metrics.texts import texts_agree
from spotting.results import PhotoResult, Word
from spotting.text.alphabet import Alphabet
from spotting.text.lexicon_distance import chances_of

Scores = dict[str, dict[str, float]]


class _PerPhotoEvaluator(DatasetEvaluator):
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._tallies: list[Any] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        self._tallies += map(self._tally, inputs, outputs)

    def evaluate(self) -> Scores | None:
        gathered = comm.gather(self._tallies)
        if not comm.is_main_process():
            return None
        return OrderedDict(self._summarise([tally for part in gathered for tally in part]))

    def _tally(self, record: dict[str, Any], output: dict[str, Any]) -> Any:
        raise NotImplementedError

    def _summarise(self, tallies: list[Any]) -> Scores:
        raise NotImplementedError


@dataclass(frozen=True)
class _Photo:
    labels: list[Label]
    result: PhotoResult
    coco_id: Any


class SpottingEvaluator(_PerPhotoEvaluator):
    """Scores under each protocol's name, such as "end_to_end", and again with each lexicon, such
    as "end_to_end_strong". The model's `alphabet` is for weighted lexicons."""

    def __init__(self, plan: Plan | None = None, alphabet: Alphabet | None = None) -> None:
        super().__init__()
        self._plan = plan or Plan()
        self._protocols = self._plan.among(PHOTO_PROTOCOLS)
        self._alphabet = alphabet

    def _tally(self, record: dict[str, Any], output: dict[str, Any]) -> _Photo:
        found = output["instances"].to("cpu")
        words = list(
            map(Word, found.pred_texts, found.scores.tolist(), found.pred_polygons.numpy())
        )
        if self._alphabet:
            words = [
                WeighedWord(
                    w.text, w.score, w.polygon, char_probs=chances_of(w.text, p, self._alphabet)
                )
                for w, p in zip(words, found.pred_char_probs.numpy(), strict=True)
            ]
        height, width = found.image_size
        result = PhotoResult(record.get("file_name"), width, height, best_first(words))
        return _Photo(record["labels"], result, record.get("coco_id", record.get("image_id")))

    def _summarise(self, tallies: list[_Photo]) -> Scores:
        photos = _by_name(tallies)
        truth = {name: photo.labels for name, photo in photos.items()}
        words = {name: photo.result.words for name, photo in photos.items()}
        scores, readings = {}, {"": words}
        self._save_predictions(photos)  # first, so that a bad lexicon doesn't lose them
        readings |= {f"_{name}": rule.apply(words) for name, rule in self._plan.lexicons.items()}
        for suffix, results in readings.items():
            if self._plan.folder:
                write_submission_like(truth, self._plan.folder / f"submission{suffix}.zip", results)
            for protocol in self._protocols:
                if not suffix or protocol in READING_PROTOCOLS:
                    key = protocol.replace("-", "_") + suffix
                    scores[key] = score_photos(protocol, truth, results, self._plan.rules)
        if self._plan.folder:
            write_json(self._plan.folder / "metrics.json", scores, indent=1)
        return {key: {n: s[n] for n in ("precision", "recall", "F")} for key, s in scores.items()}

    def _save_predictions(self, photos: Mapping[str, _Photo]) -> None:
        if folder := self._plan.folder:
            folder.mkdir(parents=True, exist_ok=True)
            with replacing_text(folder / "results.jsonl") as lines:
                lines.writelines(json.dumps(p.result.to_dict()) + "\n" for p in photos.values())
            by_id = {photo.coco_id: photo.result.words for photo in photos.values()}
            write_coco_results(folder / "coco_results.json", by_id)


def _by_name(photos: list[_Photo]) -> dict[str, _Photo]:
    """By stem, which is numbered where photos from different folders share one."""
    named, taken = {}, set()
    for number, photo in enumerate(photos, 1):
        name = Path(photo.result.file or "img").stem
        while name.casefold() in taken:
            name = f"{name}-{number}"
        taken.add(name.casefold())
        named[name] = photo
    return named


class WordAccuracyEvaluator(_PerPhotoEvaluator):
    """For `StripReader`: the share of labelled words that each reader gets right."""

    def _tally(self, record: dict[str, Any], output: dict[str, Any]) -> Any:
        return [
            (reader, texts_agree(label.text, text))
            for reader, texts in output["texts"].items()
            for label, text in zip(record["labels"], texts, strict=True)
            if label.cared_for
        ]

    def _summarise(self, tallies: list[Any]) -> Scores:
        marks: dict[str, list[bool]] = {}
        for reader, right in (pair for tally in tallies for pair in tally):
            marks.setdefault(reader, []).append(right)
        return {"word_accuracy": {reader: 100 * sum(m) / len(m) for reader, m in marks.items()}}
