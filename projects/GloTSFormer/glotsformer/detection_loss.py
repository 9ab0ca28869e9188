"""YOLOX's SimOTA assignment and losses, and the L1 loss on the four corners."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from glotsformer.head import CellPredictions
from spotting.geometry.ribbons import enclosing_quads, facing_right
from spotting.layers.batches import SceneBatch
from spotting.layers.targets import BatchBoxes, overlaps

_CENTRE_RADIUS = 2.5  # strides
_BEST_CANDIDATES = 10
_FORBIDDEN = 1e3


@torch.no_grad()
def simota(
    words: BatchBoxes, boxes: Tensor, scores: Tensor, centres: Tensor, strides: Tensor
) -> tuple[Tensor, Tensor]:
    """Both (B, M): whether each cell should predict a word, and if so which."""
    starts, ends = words.boxes[:, None, :2], words.boxes[:, None, 2:]
    offsets = (centres - (starts + ends) / 2).abs()
    inside = (offsets < (ends - starts) / 2).all(2)
    central = offsets.amax(2) < _CENTRE_RADIUS * strides
    near = words.any(inside | central)[words.images]
    ious = words.overlaps(boxes)[0] * near
    merits = (scores + 1e-8).log()[words.images] + 3 * (ious + 1e-8).log()
    merits = (merits - _FORBIDDEN * ~(inside & central)).masked_fill(~near, -torch.inf)
    considered = min(_BEST_CANDIDATES, len(centres))
    quotas = ious.topk(considered, 1).values.sum(1, keepdim=True).int().clamp(min=1)
    within_quota = torch.arange(considered, device=ious.device) < quotas
    chosen = torch.zeros_like(near).scatter_(1, merits.topk(considered, 1).indices, within_quota)
    merit, matched = words.best(merits.masked_fill(~chosen, -torch.inf), -torch.inf)
    return merit > -torch.inf, matched


@dataclass(frozen=True)
class DetectionLoss:
    iou_weight: float
    quad_weight: float

    def __call__(self, cells: CellPredictions, batch: SceneBatch) -> dict[str, Tensor]:
        boxes, quads = cells.decode(slice(None), slice(None))
        true_quads = facing_right(enclosing_quads(batch.polygons))
        with torch.no_grad():
            is_word, matched = simota(
                batch.words, boxes, cells.scores(), cells.centres, cells.strides
            )
            spots = torch.cat([cells.centres - 1, cells.centres + 1], 1)
            counted = is_word | ~(batch.dont_care.covers(spots) | batch.dont_care.covers(boxes))
        positive = is_word.nonzero(as_tuple=True)
        matched = matched[positive]
        truth = batch.words.boxes[matched]
        iou = overlaps(boxes[positive], truth)[0]
        sizes = (truth[:, 2:] - truth[:, :2]).prod(1).sqrt().clamp(min=1)
        errors = (quads[positive] - quads.new_tensor(true_quads)[matched]).abs().mean((1, 2))

        bce = F.binary_cross_entropy_with_logits
        sums = {
            "loss_iou": self.iou_weight * (1 - iou**2).sum(),
            "loss_quad": self.quad_weight * (errors / sizes).sum(),
            "loss_objectness": bce(
                cells.objectness, is_word.float(), counted.float(), reduction="sum"
            ),
            "loss_class": bce(cells.classes[positive], iou.detach(), reduction="sum"),
        }
        return {name: total / max(len(iou), 1) for name, total in sums.items()}
