from collections import defaultdict
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from detectron2.structures import Instances
from torch import Tensor
from torch.nn import functional as F

from commuspotter.conversation import SharedFeatures
from commuspotter.detection import DetectionModule, image_indices
from commuspotter.mask_head import mask_targets
from commuspotter.recognition import RecognitionModule, box_grids, with_margin
from commuspotter.rpn import TextRPN
from commuspotter.semantic import SemanticSegmentation, semantic_loss
from spotting.errors import SpottingError
from spotting.geometry.char_maps import char_map
from spotting.geometry.strips import sampling_grid
from spotting.layers.settings import model_spec
from spotting.modeling.readers import TextTargets
from spotting.modeling.spotter_model import SpotterModel
from spotting.modeling.text_model import Inputs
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

    def _share(self, images: Tensor) -> tuple[SharedFeatures, tuple[Tensor, Tensor] | None]:
        pyramid = self.pyramid(images)
        if not self.semantic:
            return SharedFeatures(pyramid, None), None
        logits = self.semantic([pyramid[name] for name in self.semantic_features])
        return SharedFeatures(pyramid, logits[1].softmax(1)), logits

    def detect(self, image: Tensor) -> dict[str, Tensor]:
        shared, _ = self._share(self.as_batch(image))
        proposals = self.proposal_generator.propose(shared.pyramid, self.min_objectness)
        boxes, scores = self.detection.detect(shared, proposals, self.spec.min_detection_score)
        boxes = with_margin(boxes)
        features = self.recognition.conversation(shared, boxes, torch.zeros_like(scores).long())
        masks = self.recognition.mask_head(features).sigmoid()
        return {"boxes": boxes, "scores": scores, "masks": masks, "features": features}

    def read(
        self, features: Tensor, regions: Tensor, strips: Tensor | None = None
    ) -> dict[str, Tensor]:
        return self.read_features(self._reader_input(features, regions, strips))

    def _reader_input(self, features: Tensor, grids: Tensor, strips: Tensor | None) -> Tensor:
        strip_features = self.strip_encoder(strips) if self.strip_encoder else None
        return self.recognition.reader_input(features, grids, strip_features)

    def losses(self, batched_inputs: Inputs) -> dict[str, Tensor]:
        images, targets = self.training_batch(batched_inputs)
        shared, semantic_logits = self._share(images.tensor)
        losses = {}
        if semantic_logits:
            masks = [sample.get("pixel_mask") for sample in batched_inputs]
            stride = images.tensor.shape[2] // semantic_logits[0].shape[2]
            losses["loss_semantic"] = semantic_loss(semantic_logits, masks, stride)
        if not self.pretrain_semantics:
            proposals, rpn_losses = self.proposal_generator(images, shared.pyramid, targets)
            box_losses, found = self.detection.losses(shared, proposals, targets)
            losses |= rpn_losses | box_losses
            if any(map(len, found)):
                losses |= self._recognition_losses(batched_inputs, shared, found)
        return {name: loss * self.weights.get(name, 1) for name, loss in losses.items()}

    def _recognition_losses(
        self, batched_inputs: Inputs, shared: SharedFeatures, found: list[Instances]
    ) -> dict[str, Tensor]:
        images = image_indices(found, self.device)
        chosen = torch.randperm(len(images))[: max(1, round(self.rois_per_image * len(found)))]
        found = [words for words in found if len(words)]
        boxes = with_margin(torch.cat([words.pred_boxes.tensor for words in found])[chosen])
        polygons = torch.cat([words.gt_polygons for words in found])[chosen]
        features = self.recognition.conversation(shared, boxes, images[chosen])
        logits = self.recognition.mask_head(features)
        masks = mask_targets(polygons.cpu().numpy(), boxes.cpu().numpy(), logits.shape[1:])
        losses = {"loss_mask": F.binary_cross_entropy_with_logits(logits, masks.to(logits))}
        if not self.words_per_image:
            return losses

        read = chosen[: max(1, round(self.words_per_image * len(batched_inputs)))].tolist()
        labels = [pair for w in found for pair in zip(w.gt_texts, w.gt_char_boxes, strict=True)]
        outlines = self.training_outlines(polygons[: len(read)])
        frames = boxes.cpu().numpy()
        totals: dict[str, list[Tensor]] = defaultdict(list)
        for group, strips in self.training_strips(
            batched_inputs, outlines, images[read].cpu().numpy()
        ):
            grids = features.new_tensor(roi_grid(outlines[group], frames[group]))
            words = self._reader_input(features[group], grids, strips)
            cells = (
                sampling_grid(outlines[group], *words.shape[2:])
                if self.strip_encoder
                else box_grids(frames[group], *words.shape[2:])
            )
            truth = self._text_targets([labels[read[i]] for i in group], cells)
            for name, reader in self.readers.items():
                totals[f"loss_{name}"].append(reader.loss(words, truth) * len(group) / len(read))
        return losses | {name: torch.stack(parts).sum() for name, parts in totals.items()}

    def _text_targets(self, labels: list[tuple[str, Tensor]], cells: np.ndarray) -> TextTargets:
        maps = [
            char_map(grid, boxes[~boxes[:, 0, 0].isnan()].cpu().numpy(), self.alphabet.encode(text))
            for (text, boxes), grid in zip(labels, cells, strict=True)
        ]
        texts = [text for text, _ in labels]
        return TextTargets.from_texts(
            texts, self.alphabet, self.device, torch.from_numpy(np.stack(maps))
        )
