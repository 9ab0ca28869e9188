"""Choosing the anchors and proposals that a step trains on, for a whole batch at once."""

import torch
from torch import Tensor

from spotting.layers.targets import overlaps


def sample(labels: Tensor, count: int, positive_share: float) -> tuple[Tensor, ...]:
    """Indices of up to `count` from each row of labels: 1 is positive, 0 negative, -1 neither."""
    count = min(count, labels.shape[-1])
    keys = torch.rand(labels.shape, device=labels.device)
    positives = keys.masked_fill(labels != 1, -1).topk(max(int(count * positive_share), 1))
    keys = keys.masked_fill(labels != 0, -1)
    keys.scatter_reduce_(-1, positives.indices, (positives.values >= 0) * 3.0 - 1, "amax")
    keys, chosen = keys.topk(count)
    kept = (keys >= 0).nonzero(as_tuple=True)
    return (*kept[:-1], chosen[kept])


def unsuppressed(boxes: Tensor, threshold: float) -> Tensor:
    """Which of (B, K, 4) boxes, best first, overlap no better one. Unlike greedy suppression, this
    lets a box that is itself suppressed suppress others, and so needs no loop."""
    return overlaps(boxes[:, :, None], boxes[:, None])[0].triu_(1).amax(1) <= threshold
