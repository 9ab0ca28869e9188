from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor

from glotsformer.association import AssociationTransformer, association_loss
from glotsformer.detection_loss import DetectionLoss
from glotsformer.head import CellPredictions, QuadHead
from glotsformer.task_weights import TaskWeights
from glotsformer.word_encoder import EmbeddingPool, RoIEncoder
from spotting.geometry.ribbons import enclosing_quads, from_sides, rotated_boxes, sides_at
from spotting.layers.batches import SceneBatch
from spotting.layers.blocks import RoIJoin
from spotting.layers.settings import model_spec
from spotting.modeling.readers import TextTargets
from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.spec import EMBEDDING_SIZE


def _shortened(quads: np.ndarray, share: float) -> np.ndarray:
    """Some of the quads lose up to half of their length from one end."""
    chosen, from_start, loss = torch.rand(3, len(quads)).numpy()
    loss *= (chosen < share) / 2
    start = loss * (from_start < 0.5)
    return from_sides(*sides_at(quads, np.column_stack([start, start + 1 - loss])))


@META_ARCH_REGISTRY.register()
class GloTSFormer(SpotterModel):
    @configurable
    def __init__(
        self,
        *,
        head: QuadHead,
        detection_loss: DetectionLoss,
        roi_encoder: RoIEncoder,
        roi_join: RoIJoin | None,
        embedding_pool: EmbeddingPool,
        association: AssociationTransformer,
        semantic_embeddings: bool = True,
        shortened_share: float = 0,
        **parts: Any,
    ) -> None:
        super().__init__(**parts)
        self.head, self.detection_loss = head, detection_loss
        self.roi_encoder, self.roi_join = roi_encoder, roi_join
        self.embedding_pool, self.association = embedding_pool, association
        self._semantic_embeddings, self._shortened_share = semantic_embeddings, shortened_share
        self.task_weights = TaskWeights(["detection", "recognition", "tracking"])
        self._roi_level = next(iter(head.strides))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        parts = super().from_config(cfg)
        model, channels = cfg.MODEL.GLOTSFORMER, cfg.MODEL.READING.CHANNELS
        shapes = parts["backbone"].output_shape()
        finest = shapes[model.HEAD.IN_FEATURES[0]]
        with_strips = cfg.MODEL.STRIP_ENCODER.ENABLED
        semantic = model.ASSOCIATION.SEMANTIC_EMBEDDINGS
        return {
            **parts,
            "spec": model_spec(cfg, "quad", associates=True),
            "head": QuadHead(cfg, shapes),
            "detection_loss": DetectionLoss(
                model.HEAD.IOU_LOSS_WEIGHT, model.HEAD.QUAD_LOSS_WEIGHT
            ),
            "roi_encoder": RoIEncoder(
                inputs=finest.channels,
                channels=model.ROI_CHANNELS if with_strips else channels,
                size=model.ROI_SIZE,
                stride=finest.stride,
            ),
            "roi_join": RoIJoin(model.ROI_CHANNELS, channels) if with_strips else None,
            "embedding_pool": EmbeddingPool(
                channels if semantic else finest.channels, EMBEDDING_SIZE
            ),
            "semantic_embeddings": semantic,
            "shortened_share": model.ASSOCIATION.SHORTENED_SHARE,
            "association": AssociationTransformer(
                embedding_size=EMBEDDING_SIZE,
                channels=model.ASSOCIATION.CHANNELS,
                heads=model.ASSOCIATION.HEADS,
                self_attention=model.ASSOCIATION.SELF_ATTENTION,
            ),
        }

    def detect(self, image: Tensor) -> dict[str, Tensor]:
        cells, scores, features = self.replay(self._survey, image)
        found = (scores >= self.spec.min_detection_score).nonzero()[:, 0]
        quads = CellPredictions(**cells).decode(0, found)[1]
        return {"quads": quads, "scores": scores[found], "features": features}

    def read(
        self, features: Tensor, regions: Tensor, strips: Tensor | None = None
    ) -> dict[str, Tensor]:
        return self.replay(self._read, features, rows=[regions, strips])

    def _survey(self, image: Tensor) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """All that is computed for the whole image."""
        pyramid = self.pyramid(self.as_batch(image))
        cells = self.head(pyramid)
        # Channels last, as RoIs are looked up: an export would copy the map for every batch.
        return vars(cells), cells.scores()[0], pyramid[self._roi_level].permute(0, 2, 3, 1)

    def _read(self, features: Tensor, regions: Tensor, strips: Tensor | None) -> dict[str, Tensor]:
        features = features.permute(0, 3, 1, 2)
        images = torch.zeros_like(regions[:, 0], dtype=torch.long)
        states = self._states(self.roi_encoder(features, regions, images), strips)
        return {
            "column_probs": self.readers.CtcReader.column_probs(states),
            "embeddings": self._embeddings(states, features, regions, images),
        }

    def associate(self, queries: Tensor, pool: Tensor) -> dict[str, Tensor]:
        return {"logits": self.association(queries, pool)}

    def _states(self, roi_features: Tensor, strips: Tensor | None) -> Tensor:
        if self.strip_encoder and self.roi_join:
            roi_features = self.roi_join(self.strip_encoder(strips), roi_features)
        return self.readers.CtcReader.states(roi_features)

    def _embeddings(
        self, states: Tensor, features: Tensor, boxes: Tensor, images: Tensor
    ) -> Tensor:
        if self._semantic_embeddings:
            return self.embedding_pool(states)
        pooled = self.roi_encoder.pooler([features], boxes, images)
        return self.embedding_pool(pooled.mean(2).transpose(1, 2))

    def spotting_losses(self, batch: SceneBatch) -> dict[str, Tensor]:
        pyramid = self.training_pyramid(batch)
        tasks = {"detection": self.detection_loss(self.head(pyramid), batch)}
        if self.words_per_image and batch.texts:
            tasks |= self._word_losses(batch, pyramid[self._roi_level])
        elif self.words_per_image:  # the detector may be frozen, and a step needs some gradient
            nothing = 0 * self.embedding_pool.project.bias.sum()
            return self.task_weights(tasks) | {"loss_association": nothing}
        return self.task_weights(tasks)

    def _word_losses(self, batch: SceneBatch, features: Tensor) -> dict[str, dict[str, Tensor]]:
        # Whole tracks are taken, in random order, so that most words keep their matches.
        tracks = np.unique(batch.track_ids, return_inverse=True)[1]
        budget = max(1, round(self.words_per_image * len(batch)))
        chosen = torch.randperm(len(tracks))[tracks].argsort()[:budget].numpy()
        owners = batch.words.images[chosen]
        images = owners.cpu().numpy()

        quads = _shortened(enclosing_quads(batch.polygons[chosen]), self._shortened_share)
        quads = self.training_outlines(quads)
        boxes = torch.from_numpy(rotated_boxes(quads)).to(self.device)
        roi_features = self.roi_encoder(features, boxes, owners)
        order, embeddings, reading = [], [], []
        for group, strips in self.training_strips(batch, quads, images):
            states = self._states(roi_features[group], strips)
            truth = TextTargets.from_texts(
                [batch.texts[i] for i in chosen[group]], self.alphabet, self.device
            )
            reading.append(
                self.readers.CtcReader.ctc_loss(states, truth) * len(group) / len(chosen)
            )
            embeddings.append(self._embeddings(states, features, boxes[group], owners[group]))
            order += group.tolist()

        pool = torch.cat(embeddings)
        frames = owners.new_tensor(batch.frames[images[order]])
        track_ids = owners.new_tensor(batch.track_ids[chosen[order]])
        tracking = association_loss(self.association(pool, pool), frames, track_ids)
        return {
            "recognition": {"loss_ctc": torch.stack(reading).sum()},
            "tracking": {"loss_association": tracking},
        }
