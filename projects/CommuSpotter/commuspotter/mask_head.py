"""The text instance mask, and its targets. L_ins of Eq. 17."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from spotting.layers.blocks import Residual, conv_block

_OVERSAMPLING = 4


class MaskHead(nn.Module):
    """(N, inputs, *size) features to (N, *size) logits."""

    def __init__(
        self, *, inputs: int, channels: int, size: Sequence[int], stride: Sequence[int]
    ) -> None:
        super().__init__()
        step = (stride[0], stride[1])
        self.reduce = nn.Conv2d(inputs, channels, step, step, bias=False)
        # Where a cell is in the box tells this word from a neighbour that reaches into it.
        self.position_embedding = nn.Parameter(
            torch.randn(channels, size[0] // step[0], size[1] // step[1]) * 0.1
        )
        self.convs = nn.Sequential(
            conv_block(channels, channels), Residual(channels), conv_block(channels, channels)
        )
        self.predictor = nn.ConvTranspose2d(channels, 1, step, step)

    def forward(self, features: Tensor) -> Tensor:
        return self.predictor(self.convs(self.reduce(features) + self.position_embedding))[:, 0]


def mask_targets(polygons: np.ndarray, boxes: np.ndarray, size: Sequence[int]) -> Tensor:
    """(N, *size): the share of each cell of each box that its polygon covers."""
    rows, columns = size
    extent = np.array([columns, rows]) * _OVERSAMPLING
    scales = extent / np.maximum(boxes[:, 2:] - boxes[:, :2], 1e-3)
    in_boxes = (polygons - boxes[:, None, :2]) * scales[:, None] - 0.5
    masks = np.empty((len(boxes), rows, columns), np.float32)
    for mask, polygon in zip(masks, in_boxes.clip(-1e4, 1e4).round().astype(np.int32), strict=True):
        fine = cv2.fillPoly(np.zeros(extent[::-1], np.uint8), [polygon], 255)
        mask[:] = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA) / 255
    return torch.from_numpy(masks)
