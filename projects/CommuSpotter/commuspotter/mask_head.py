"""The text instance mask, and its targets. L_ins of Eq. 17."""

from collections.abc import Sequence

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


def mask_targets(polygons: Tensor, boxes: Tensor, size: Sequence[int]) -> Tensor:
    """(N, *size): the share of each cell of each box that its polygon covers."""
    rows, columns = size
    starts, extents = boxes[:, None, :2], (boxes[:, None, 2:] - boxes[:, None, :2]).clamp(min=1e-3)
    shares = (polygons - starts) / extents
    x, y = shares[..., :1] * columns, shares[..., 1:] * (rows * _OVERSAMPLING)
    next_x, next_y = x.roll(1, 1), y.roll(1, 1)
    lines = torch.arange(rows * _OVERSAMPLING, device=boxes.device) + 0.5
    # Each edge that crosses a line adds, or takes away, all of that line to its left.
    signs = (y <= lines).float() - (next_y <= lines).float()
    crossings = torch.where(signs == 0, 0, x + (lines - y) / (next_y - y) * (next_x - x))
    left = (crossings[..., None] - torch.arange(columns, device=boxes.device)).clamp_(0, 1)
    covered = left.mul_(signs[..., None]).sum(1).abs_().clamp_(max=1)
    return covered.unflatten(1, (rows, _OVERSAMPLING)).mean(2)
