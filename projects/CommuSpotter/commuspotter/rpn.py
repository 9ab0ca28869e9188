import torch
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.modeling.proposal_generator import RPN
from detectron2.structures import Boxes
from torch import Tensor
from torchvision.ops import clip_boxes_to_image, nms

from commuspotter.sampling import sample, unsuppressed
from spotting.layers.batches import SceneBatch


@PROPOSAL_GENERATOR_REGISTRY.register()
class TextRPN(RPN):
    """Detectron2's RPN, with no loss on don't-care words, no loop over a batch's images, and a
    prediction path that exports."""

    def forward(
        self, pyramid: dict[str, Tensor], batch: SceneBatch
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """For training: (B, K, 4) proposals, which of those count, and the losses."""
        maps = [pyramid[name] for name in self.in_features]
        anchors = [level.tensor for level in self.anchor_generator(maps)]
        logits, deltas = self.rpn_head(maps)
        logits = [level.permute(0, 2, 3, 1).flatten(1).float() for level in logits]
        deltas = [level.permute(0, 2, 3, 1).reshape(len(batch), -1, 4) for level in deltas]
        proposals = self._training_proposals(anchors, logits, deltas, batch.images.shape[1:3])

        boxes = torch.cat(anchors)
        labels, matched = self.label_anchors(boxes, batch)
        chosen = sample(labels, self.batch_size_per_image, self.positive_fraction)
        # To Detectron2's losses, the batch is one image.
        losses = self.losses(
            [Boxes(boxes[chosen[1]])],
            [torch.cat(logits, 1)[chosen][None]],
            [labels[chosen]],
            [torch.cat(deltas, 1)[chosen][None].float()],
            [batch.words.at(matched[chosen])],
        )
        return *proposals, {name: loss / len(batch) for name, loss in losses.items()}

    def label_anchors(self, anchors: Tensor, batch: SceneBatch) -> tuple[Tensor, Tensor]:
        """Both (B, anchors): labels as `sample` takes them, and the word that fits each best."""
        ious = batch.words.overlaps(anchors)[0]
        best, matched = batch.words.best(ious)
        low, high = self.anchor_matcher.thresholds[1], self.anchor_matcher.thresholds[-2]
        closest = batch.words.any(ious >= ious.amax(1, keepdim=True).clamp(min=1e-6))
        negative = (best < low) & ~batch.dont_care.covers(anchors)
        return torch.where((best >= high) | closest, 1, negative.long() - 1), matched

    @torch.no_grad()
    def _training_proposals(
        self, anchors: list[Tensor], logits: list[Tensor], deltas: list[Tensor], size: torch.Size
    ) -> tuple[Tensor, Tensor]:
        all_boxes, all_scores = [], []
        for level_anchors, level_logits, level_deltas in zip(anchors, logits, deltas, strict=True):
            scores, best = level_logits.topk(min(self.pre_nms_topk[True], len(level_anchors)))
            offsets = level_deltas.take_along_dim(best[..., None], 1).flatten(0, 1)
            boxes = self.box2box_transform.apply_deltas(offsets, level_anchors[best.flatten()])
            boxes = clip_boxes_to_image(boxes.nan_to_num(), size).unflatten(0, best.shape)
            usable = (boxes[..., 2:] - boxes[..., :2] > self.min_box_size).all(2)
            usable &= unsuppressed(boxes, self.nms_thresh)
            all_boxes.append(boxes)
            all_scores.append(scores.masked_fill(~usable, -torch.inf))
        scores = torch.cat(all_scores, 1)
        scores, best = scores.topk(min(self.post_nms_topk[True], scores.shape[1]))
        return torch.cat(all_boxes, 1).take_along_dim(best[..., None], 1), scores.isfinite()

    def score_anchors(self, pyramid: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """One image's anchors (M, 4), their offsets (M, 4) and their scores (M,)."""
        maps = [pyramid[name] for name in self.in_features]
        logits, deltas = self.rpn_head(maps)
        anchors = torch.cat([level.tensor for level in self.anchor_generator(maps)])
        offsets = torch.cat([level.permute(0, 2, 3, 1).reshape(-1, 4) for level in deltas])
        scores = torch.cat([level.permute(0, 2, 3, 1).flatten() for level in logits]).float()
        scores = scores.sigmoid()
        return anchors, offsets, scores.where(scores > 0, 0)  # not NaN

    def propose(
        self, anchors: Tensor, offsets: Tensor, scores: Tensor, min_objectness: float
    ) -> Tensor:
        """(N, 4) proposals; there is always at least one."""
        likely = (scores >= scores.max().clamp(max=min_objectness)).nonzero()[:, 0]
        likely = likely[scores[likely].argsort(descending=True)[: self.pre_nms_topk[False]]]
        boxes = self.box2box_transform.apply_deltas(offsets[likely], anchors[likely]).nan_to_num()
        return boxes[nms(boxes, scores[likely], self.nms_thresh)[: self.post_nms_topk[False]]]
