"""The contract for heads that turn a word's features into characters."""

from detectron2.utils.registry import Registry
from torch import Tensor, nn

from spotting.layers.targets import TextTargets

__all__ = ["READER_REGISTRY", "Reader", "TextTargets"]

READER_REGISTRY = Registry("READER")


class Reader(nn.Module):
    """Takes (N, channels, rows, columns) features. `forward` returns named outputs, among them
    one that `spotting.text.decoding` can read."""

    def loss(self, features: Tensor, targets: TextTargets) -> Tensor:
        raise NotImplementedError
