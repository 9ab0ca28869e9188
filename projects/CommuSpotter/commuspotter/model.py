from collections import defaultdict
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor
from torch.nn import functional as F

from commuspotter.conversation import SharedFeatures
from commuspotter.detection import DetectionModule
from commuspotter.mask_head import mask_targets
from commuspotter.recognition import RecognitionModule, box_grids, with_margin
from commuspotter.rpn import TextRPN
from commuspotter.semantic import SemanticSegmentation, semantic_loss
from spotting.errors import SpottingError
from spotting.geometry.char_maps import char_map
from spotting.geometry.strips import sampling_grid
from spotting.layers.batches import SceneBatch
from spotting.layers.settings import model_spec
from spotting.modeling.readers import TextTargets
from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.outlines import roi_grid


def loss_weights(
    alpha: float, beta: float, delta: float, epsilon: float, semantic: float
) -> dict[str, float]:
    """Eq. 15-17, as a weight for each loss. The RPN's two keep the weight that they come with."""
    return {
        "loss_cls": alpha,
        "loss_box_reg": alpha,
        "loss_mask": beta,
        "loss_CharacterMapReader": beta * delta,
        "loss_AttentionReader": beta * epsilon,
        "loss_semantic": semantic,
    }


@META_ARCH_REGISTRY.register()
class CommuSpotter(SpotterModel):
    @configurable
    def __init__(
        self,
        *,
        proposal_generator: TextRPN,
        semantic: SemanticSegmentation | None,
        semantic_features: list[str],
        detection: DetectionModule,
        recognition: RecognitionModule,
        weights: dict[str, float],
        rois_per_image: float,
        min_objectness: float,
        pretrain_semantics: bool = False,
        **parts: Any,
    ) -> None:
        super().__init__(**parts)
        self.proposal_generator = proposal_generator
        self.semantic, self.semantic_features = semantic, semantic_features
        self.detection, self.recognition = detection, recognition
        self.weights = weights
        self.rois_per_image, self.min_objectness = rois_per_image, min_objectness
        self.pretrain_semantics = pretrain_semantics

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        parts = super().from_config(cfg)
        model, levels = cfg.MODEL.COMMUSPOTTER, cfg.MODEL.ROI_HEADS.IN_FEATURES
        shapes = parts["backbone"].output_shape()
        if model.PRETRAIN_SEMANTICS and not (model.SEMANTIC_EXPERTISE and cfg.SYNTHESIS.SHARE):
            raise SpottingError("PRETRAIN_SEMANTICS needs SEMANTIC_EXPERTISE and SYNTHESIS.SHARE.")
        semantic = None
        if model.SEMANTIC_EXPERTISE:
            semantic = SemanticSegmentation(
                levels=len(levels),
                inputs=cfg.MODEL.FPN.OUT_CHANNELS,
                channels=model.SEMANTIC_CHANNELS,
            )
        return {
            **parts,
            "spec": model_spec(cfg, "mask", associates=False),
            "proposal_generator": TextRPN(cfg, shapes),
            "semantic": semantic,
            "semantic_features": levels,
            "detection": DetectionModule(cfg, shapes),
            "recognition": RecognitionModule(cfg, shapes),
            "weights": loss_weights(**{k.lower(): v for k, v in model.LOSS_WEIGHTS.items()}),
            "rois_per_image": model.RECOGNITION.ROIS_PER_IMAGE,
            "min_objectness": model.MIN_OBJECTNESS,
            "pretrain_semantics": model.PRETRAIN_SEMANTICS,
        }

    def _share(
        self, pyramid: dict[str, Tensor]
    ) -> tuple[SharedFeatures, tuple[Tensor, Tensor] | None]:
        if not self.semantic:
            return SharedFeatures(pyramid, None), None
        logits = self.semantic([pyramid[name] for name in self.semantic_features])
        return SharedFeatures(pyramid, logits[1].softmax(1)), logits

    def detect(self, image: Tensor) -> dict[str, Tensor]:
        (anchors, offsets, scores), detection_maps, recognition_maps = self.replay(
            self._survey, image
        )
        proposals = self.proposal_generator.propose(anchors, offsets, scores, self.min_objectness)
        boxes, scores = self.replay(self.detection.refine, detection_maps, rows=[proposals])
        boxes, scores = self.detection.choose(boxes, scores, self.spec.min_detection_score)
        maps = {f"features_{index}": values for index, values in enumerate(recognition_maps)}
        return {"boxes": with_margin(boxes), "scores": scores, **maps}

    def segment(self, boxes: Tensor, **maps: Tensor) -> dict[str, Tensor]:
        return self.replay(self._segment, list(maps.values()), rows=[boxes])

    def read(
        self, features: Tensor, regions: Tensor, strips: Tensor | None = None
    ) -> dict[str, Tensor]:
        return self.replay(self._read, rows=[features, regions, strips])

    def _survey(self, image: Tensor) -> tuple[Any, list[Tensor], list[Tensor]]:
        """All that is computed for the whole image."""
        shared, _ = self._share(self.pyramid(self.as_batch(image)))
        return (
            self.proposal_generator.score_anchors(shared.pyramid),
            self.detection.conversation.maps(shared),
            self.recognition.conversation.maps(shared),
        )

    def _segment(self, maps: list[Tensor], boxes: Tensor) -> dict[str, Tensor]:
        images = torch.zeros_like(boxes[:, 0], dtype=torch.long)
        features = self.recognition.conversation.pool(maps, boxes, images)
        return {"masks": self.recognition.mask_head(features).sigmoid(), "features": features}

    def _read(self, features: Tensor, regions: Tensor, strips: Tensor | None) -> dict[str, Tensor]:
        return self.read_features(self._reader_input(features, regions, strips))

    def _reader_input(self, features: Tensor, grids: Tensor, strips: Tensor | None) -> Tensor:
        strip_features = self.strip_encoder(strips) if self.strip_encoder else None
        return self.recognition.reader_input(features, grids, strip_features)

    def spotting_losses(self, batch: SceneBatch) -> dict[str, Tensor]:
        shared, semantic_logits = self._share(self.training_pyramid(batch))
        losses = {}
        if semantic_logits:
            masked = [logits[batch.masked_images] for logits in semantic_logits]
            losses["loss_semantic"] = semantic_loss(masked, batch.pixel_masks)
        if not self.pretrain_semantics:
            proposals, usable, rpn_losses = self.proposal_generator(shared.pyramid, batch)
            box_losses, boxes, words = self.detection.losses(shared, proposals, usable, batch)
            losses |= rpn_losses | box_losses
            if len(words):
                losses |= self._recognition_losses(batch, shared, boxes, words)
        return {name: loss * self.weights.get(name, 1) for name, loss in losses.items()}

    def _recognition_losses(
        self, batch: SceneBatch, shared: SharedFeatures, boxes: Tensor, words: Tensor
    ) -> dict[str, Tensor]:
        budget = max(1, round(self.rois_per_image * len(batch)))
        chosen = torch.randperm(len(words), device=self.device)[:budget]
        boxes, words = with_margin(boxes[chosen]), words[chosen]
        images, polygons = batch.words.images[words], boxes.new_tensor(batch.polygons)[words]
        features = self.recognition.conversation(shared, boxes, images)
        logits = self.recognition.mask_head(features).float()
        masks = mask_targets(polygons, boxes, logits.shape[1:])
        losses = {"loss_mask": F.binary_cross_entropy_with_logits(logits, masks)}
        if not self.words_per_image:
            return losses

        count = max(1, round(self.words_per_image * len(batch)))
        read, owners, frames = (rows[:count].cpu().numpy() for rows in (words, images, boxes))
        outlines = self.training_outlines(batch.polygons[read])
        totals: dict[str, list[Tensor]] = defaultdict(list)
        for group, strips in self.training_strips(batch, outlines, owners):
            grids = boxes.new_tensor(roi_grid(outlines[group], frames[group]))
            inputs = self._reader_input(features[group], grids, strips)
            cells = (
                sampling_grid(outlines[group], *inputs.shape[2:])
                if self.strip_encoder
                else box_grids(frames[group], *inputs.shape[2:])
            )
            truth = self._text_targets(batch, read[group], cells)
            for name, reader in self.readers.items():
                totals[f"loss_{name}"].append(reader.loss(inputs, truth) * len(group) / len(read))
        return losses | {name: torch.stack(parts).sum() for name, parts in totals.items()}

    def _text_targets(self, batch: SceneBatch, words: np.ndarray, cells: np.ndarray) -> TextTargets:
        texts = [batch.texts[word] for word in words]
        maps = [
            char_map(grid, batch.char_boxes[word], self.alphabet.encode(text))
            for word, text, grid in zip(words, texts, cells, strict=True)
        ]
        return TextTargets.from_texts(
            texts, self.alphabet, self.device, torch.from_numpy(np.stack(maps))
        )
