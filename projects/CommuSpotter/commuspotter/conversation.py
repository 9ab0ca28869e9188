"""The Conversation Mechanism: RoI features, plus the other tasks' expertise."""

from collections.abc import Sequence
from dataclasses import dataclass

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from torch import Tensor, nn

from commuspotter.extensive import ExtensiveRepresentation
from spotting.layers.blocks import conv_block
from spotting.layers.rotated_roi import UprightRoIAlign


@dataclass(frozen=True)
class SharedFeatures:
    pyramid: dict[str, Tensor]
    semantics: Tensor | None  # S_re, as probabilities


def instance_expertise(channels: int, inner: int) -> nn.Module:
    """Eq. 3's F'. Pooling brings the transposed convolution's output back to the RoI's size."""
    return nn.Sequential(
        conv_block(channels, inner),
        *(conv_block(inner, inner) for _ in range(3)),
        nn.ConvTranspose2d(inner, channels, 2, stride=2),
        nn.ReLU(inplace=True),
        nn.AvgPool2d(2),
    )


def detection_expertise(channels: int, inner: int) -> nn.Module:
    """Eq. 7's F''."""
    return nn.Sequential(conv_block(channels, inner), conv_block(inner, channels, activate=False))


class Conversation(nn.Module):
    """One task's RoI features: Eq. 1-4 and 13 for detection, or Eq. 5-8 and 14 for recognition."""

    def __init__(
        self,
        *,
        in_features: Sequence[str],
        extensive: ExtensiveRepresentation | None,
        pooler: UprightRoIAlign,
        semantic_pooler: UprightRoIAlign | None,
        expertise: nn.Module | None,
        channels: int,
    ) -> None:
        super().__init__()
        self.in_features = list(in_features)
        self.extensive, self.expertise = extensive, expertise
        self.pooler, self.semantic_pooler = pooler, semantic_pooler
        self.semantic_projection = (
            nn.Conv2d(2, channels, 1, bias=False) if semantic_pooler else None
        )
        self.output_shape = ShapeSpec(
            channels=channels, height=pooler.size[0], width=pooler.size[1]
        )

    def forward(self, shared: SharedFeatures, boxes: Tensor, images: Tensor) -> Tensor:
        return self.pool(self.maps(shared), boxes, images)

    def maps(self, shared: SharedFeatures) -> list[Tensor]:
        """What boxes are pooled from: this task's pyramid, and then any semantics."""
        maps = [shared.pyramid[name] for name in self.in_features]
        if self.extensive:
            maps = self.extensive(maps)
        return maps if shared.semantics is None else [*maps, shared.semantics]

    def pool(self, maps: list[Tensor], boxes: Tensor, images: Tensor) -> Tensor:
        levels = len(self.in_features)
        features = self.pooler(maps[:levels], boxes, images)
        if self.semantic_pooler and self.semantic_projection:
            semantics = self.semantic_pooler(maps[levels:], boxes, images)
            features = features + self.semantic_projection(semantics)
        return features + self.expertise(features) if self.expertise else features


def build_conversation(cfg: CfgNode, shapes: dict[str, ShapeSpec], detection: bool) -> Conversation:
    model, channels = cfg.MODEL.COMMUSPOTTER, cfg.MODEL.FPN.OUT_CHANNELS
    names = cfg.MODEL.ROI_HEADS.IN_FEATURES if detection else model.RECOGNITION.IN_FEATURES
    size = [cfg.MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION] * 2 if detection else model.RECOGNITION.SIZE
    finest_stride = shapes[cfg.MODEL.ROI_HEADS.IN_FEATURES[0]].stride
    expertise = instance_expertise if detection else detection_expertise
    extensive = None
    if model.EXTENSIVE_REPRESENTATION:
        extensive = ExtensiveRepresentation(
            levels=len(names), channels=channels, inner=model.INNER_CHANNELS, top_down=detection
        )
    return Conversation(
        in_features=names,
        extensive=extensive,
        pooler=UprightRoIAlign(size, [shapes[name].stride for name in names], model.LEVEL_SIZE),
        semantic_pooler=UprightRoIAlign(size, [finest_stride])
        if model.SEMANTIC_EXPERTISE
        else None,
        expertise=expertise(channels, model.INNER_CHANNELS) if model.CONVERSATION else None,
        channels=channels,
    )
