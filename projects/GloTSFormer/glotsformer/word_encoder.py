"""Eq. 5 up to the LSTM, and the pooling that makes one tracking embedding of the LSTM's states."""

from collections.abc import Sequence

from torch import Tensor, nn

from spotting.layers.blocks import conv_block
from spotting.layers.rotated_roi import RotatedRoIAlign

_SEGMENTS = 4


class RoIEncoder(nn.Module):
    """conv(r-roi(X)): (N, 5) rotated boxes to (N, channels, 1, columns)."""

    def __init__(self, *, inputs: int, channels: int, size: Sequence[int], stride: int) -> None:
        super().__init__()
        self.pooler = RotatedRoIAlign(size, [stride])
        self.convs = nn.Sequential(
            conv_block(inputs, channels, stride=(2, 1)),
            nn.Conv2d(channels, channels, ((size[0] + 1) // 2, 3), padding=(0, 1)),
            nn.ReLU(),
        )

    def forward(self, features: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
        return self.convs(self.pooler([features], boxes, images))


class EmbeddingPool(nn.Module):
    """(N, columns, channels) to (N, size). Quarters are averaged apart, to keep letter order."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        self.project = nn.Linear(_SEGMENTS * channels, size)

    def forward(self, states: Tensor) -> Tensor:
        words, _, channels = states.shape
        return self.project(states.reshape(words, _SEGMENTS, -1, channels).mean(2).flatten(1))
