"""YOLOX's SimOTA assignment and losses, and the L1 loss on the four corners."""

from dataclasses import dataclass

import torch
from detectron2.structures import Boxes, Instances, pairwise_iou
from torch import Tensor
from torch.nn import functional as F

from glotsformer.head import CellPredictions
from spotting.geometry.ribbons import enclosing_quads, facing_right
from spotting.layers.targets import cared_for, on_dont_care

_CENTRE_RADIUS = 2.5  # strides
_BEST_CANDIDATES = 10
_FORBIDDEN = 1e5


@torch.no_grad()
def simota(
    truth: Tensor, boxes: Tensor, scores: Tensor, centres: Tensor, strides: Tensor
) -> tuple[Tensor, Tensor]:
    """The cells that should predict a word, and the row of the (N, 4) `truth` that each gets."""
    middles, halves = (truth[:, :2] + truth[:, 2:]) / 2, (truth[:, 2:] - truth[:, :2]) / 2
    offsets = (centres - middles[:, None]).abs()
    inside = (offsets < halves[:, None]).all(2)
    central = offsets.amax(2) < _CENTRE_RADIUS * strides
    cells = (inside | central).any(0).nonzero()[:, 0]
    if not len(cells):
        return cells, cells
    ious = pairwise_iou(Boxes(truth), Boxes(boxes[cells]))
    costs = -(scores[cells] + 1e-8).log() - 3 * (ious + 1e-8).log()
    costs = costs + _FORBIDDEN * ~(inside & central)[:, cells]
    considered = min(_BEST_CANDIDATES, len(cells))
    quotas = ious.topk(considered, 1).values.sum(1, keepdim=True).int().clamp(min=1)
    cheapest = costs.topk(considered, 1, largest=False).indices
    within_quota = torch.arange(considered, device=costs.device) < quotas
    chosen = torch.zeros_like(costs, dtype=torch.bool).scatter_(1, cheapest, within_quota)
    positive = chosen.any(0)
    return cells[positive], costs.masked_fill(~chosen, torch.inf).argmin(0)[positive]


def _paired_iou(first: Tensor, second: Tensor) -> Tensor:
    sides = torch.minimum(first[:, 2:], second[:, 2:]) - torch.maximum(first[:, :2], second[:, :2])
    shared = sides.clamp(min=0).prod(1)
    return shared / (Boxes(first).area() + Boxes(second).area() - shared + 1e-6)


@dataclass(frozen=True)
class DetectionLoss:
    iou_weight: float
    quad_weight: float

    def __call__(self, cells: CellPredictions, targets: list[Instances]) -> dict[str, Tensor]:
        is_word = torch.zeros_like(cells.objectness)
        counted = torch.ones_like(is_word, dtype=torch.bool)
        spots = Boxes(torch.cat([cells.centres - 1, cells.centres + 1], 1))
        scores = cells.scores().detach()
        ious, class_logits, corner_errors = [], [], []
        for image, all_words in enumerate(targets):
            words = cared_for(all_words)
            truth = words.gt_boxes.tensor
            boxes, quads = cells.decode(image, slice(None))
            positive, matched = simota(truth, boxes, scores[image], cells.centres, cells.strides)
            ignored = on_dont_care(all_words, spots) | on_dont_care(
                all_words, Boxes(boxes.detach())
            )
            counted[image] = ~ignored
            counted[image, positive] = True
            is_word[image, positive] = 1

            true_quads = quads.new_tensor(
                facing_right(enclosing_quads(words.gt_polygons.cpu().numpy()))
            )
            sizes = words.gt_boxes.area().sqrt().clamp(min=1)
            errors = (quads[positive] - true_quads[matched]).abs().mean((1, 2))
            corner_errors.append(errors / sizes[matched])
            ious.append(_paired_iou(boxes[positive], truth[matched]))
            class_logits.append(cells.classes[image, positive])

        iou = torch.cat(ious)
        bce = F.binary_cross_entropy_with_logits
        sums = {
            "loss_iou": self.iou_weight * (1 - iou**2).sum(),
            "loss_quad": self.quad_weight * torch.cat(corner_errors).sum(),
            "loss_objectness": bce(cells.objectness[counted], is_word[counted], reduction="sum"),
            "loss_class": bce(torch.cat(class_logits), iou.detach(), reduction="sum"),
        }
        return {name: total / max(len(iou), 1) for name, total in sums.items()}
