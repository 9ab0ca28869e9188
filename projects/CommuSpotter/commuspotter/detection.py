"""The text detection module: Fast R-CNN's box head on the features of Eq. 4. Eq. 16's losses."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROIHeads, build_box_head
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Boxes, Instances
from torch import Tensor, nn
from torchvision.ops import nms

from commuspotter.conversation import Conversation, SharedFeatures, build_conversation
from commuspotter.sampling import sample
from spotting.layers.batches import SceneBatch


class DetectionModule(ROIHeads):
    @configurable
    def __init__(
        self,
        *,
        conversation: Conversation,
        box_head: nn.Module,
        box_predictor: FastRCNNOutputLayers,
        **sampling: Any,
    ) -> None:
        super().__init__(**sampling)
        self.conversation, self.box_head, self.box_predictor = conversation, box_head, box_predictor

    @classmethod
    def from_config(cls, cfg: CfgNode, shapes: dict[str, ShapeSpec]) -> dict[str, Any]:
        conversation = build_conversation(cfg, shapes, detection=True)
        box_head = build_box_head(cfg, conversation.output_shape)
        return {
            **super().from_config(cfg),
            "conversation": conversation,
            "box_head": box_head,
            "box_predictor": FastRCNNOutputLayers(cfg, box_head.output_shape),
        }

    def _predict(
        self, shared: SharedFeatures, boxes: Tensor, images: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.box_predictor(self.box_head(self.conversation(shared, boxes, images)))

    def refine(self, maps: list[Tensor], proposals: Tensor) -> tuple[Tensor, Tensor]:
        """A box and a score for each of one image's proposals. `maps` are the conversation's."""
        images = torch.zeros_like(proposals[:, 0], dtype=torch.long)
        features = self.conversation.pool(maps, proposals, images)
        logits, deltas = self.box_predictor(self.box_head(features))
        boxes = self.box_predictor.box2box_transform.apply_deltas(deltas, proposals)
        return boxes.nan_to_num(), logits.float().softmax(1)[:, 0].nan_to_num()

    def choose(self, boxes: Tensor, scores: Tensor, min_score: float) -> tuple[Tensor, Tensor]:
        """The best box is kept however poor, so that there is always one."""
        likely = (scores >= scores.max().clamp(max=min_score)).nonzero()[:, 0]
        kept = likely[nms(boxes[likely], scores[likely], self.box_predictor.test_nms_thresh)]
        kept = kept[: self.box_predictor.test_topk_per_image]
        return boxes[kept], scores[kept]

    def losses(
        self, shared: SharedFeatures, proposals: Tensor, usable: Tensor, batch: SceneBatch
    ) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """The losses and, for each proposal that found a word, its refined box and that word."""
        words = batch.words
        best, matched = words.best(words.overlaps(proposals)[0])
        labels = self.proposal_matcher(best.flatten()[None])[1].view_as(best).long()
        labels.masked_fill_(~usable | (labels == 0) & batch.dont_care.covers(proposals), -1)
        images = torch.arange(len(batch), device=best.device)[:, None].expand_as(best)
        rows = torch.arange(len(words), device=best.device)
        truth = torch.full_like(rows, 1 if self.proposal_append_gt else -1)
        labels = torch.cat([labels.flatten(), truth])
        # Sampled over the whole batch, so that a crowded picture gets more than an empty one.
        (chosen,) = sample(labels, self.batch_size_per_image * len(batch), self.positive_fraction)
        boxes = torch.cat([proposals.flatten(0, 1), words.boxes])[chosen]
        images = torch.cat([images.flatten(), words.images])[chosen]
        matched, found = torch.cat([matched.flatten(), rows])[chosen], labels[chosen] == 1

        logits, deltas = (output.float() for output in self._predict(shared, boxes, images))
        sampled = Instances(
            batch.images.shape[1:3],
            proposal_boxes=Boxes(boxes),
            gt_boxes=Boxes(words.at(matched)),
            gt_classes=(~found).long(),
        )
        refined = self.box_predictor.box2box_transform.apply_deltas(deltas.detach(), boxes)
        losses = self.box_predictor.losses((logits, deltas), [sampled])
        return losses, refined[found].nan_to_num(), matched[found]
