import torch
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.modeling.proposal_generator import RPN
from detectron2.structures import Boxes, Instances, pairwise_iou
from torch import Tensor
from torchvision.ops import nms

from spotting.layers.targets import cared_for, on_dont_care


@PROPOSAL_GENERATOR_REGISTRY.register()
class TextRPN(RPN):
    """Detectron2's RPN, with no loss on don't-care words and a prediction path that exports."""

    @torch.no_grad()
    def label_and_sample_anchors(
        self, anchors: list[Boxes], gt_instances: list[Instances]
    ) -> tuple[list[Tensor], list[Tensor]]:
        boxes = Boxes.cat(anchors)
        all_labels, matched_boxes = [], []
        for targets in gt_instances:
            truth = cared_for(targets).gt_boxes
            matches, labels = self.anchor_matcher(pairwise_iou(truth, boxes))
            labels[(labels == 0) & on_dont_care(targets, boxes)] = -1
            all_labels.append(self._subsample_labels(labels))
            matched_boxes.append(truth.tensor[matches] if len(truth) else boxes.tensor)
        return all_labels, matched_boxes

    def propose(self, pyramid: dict[str, Tensor], min_objectness: float) -> Tensor:
        """One image's (N, 4) proposals; there is always at least one."""
        maps = [pyramid[name] for name in self.in_features]
        logits, deltas = self.rpn_head(maps)
        scores = torch.cat([level.permute(0, 2, 3, 1).flatten() for level in logits]).float()
        scores = scores.sigmoid().nan_to_num()
        likely = (scores >= scores.max().clamp(max=min_objectness)).nonzero()[:, 0]
        likely = likely[scores[likely].argsort(descending=True)[: self.pre_nms_topk[False]]]
        anchors = torch.cat([level.tensor for level in self.anchor_generator(maps)])
        offsets = torch.cat([level.permute(0, 2, 3, 1).reshape(-1, 4) for level in deltas])
        boxes = self.box2box_transform.apply_deltas(offsets[likely], anchors[likely]).nan_to_num()
        return boxes[nms(boxes, scores[likely], self.nms_thresh)[: self.post_nms_topk[False]]]
