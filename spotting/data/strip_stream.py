"""Batches of real and synthetic strips, for pre-training the strip encoder."""

from collections import defaultdict
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.data import DatasetCatalog

from spotting.data.datasets import Record, read_photo
from spotting.data.sources import build_typesetter, text_free_patch
from spotting.data.stream import BatchStream
from spotting.geometry import ribbons, strips
from spotting.geometry.char_maps import char_map
from spotting.synthesis.camera import degrade
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.texts import pick
from spotting.synthesis.words import WordPicture, synthetic_word
from spotting.text.alphabet import Alphabet

_TYPICAL_WIDTH = 96


class StripStream(BatchStream):
    """A batch is a few groups; a group is {"strips", "texts", "char_maps"} at one strip width."""

    @configurable
    def __init__(
        self,
        *,
        datasets: list[list[Record]],
        typesetter: Typesetter,
        alphabet: Alphabet,
        synthetic_share: float,
        group_size: int,
        groups: int,
    ) -> None:
        self._typesetter, self._alphabet = typesetter, alphabet
        self._synthetic_share, self._group_size, self._groups = synthetic_share, group_size, groups
        self._waiting: dict[int, list[tuple[np.ndarray, str, np.ndarray]]] = defaultdict(list)
        self._real: list[list[WordPicture]] = []
        self._backgrounds = []
        rng = np.random.default_rng(0)
        for records in datasets:
            self._real.append([])
            for record in records:
                photo = read_photo(record)
                self._real[-1] += _real_words(photo, record, alphabet)
                self._backgrounds.append(text_free_patch(photo, record["labels"], 96, rng))

    @classmethod
    def from_config(cls, cfg: CfgNode, batch_size: int) -> dict[str, Any]:
        return {
            "datasets": [DatasetCatalog.get(name) for name in cfg.DATASETS.TRAIN],
            "typesetter": build_typesetter(cfg),
            "alphabet": Alphabet(cfg.MODEL.ALPHABET),
            "synthetic_share": cfg.SYNTHESIS.SHARE,
            "group_size": cfg.INPUT.STRIP_GROUP,
            "groups": max(1, batch_size // cfg.INPUT.STRIP_GROUP),
        }

    def draw_batch(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        return [self._draw_group(rng) for _ in range(self._groups)]

    def _draw_group(self, rng: np.random.Generator) -> dict[str, Any]:
        while True:
            word = self._draw_word(rng)
            ribbon = ribbons.resample(word.ribbon[None], 16)
            ribbon = ribbons.jitter(ribbon, rng.uniform(0.01, 0.09), rng)
            width = int(strips.strip_widths(ribbon)[0])
            strip = strips.StripCutter(word.grey).cut(ribbon, width)[0]
            waiting = self._waiting[width]
            columns = strips.sampling_grid(ribbon, 1, width // strips.COLUMN)[0]
            classes = self._alphabet.encode(word.text)
            waiting.append((strip, word.text, char_map(columns, word.char_boxes, classes)))
            if len(waiting) * max(width, _TYPICAL_WIDTH) >= self._group_size * _TYPICAL_WIDTH:
                pictures, texts, char_maps = zip(*self._waiting.pop(width), strict=True)
                return {
                    "strips": torch.from_numpy(np.stack(pictures)),
                    "texts": list(texts),
                    "char_maps": torch.from_numpy(np.stack(char_maps)),
                }

    def _draw_word(self, rng: np.random.Generator) -> WordPicture:
        if rng.random() < self._synthetic_share:
            return synthetic_word(self._typesetter, self._backgrounds, rng)
        word = pick(pick(self._real, rng), rng)
        grey = word.grey
        height = ribbons.measure(word.ribbon)[1]
        if rng.random() < 0.5:
            grey = degrade(grey, 0.04 * height, rng)
        curve = (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.3)) * 255
        grey = cv2.LUT(grey, (255 - curve if rng.random() < 0.3 else curve).astype(np.uint8))
        return WordPicture(grey, word.ribbon, word.text)


def _real_words(photo: np.ndarray, record: Record, alphabet: Alphabet) -> list[WordPicture]:
    words = []
    for label in record["labels"]:
        ribbon = ribbons.as_ribbon(label.polygon)
        if ribbon is None or not label.cared_for or not alphabet.encode(label.text):
            continue
        length, height = ribbons.measure(ribbon)
        if length < 0.17 * height * len(label.text):  # labelled across the way it reads
            continue
        box = ribbons.bounds(ribbon) + 0.6 * height * np.array([-1, -1, 1, 1])
        left, top, right, bottom = box.clip(0).astype(int)
        crop = photo[top:bottom, left:right]
        if crop.size:
            zoom = min(1.0, 40 / float(height))
            grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
            grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            words.append(WordPicture(grey, (ribbon - [left, top]) * zoom, label.text))
    return words
