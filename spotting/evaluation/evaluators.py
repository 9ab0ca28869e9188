from collections import OrderedDict
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from spotting.metrics.stills import count_matches, summarise, texts_agree
from spotting.results import Word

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


class SpottingEvaluator(_PerPhotoEvaluator):
    """Detection and end-to-end precision, recall and F."""

    def _tally(self, record: dict[str, Any], output: dict[str, Any]) -> Any:
        found = output["instances"].to("cpu")
        words = map(Word, found.pred_texts, found.scores.tolist(), found.pred_polygons.numpy())
        return count_matches(record["labels"], list(words))

    def _summarise(self, tallies: list[Any]) -> Scores:
        return summarise(tallies)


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
