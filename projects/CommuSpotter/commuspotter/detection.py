"""The text detection module: Fast R-CNN's box head on the features of Eq. 4. Eq. 16's losses."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROIHeads, build_box_head
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Boxes, Instances, pairwise_iou
from torch import Tensor, nn
from torchvision.ops import nms

from commuspotter.conversation import Conversation, SharedFeatures, build_conversation
from spotting.layers.targets import cared_for, on_dont_care


def image_indices(per_image: list[Instances], device: torch.device) -> Tensor:
    counts = torch.tensor([len(instances) for instances in per_image])
    return torch.repeat_interleave(counts).to(device)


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

    def detect(
        self, shared: SharedFeatures, proposals: Tensor, min_score: float
    ) -> tuple[Tensor, Tensor]:
        """One image's boxes and scores. The best is kept however poor, so that none is empty."""
        images = torch.zeros_like(proposals[:, 0], dtype=torch.long)
        logits, deltas = self._predict(shared, proposals, images)
        scores = logits.float().softmax(1)[:, 0].nan_to_num()
        boxes = self.box_predictor.box2box_transform.apply_deltas(deltas, proposals).nan_to_num()
        likely = (scores >= scores.max().clamp(max=min_score)).nonzero()[:, 0]
        kept = likely[nms(boxes[likely], scores[likely], self.box_predictor.test_nms_thresh)]
        kept = kept[: self.box_predictor.test_topk_per_image]
        return boxes[kept], scores[kept]

    def losses(
        self, shared: SharedFeatures, proposals: list[Instances], targets: list[Instances]
    ) -> tuple[dict[str, Tensor], list[Instances]]:
        """The losses, and the proposals that found a word: with its targets, and "pred_boxes"."""
        words = [cared_for(image_targets) for image_targets in targets]
        proposals = list(map(_without_dont_care, proposals, targets, words))
        proposals = self.label_and_sample_proposals(proposals, words)
        boxes = Boxes.cat([sampled.proposal_boxes for sampled in proposals]).tensor
        predictions = self._predict(shared, boxes, image_indices(proposals, boxes.device))
        with torch.no_grad():
            refined = self.box_predictor.predict_boxes(predictions, proposals)
        for sampled, image_boxes in zip(proposals, refined, strict=True):
            sampled.pred_boxes = Boxes(image_boxes)
        found = [sampled[sampled.gt_classes == 0] for sampled in proposals]
        return self.box_predictor.losses(predictions, proposals), found


def _without_dont_care(proposals: Instances, targets: Instances, words: Instances) -> Instances:
    on_word = (pairwise_iou(words.gt_boxes, proposals.proposal_boxes) > 0.5).any(0)
    return proposals[on_word | ~on_dont_care(targets, proposals.proposal_boxes)]
