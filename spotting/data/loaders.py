from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, build_detection_test_loader
from detectron2.utils import comm
from torch.utils.data import DataLoader

from spotting.data.datasets import Record, read_photo
from spotting.data.replay import Replay
from spotting.data.scene_stream import SceneStream
from spotting.data.strip_stream import StripStream
from spotting.layers.batches import Batch, SceneBatch, StripBatch
from spotting.text.alphabet import Alphabet


def trains_on_strips(cfg: CfgNode) -> bool:
    return cfg.MODEL.META_ARCHITECTURE == "StripReader"


def build_train_loader(cfg: CfgNode) -> Iterable[Batch]:
    size, workers = cfg.SOLVER.IMS_PER_BATCH // comm.get_world_size(), cfg.DATALOADER.NUM_WORKERS
    stream: StripStream | SceneStream
    collate: Callable[[Any], Batch]
    if trains_on_strips(cfg):
        stream = StripStream(cfg, size)
        collate = partial(StripBatch.of, alphabet=Alphabet(cfg.MODEL.ALPHABET))
    else:
        stream, collate = SceneStream(cfg, size), SceneBatch.of
        if workers > 1:
            stream.fill_cache(workers)
    loader = DataLoader(stream, batch_size=None, num_workers=workers, collate_fn=collate)
    if not cfg.DATALOADER.REPLAY_BATCHES:
        return loader
    device = torch.empty(0, device=cfg.MODEL.DEVICE).device  # with this process's GPU's index
    return Replay(loader, cfg.DATALOADER.REPLAY_BATCHES, device)


def map_for_testing(record: Record) -> Record:
    """The photo at its own size: the models scale it themselves."""
    photo = read_photo(record)
    height, width = photo.shape[:2]
    image = torch.from_numpy(photo).permute(2, 0, 1)
    return {**record, "image": image, "height": height, "width": width}


def build_test_loader(cfg: CfgNode, dataset_name: str) -> DataLoader:
    return build_detection_test_loader(
        DatasetCatalog.get(dataset_name),
        mapper=map_for_testing,
        num_workers=cfg.DATALOADER.NUM_WORKERS,
    )
