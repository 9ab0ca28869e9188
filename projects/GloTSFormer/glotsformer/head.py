"""The detection head: YOLOX's decoupled head, with a branch for a word's four corners."""

from dataclasses import dataclass
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from torch import Tensor, nn

from spotting.layers.blocks import conv_block

_RARE = -4.6  # the logit of 1%, where scores start
_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


@dataclass(frozen=True)
class CellPredictions:
    """For each of an image's M cells, over all levels."""

    centres: Tensor  # (M, 2)
    strides: Tensor  # (M,)
    objectness: Tensor  # (B, M) logits
    classes: Tensor  # (B, M) logits
    geometry: Tensor  # (B, M, 12), for `decode`

    def scores(self) -> Tensor:
        return (self.objectness.sigmoid() * self.classes.sigmoid()).sqrt()

    def decode(self, images: int | slice, cells: Tensor | slice) -> tuple[Tensor, Tensor]:
        """Boxes and quads. A corner is an offset from the box's, in box sizes."""
        geometry, strides = self.geometry[images][..., cells, :], self.strides[cells][:, None]
        centres = self.centres[cells] + geometry[..., :2] * strides
        sizes = geometry[..., 2:4].clamp(max=5).exp() * 3 * strides
        offsets = geometry[..., 4:].reshape(*geometry.shape[:-2], -1, 4, 2)
        offsets = offsets * 0.25 + geometry.new_tensor(_CORNERS)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)
        return boxes, centres.unsqueeze(-2) + offsets * sizes.unsqueeze(-2)


class _LevelHead(nn.Module):
    def __init__(self, inputs: int, channels: int, convs: int) -> None:
        super().__init__()
        self.stem = conv_block(inputs, channels, 1)
        self.class_tower, self.regression_tower = (
            nn.Sequential(*(conv_block(channels, channels) for _ in range(convs))) for _ in range(2)
        )
        self.classes = nn.Conv2d(channels, 1, 1)
        self.objectness = nn.Conv2d(channels, 1, 1)
        self.box = nn.Conv2d(channels, 4, 1)
        self.corners = nn.Conv2d(channels, 8, 1)
        starts = ((self.classes, _RARE), (self.objectness, _RARE), (self.box, 0), (self.corners, 0))
        for layer, bias in starts:
            assert layer.bias is not None
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.constant_(layer.bias, bias)

    def forward(self, features: Tensor) -> Tensor:
        """(B, cells, 14)."""
        features = self.stem(features)
        shape = self.regression_tower(features)
        classes = self.classes(self.class_tower(features))
        outputs = [self.objectness(shape), classes, self.box(shape), self.corners(shape)]
        return torch.cat(outputs, 1).flatten(2).transpose(1, 2)


class QuadHead(nn.Module):
    @configurable
    def __init__(self, *, input_shapes: dict[str, ShapeSpec], channels: int, convs: int) -> None:
        super().__init__()
        self.strides = {name: shape.stride for name, shape in input_shapes.items()}
        self.levels = nn.ModuleList(
            _LevelHead(shape.channels, channels, convs) for shape in input_shapes.values()
        )

    @classmethod
    def from_config(cls, cfg: CfgNode, shapes: dict[str, ShapeSpec]) -> dict[str, Any]:
        head = cfg.MODEL.GLOTSFORMER.HEAD
        return {
            "input_shapes": {name: shapes[name] for name in head.IN_FEATURES},
            "channels": head.CHANNELS,
            "convs": head.CONVS,
        }

    def forward(self, pyramid: dict[str, Tensor]) -> CellPredictions:
        outputs, centres, strides = [], [], []
        for level, (name, stride) in zip(self.levels, self.strides.items(), strict=True):
            features = pyramid[name]
            outputs.append(level(features))
            rows, columns = (torch.arange(n, device=features.device) for n in features.shape[2:])
            y, x = torch.meshgrid(rows, columns, indexing="ij")
            centres.append((torch.stack([x, y], 2).flatten(0, 1) + 0.5) * stride)
            strides.append(torch.full_like(centres[-1][:, 0], stride))
        cells = torch.cat(outputs, 1).float()
        return CellPredictions(
            torch.cat(centres), torch.cat(strides), cells[..., 0], cells[..., 1], cells[..., 2:]
        )
