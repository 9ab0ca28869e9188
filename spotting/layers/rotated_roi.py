"""Rotated RoIAlign over a feature pyramid. An upright box is one at angle 0."""

from collections.abc import Sequence

import torch
from detectron2.layers.roi_align_rotated import roi_align_rotated
from torch import Tensor, nn
from torchvision.ops import roi_align

_FAR = 1e6  # pixels


def upright(boxes: Tensor) -> Tensor:
    """(N, 4) left, top, right, bottom to (N, 5) rotated boxes."""
    starts, ends = boxes[:, :2], boxes[:, 2:]
    return torch.cat([(starts + ends) / 2, ends - starts, torch.zeros_like(boxes[:, :1])], 1)


class RotatedRoIAlign(nn.Module):
    """Detectron2's operator for training on a GPU. Elsewhere, the same result by looking up rows
    of a table, which is quicker on a CPU, exports to ONNX, and never waits for the GPU."""

    def __init__(self, size: Sequence[int], strides: Sequence[int], level_size: float = 0) -> None:
        """A box moves up one level at `level_size` pixels square, and again at each doubling."""
        super().__init__()
        self.size = tuple(size)
        self.strides = list(strides)
        self.level_size = level_size

    def forward(self, maps: Sequence[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        """(N, 5) boxes, each in the image that `images` gives, to (N, channels, *size)."""
        pool = self.by_operator if boxes.is_cuda and self.training else self.by_lookup
        return pool(maps, boxes, images)

    def _levels(self, boxes: Tensor) -> Tensor:
        areas = boxes[:, 2] * boxes[:, 3]
        levels = torch.zeros_like(areas, dtype=torch.long)
        for level in range(len(self.strides) - 1):
            levels = levels + (areas >= (self.level_size * 2**level) ** 2).long()
        return levels

    def by_operator(self, maps: Sequence[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        rois = torch.cat([images[:, None], boxes], 1).float()
        levels = self._levels(boxes)
        pooled = rois.new_zeros(len(rois), maps[0].shape[1], *self.size)
        for level, (features, stride) in enumerate(zip(maps, self.strides, strict=True)):
            here = levels == level
            features = features.float().contiguous()
            pooled[here] = roi_align_rotated(features, rois[here], self.size, 1 / stride, 1)
        return pooled.to(maps[0].dtype)

    def by_lookup(self, maps: Sequence[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        tables = [features.permute(0, 2, 3, 1).flatten(0, 2) for features in maps]
        table = torch.cat(tables) if len(tables) > 1 else tables[0]
        levels = self._levels(boxes)
        start = height = width = stride = torch.zeros_like(levels)
        for level, features in enumerate(maps):
            here = (levels == level).long()
            height, width = height + here * features.shape[2], width + here * features.shape[3]
            stride = stride + here * self.strides[level]
            start = start + (levels > level).long() * tables[level].shape[0]
        start = start + images * height * width
        start, height, width, stride = (v[:, None, None] for v in (start, height, width, stride))

        x, y = self._cell_centres(boxes)
        columns = _neighbours(x / stride - 0.5, width)
        rows = _neighbours(y / stride - 0.5, height)
        pooled = None
        for row, row_weight in rows:
            for column, column_weight in columns:
                values = table.index_select(0, (start + row * width + column).flatten())
                term = values * (row_weight * column_weight).flatten()[:, None].to(values.dtype)
                pooled = term if pooled is None else pooled + term
        assert pooled is not None
        return pooled.reshape(-1, *self.size, int(maps[0].shape[1])).permute(0, 3, 1, 2)

    def _cell_centres(self, boxes: Tensor) -> tuple[Tensor, Tensor]:
        x, y, length, height, degrees = (boxes[:, i, None, None] for i in range(5))
        down, along = ((torch.arange(n, device=boxes.device) + 0.5) / n - 0.5 for n in self.size)
        down, along = down[:, None] * height, along * length
        angle = degrees * (torch.pi / 180)
        cos, sin = angle.cos(), angle.sin()
        return x + along * cos + down * sin, y + down * cos - along * sin


class UprightRoIAlign(RotatedRoIAlign):
    """For (N, 4) boxes. It exports as ONNX's own RoiAlign, which beats the lookup there."""

    def forward(self, maps: Sequence[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        if torch.jit.is_tracing():
            return self.by_plain_operator(maps, boxes, images)
        return super().forward(maps, upright(boxes), images)

    def by_plain_operator(self, maps: Sequence[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        # The kernels index memory by these numbers.
        rois = torch.cat([images[:, None].float(), boxes.nan_to_num().clamp(-_FAR, _FAR)], 1)
        if len(maps) == 1:
            return self._pool(maps[0], rois, self.strides[0])
        levels = self._levels(upright(boxes))
        members = [(levels == level).nonzero()[:, 0] for level in range(len(maps))]
        pooled = map(self._pool, maps, (rois[rows] for rows in members), self.strides)
        return torch.cat(list(pooled))[torch.cat(members).argsort()]

    def _pool(self, features: Tensor, rois: Tensor, stride: int) -> Tensor:
        return roi_align(features, rois, self.size, 1 / stride, sampling_ratio=1, aligned=True)


def _neighbours(position: Tensor, size: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The two indices around each position, with their weights. As in RoIAlign, the border cell
    reaches one cell past the map, and beyond that there is nothing."""
    inside = ((position >= -1) & (position <= size)).float()
    last = (size - 1).float()
    position = torch.minimum(position.clamp(min=0), last)
    low = position.floor()
    share = (position - low) * inside
    return [(low.long(), inside - share), (torch.minimum(low + 1, last).long(), share)]
