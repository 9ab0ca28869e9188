from collections.abc import Sequence

from torch import Tensor, nn

from spotting.layers.blocks import Residual, conv_block, normalised


class StripEncoder(nn.Module):
    """(N, 32, width) grey bytes to (N, channels, 1, width / 4) features."""

    def __init__(self, *, widths: Sequence[int], channels: int) -> None:
        super().__init__()
        stem, low, middle, high = widths
        self.stages = nn.Sequential(
            conv_block(1, stem, 5, 2),
            conv_block(stem, stem),
            conv_block(stem, low, stride=2),
            Residual(low),
            conv_block(low, middle, stride=(2, 1)),
            Residual(middle),
            conv_block(middle, high, stride=(2, 1)),
            Residual(high),
            nn.Conv2d(high, channels, (2, 1), bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
        )

    def forward(self, strips: Tensor) -> Tensor:
        return self.stages(normalised(strips))
