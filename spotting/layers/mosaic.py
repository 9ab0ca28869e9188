"""Crops laid side by side. A backbone that trains on small crops alone learns to lean on their
padded edges, which a whole photo doesn't have."""

from torch import Tensor


def join(crops: Tensor, side: int) -> Tensor:
    """(side * side * N, C, H, W) to (N, C, side * H, side * W), both channels-last."""
    _, channels, height, width = crops.shape
    grid = crops.permute(0, 2, 3, 1).reshape(-1, side, side, height, width, channels)
    joined = grid.transpose(2, 3).reshape(-1, side * height, side * width, channels)
    return joined.permute(0, 3, 1, 2)


def split(mosaics: Tensor, side: int) -> Tensor:
    _, channels, height, width = mosaics.shape
    height, width = height // side, width // side
    grid = mosaics.permute(0, 2, 3, 1).reshape(-1, side, height, side, width, channels)
    return grid.transpose(2, 3).reshape(-1, height, width, channels).permute(0, 3, 1, 2)
