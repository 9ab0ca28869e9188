"""The text recognition module up to its readers: Eq. 8's features, and what is made of them."""

from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from torch import Tensor, nn
from torch.nn import functional as F

from commuspotter.conversation import Conversation, build_conversation
from commuspotter.mask_head import MaskHead
from spotting.layers.blocks import RoIJoin, conv_block
from spotting.runtime.outlines import ROI_GRID

_MARGIN = 0.08  # of a box's size, on each side: a mask can then reach past a box that is too tight


def with_margin(boxes: Tensor) -> Tensor:
    margin = (boxes[:, 2:] - boxes[:, :2]) * _MARGIN
    return torch.cat([boxes[:, :2] - margin, boxes[:, 2:] + margin], 1)


def box_grids(boxes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(N, rows, columns, 2): the centres of each box's cells."""
    shares = np.dstack(
        np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    )
    return boxes[:, None, None, :2] + shares * (boxes[:, 2:] - boxes[:, :2])[:, None, None]


class RecognitionModule(nn.Module):
    @configurable
    def __init__(
        self, *, conversation: Conversation, mask_head: MaskHead, channels: int, with_strips: bool
    ) -> None:
        super().__init__()
        self.conversation, self.mask_head = conversation, mask_head
        inputs = conversation.output_shape.channels
        self.roi_join = RoIJoin(inputs * ROI_GRID[0], channels) if with_strips else None
        self.trunk = None if with_strips else conv_block(inputs, channels)

    @classmethod
    def from_config(cls, cfg: CfgNode, shapes: dict[str, ShapeSpec]) -> dict[str, Any]:
        recognition = cfg.MODEL.COMMUSPOTTER.RECOGNITION
        return {
            "conversation": build_conversation(cfg, shapes, detection=False),
            "mask_head": MaskHead(
                inputs=cfg.MODEL.FPN.OUT_CHANNELS,
                channels=recognition.MASK_CHANNELS,
                size=recognition.SIZE,
                stride=recognition.MASK_STRIDE,
            ),
            "channels": cfg.MODEL.READING.CHANNELS,
            "with_strips": cfg.MODEL.STRIP_ENCODER.ENABLED,
        }

    def reader_input(
        self, features: Tensor, grids: Tensor, strip_features: Tensor | None
    ) -> Tensor:
        """The paper reads the box. With strips, the box's features are straightened to match."""
        if self.trunk:
            return self.trunk(features)
        assert self.roi_join
        straight = F.grid_sample(
            features, grids.to(features.dtype), padding_mode="border", align_corners=False
        )
        return self.roi_join(strip_features, straight.flatten(1, 2)[:, :, None])
