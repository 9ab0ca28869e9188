from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import inf
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog

from spotting.errors import SpottingError
from spotting.synthesis.texts import pick


class Mixture[T]:
    """Draws a set by its ratio, however large it is, and then one of its members."""

    def __init__(self, sets: Sequence[Sequence[T]], ratios: Sequence[float] = ()) -> None:
        pairs = zip(sets, ratios or [1] * len(sets), strict=True)
        kept = [(members, ratio) for members, ratio in pairs if len(members) and ratio]
        self._sets = [members for members, _ in kept]
        self._ends = np.cumsum([ratio for _, ratio in kept])

    def __bool__(self) -> bool:
        return bool(self._sets)

    def interleaved(self) -> Iterator[T]:
        """Every member once, taking from each set in turn."""
        return (member for row in zip_longest(*self._sets) for member in row if member is not None)

    def draw(self, rng: np.random.Generator) -> T:
        return pick(self._sets[self._ends.searchsorted(rng.random() * self._ends[-1])], rng)


def training_sets(cfg: CfgNode) -> dict[str, Any]:
    """A stream's "datasets" and "ratios". A dataset whose ratio is 0 is not loaded."""
    names = cfg.DATASETS.TRAIN
    ratios = cfg.DATASETS.RATIOS or [1] * len(names)
    usable = all(isinstance(ratio, int | float) and 0 <= ratio < inf for ratio in ratios)
    if len(ratios) != len(names) or not usable or (names and not any(ratios)):
        raise SpottingError(
            f"DATASETS.RATIOS is {list(ratios)}, but DATASETS.TRAIN is {list(names)}. Give each "
            "dataset a number, none negative and not all 0, or give [] for equal shares."
        )
    datasets = []
    for name in (name for name, ratio in zip(names, ratios, strict=True) if ratio):
        if name not in DatasetCatalog:
            raise SpottingError(
                f"There is no dataset {name!r}. datasets/README.md lists the built-in ones, and "
                "DATASETS.OWN adds your own."
            )
        datasets.append(DatasetCatalog.get(name))
        if not len(datasets[-1]):
            raise SpottingError(f"The dataset {name} is empty.")
        if datasets[-1][0].get("labelled") is False:
            raise SpottingError(f"The dataset {name} has no labels to train on.")
    return {"datasets": datasets, "ratios": [ratio for ratio in ratios if ratio]}
