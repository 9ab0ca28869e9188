from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, build_detection_test_loader
from detectron2.utils import comm
from torch.utils.data import DataLoader

from spotting.data.datasets import Record, read_photo
from spotting.data.scene_stream import SceneStream
from spotting.data.strip_stream import StripStream


def _unchanged(batch: Any) -> Any:
    return batch


def trains_on_strips(cfg: CfgNode) -> bool:
    return cfg.MODEL.META_ARCHITECTURE == "StripReader"


def build_train_loader(cfg: CfgNode) -> DataLoader:
    kind = StripStream if trains_on_strips(cfg) else SceneStream
    stream = kind(cfg, cfg.SOLVER.IMS_PER_BATCH // comm.get_world_size())
    return DataLoader(
        stream, batch_size=None, num_workers=cfg.DATALOADER.NUM_WORKERS, collate_fn=_unchanged
    )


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
