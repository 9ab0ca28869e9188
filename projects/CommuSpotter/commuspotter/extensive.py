"""Extensive Representation: each pyramid level takes in its neighbour, Eq. 1 and 5."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.layers.blocks import conv_block


class ExtensiveRepresentation(nn.Module):
    """Takes and gives maps from finest to coarsest. The level with no neighbour is unchanged."""

    def __init__(self, *, levels: int, channels: int, inner: int, top_down: bool) -> None:
        super().__init__()
        self.top_down = top_down
        self.gcm = nn.ModuleList(
            nn.Sequential(
                conv_block(2 * channels, inner, (1, 3)), conv_block(inner, channels, (3, 1))
            )
            for _ in range(levels - 1)
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        pairs = zip(self.gcm, maps[:-1], maps[1:], strict=True)
        if self.top_down:
            return [
                *(
                    gcm(torch.cat([F.interpolate(coarse, scale_factor=2.0), fine], 1))
                    for gcm, fine, coarse in pairs
                ),
                maps[-1],
            ]
        return [
            maps[0],
            *(gcm(torch.cat([F.avg_pool2d(fine, 2), coarse], 1)) for gcm, fine, coarse in pairs),
        ]
