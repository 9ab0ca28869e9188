"""Text semantic segmentation, refined by attention, Eq. 9-12."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.layers.blocks import conv_block


def class_attention(features: Tensor, probs: Tensor) -> Tensor:
    """Eq. 11: (B, 2, H, W), how much each pixel resembles the mean text and background pixel."""
    pixels, weights = features.flatten(2), probs.flatten(2)
    # Dividing afterwards would overflow in half precision.
    keys = weights / (weights.sum(2, keepdim=True) + 1e-6) @ pixels.transpose(1, 2)
    similarity = keys @ pixels * float(features.shape[1]) ** -0.5
    return similarity.softmax(1).reshape(probs.shape)


class SemanticSegmentation(nn.Module):
    def __init__(self, *, levels: int, inputs: int, channels: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            nn.Conv2d(inputs, channels, 1, bias=False) for _ in range(levels)
        )
        self.fuse = conv_block(channels, channels)
        self.initial = nn.Conv2d(channels, 2, 1)
        self.refine = nn.Sequential(
            conv_block(channels + 4, channels, 5), nn.Conv2d(channels, 2, 1)
        )

    def forward(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The logits of S_e and S_re, at the size of the first and finest map."""
        fused = self.laterals[-1](maps[-1])
        for level in reversed(range(len(maps) - 1)):
            fused = F.interpolate(fused, scale_factor=2.0) + self.laterals[level](maps[level])
        fused = self.fuse(fused)  # Eq. 9
        initial = self.initial(fused)
        probs = initial.softmax(1)  # Eq. 10
        return initial, self.refine(torch.cat([fused, probs, class_attention(fused, probs)], 1))


def semantic_loss(logits: Sequence[Tensor], masks: Tensor) -> Tensor:
    """Cross-entropy of both maps against the share of each cell that strokes cover.

    The masks are (S, H, W), and NaN where unknown.
    """
    stride = masks.shape[1] // logits[0].shape[2]
    text = F.avg_pool2d(masks[:, None].float(), stride)
    truth = torch.cat([1 - text, text], 1).nan_to_num()
    log_probs = torch.stack(list(logits)).float().log_softmax(2)
    return -(log_probs * truth).sum() / (~text.isnan()).sum().clamp(min=1)
