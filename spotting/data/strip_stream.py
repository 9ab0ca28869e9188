"""Batches of real and synthetic strips, for pre-training the strip encoder."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable

from spotting.data.mixture import Mixture, training_sets
from spotting.data.sources import build_backgrounds, build_typesetter
from spotting.data.stream import BatchStream
from spotting.formats.label_checks import runs_across
from spotting.formats.records import Record, read_photo, some_photos
from spotting.geometry import ribbons, strips
from spotting.geometry.char_maps import char_map
from spotting.geometry.scales import zoomed
from spotting.synthesis import effects
from spotting.synthesis.backgrounds import Backgrounds, text_free_patch
from spotting.synthesis.camera import degrade
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.words import BACKGROUND_SIZE, WordPicture, synthetic_decoy, synthetic_word
from spotting.text.alphabet import NO_CHARACTER, Alphabet

_TYPICAL_WIDTH = 96
_MOST_PHOTOS = 5000  # of one dataset, since their words are kept in memory
_OWN_BACKGROUNDS = 1000
_DECOY_SHARE = 0.03  # of the synthetic samples


class StripStream(BatchStream):
    """A batch is a few groups; a group is {"strips", "texts", "char_maps"} at one strip width."""

    @configurable
    def __init__(
        self,
        *,
        datasets: Sequence[Sequence[Record]],
        typesetter: Typesetter,
        alphabet: Alphabet,
        synthetic_share: float,
        group_size: int,
        groups: int,
        ratios: Sequence[float] = (),
        backgrounds: Backgrounds | None = None,
    ) -> None:
        self._typesetter, self._alphabet = typesetter, alphabet
        self._synthetic_share, self._group_size, self._groups = synthetic_share, group_size, groups
        self._waiting: dict[int, list[WordPicture]] = defaultdict(list)
        self._ready: deque[dict[str, Any]] = deque()
        self._backgrounds = (
            [] if datasets else [np.full((BACKGROUND_SIZE, BACKGROUND_SIZE, 3), 128, np.uint8)]
        )
        rng = np.random.default_rng(0)
        real: list[list[WordPicture]] = [[] for _ in datasets]
        for words, records in zip(real, datasets, strict=True):
            for record in some_photos(records, _MOST_PHOTOS):
                photo = read_photo(record)
                words += _real_words(photo, record, alphabet)
                patch = text_free_patch(photo, record["labels"], BACKGROUND_SIZE, rng)
                self._backgrounds.append(patch)
        if backgrounds:
            self._backgrounds = [backgrounds.draw(rng) for _ in range(_OWN_BACKGROUNDS)]
        self._real = Mixture(real, ratios)

    @classmethod
    def from_config(cls, cfg: CfgNode, batch_size: int) -> dict[str, Any]:
        return {
            **training_sets(cfg),
            "typesetter": build_typesetter(cfg),
            "backgrounds": build_backgrounds(cfg, BACKGROUND_SIZE),
            "alphabet": Alphabet(cfg.MODEL.ALPHABET),
            "synthetic_share": cfg.SYNTHESIS.SHARE,
            "group_size": cfg.INPUT.STRIP_GROUP,
            "groups": max(1, batch_size // cfg.INPUT.STRIP_GROUP),
        }

    def draw_batch(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        while len(self._ready) < self._groups:
            self._draw_words(rng)
        return [self._ready.popleft() for _ in range(self._groups)]

    def _draw_words(self, rng: np.random.Generator) -> None:
        """Geometry is done for many words at once: alone, it costs as much as drawing them."""
        words = [self._draw_word(rng) for _ in range(self._group_size)]
        words.sort(key=lambda word: len(word.ribbon))
        outlines = np.concatenate(
            [
                ribbons.resample(
                    np.array([w.ribbon for w in words if len(w.ribbon) == n]),
                    ribbons.OUTLINE_POINTS,
                )
                for n in sorted({len(word.ribbon) for word in words})
            ]
        )
        spreads = 0.01 + rng.exponential(0.045, (len(words), 1, 1)).clip(max=0.13)
        outlines = ribbons.jitter(outlines, spreads, rng)
        widths = strips.strip_widths(outlines).tolist()
        for word, outline, width in zip(words, outlines, widths, strict=True):
            waiting = self._waiting[width]
            waiting.append(replace(word, ribbon=outline))
            if len(waiting) * max(width, _TYPICAL_WIDTH) >= self._group_size * _TYPICAL_WIDTH:
                self._ready.append(self._cut(self._waiting.pop(width), width))

    def _cut(self, words: list[WordPicture], width: int) -> dict[str, Any]:
        outlines = np.array([word.ribbon for word in words])
        cutters = [strips.StripCutter(word.grey) for word in words]
        columns = strips.sampling_grid(outlines, 1, width // strips.COLUMN)
        char_maps = [
            char_map(cells, word.char_boxes, self._alphabet.encode(word.text))
            if word.text
            else np.full(cells.shape[:2], NO_CHARACTER)
            for word, cells in zip(words, columns, strict=True)
        ]
        return {
            "strips": torch.from_numpy(strips.cut_strips(cutters, outlines, width)),
            "texts": [word.text for word in words],
            "char_maps": torch.from_numpy(np.stack(char_maps)),
        }

    def _draw_word(self, rng: np.random.Generator) -> WordPicture:
        if rng.random() < self._synthetic_share or not self._real:
            draw = synthetic_decoy if rng.random() < _DECOY_SHARE else synthetic_word
            return draw(self._typesetter, self._backgrounds, rng)
        return _vary(self._real.draw(rng), rng)


def _vary(word: WordPicture, rng: np.random.Generator) -> WordPicture:
    """Real words are few, and each is met many times."""
    canvas = 255 * (word.grey / np.float32(255)) ** np.float32(np.exp(rng.normal(0, 0.3)))
    canvas *= 1 + rng.uniform(0, 0.3) * effects.smooth_noise(canvas.shape, len(canvas) / 2, rng)
    effects.disturb(canvas, rng)
    grey = canvas.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        grey = degrade(grey, 0.02 * min(grey.shape), rng)
    ripple = rng.normal(0, 0.012 * min(grey.shape), word.ribbon.shape)
    return WordPicture(255 - grey if rng.random() < 0.3 else grey, word.ribbon + ripple, word.text)


def _real_words(photo: np.ndarray, record: Record, alphabet: Alphabet) -> list[WordPicture]:
    words = []
    for label in record["labels"]:
        ribbon = ribbons.as_ribbon(label.polygon)
        if ribbon is None or not label.cared_for or not alphabet.encode(label.text):
            continue
        if runs_across(ribbon, label.text):
            continue
        height = ribbons.measure(ribbon)[1]
        box = ribbons.bounds(ribbon) + 0.6 * height * np.array([-1, -1, 1, 1])
        left, top, right, bottom = box.clip(0).astype(int)
        crop = photo[top:bottom, left:right]
        if crop.size:
            zoom = min(1.0, 40 / float(height))
            grey = zoomed(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), zoom)
            ribbon = (
                ribbons.resample(ribbon[None], ribbons.OUTLINE_POINTS)[0] - [left, top]
            ) * zoom
            words.append(WordPicture(grey, ribbon, label.text))
    return words
