"""The config's data keys, and the datasets that DATASETS.OWN describes."""

from functools import partial
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog

from spotting.data.datasets import VALIDATION_PHOTOS, Record, register, split_off
from spotting.errors import SpottingError
from spotting.formats.own_data import read_own_data

_own_names: set[str] = set()


def add_data_config(cfg: CfgNode) -> None:
    # How often each of DATASETS.TRAIN is drawn from, as weights. Empty for equally often.
    cfg.DATASETS.RATIOS = []
    # `NAME: PATH` or `NAME: [LABELS, PICTURES]` registers NAME, NAME_train and NAME_val.
    cfg.DATASETS.OWN = CfgNode(new_allowed=True)
    # Decoded training pictures to keep. Loading processes share photos, but not videos' frames.
    cfg.DATALOADER.CACHE_MB = 0
    # When no new batch is ready, a step repeats one of the last this many. With 0 it waits.
    cfg.DATALOADER.REPLAY_BATCHES = 0


def register_from_config(cfg: CfgNode) -> None:
    """Nothing is read until it is used, so a checkpoint's config loads without its data."""
    own = cfg.DATASETS.OWN
    loaders = {
        f"{name}_{split}": partial(_load, name, paths, split)
        for name, paths in own.items()
        for split in ("train", "val")
    } | {str(name): partial(_load, name, paths) for name, paths in own.items()}
    for name, load in loaders.items():
        if name in DatasetCatalog:
            if name not in _own_names:
                raise SpottingError(f"DATASETS.OWN: {name} is already a dataset. Use another name.")
            DatasetCatalog.remove(name)
        register(name, load)
        _own_names.add(name)


def _load(name: str, paths: Any, split: str | None = None) -> list[Record]:
    paths = paths if isinstance(paths, list | tuple) else [paths]
    if len(paths) not in (1, 2) or not all(isinstance(p, str | int) and p for p in paths):
        raise SpottingError(
            f"Set DATASETS.OWN.{name} to the path of your labelled data, or to [LABELS, PICTURES]."
        )
    labels, *pictures = (Path(str(path)).expanduser() for path in paths)
    records = read_own_data(labels, pictures[0] if pictures else None)
    if not split:
        return records
    if len(records) < 2:
        raise SpottingError(f"{name} has one photo or video, too few to split. Use it as {name}.")
    return split_off(records, min(max(len(records) // 10, 1), VALIDATION_PHOTOS), split)
