"""An ImageNet network from timm under Detectron2's feature pyramid."""

from collections.abc import Sequence

import timm
import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from torch import Tensor, nn


class DepthwiseConv(nn.Conv2d):
    """Opts out of mixed precision on a CPU, where it would make the backward pass far slower."""

    def forward(self, features: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


class TimmStages(Backbone):
    """`stages` lists, for each output, the timm modules that lead to it from the one before."""

    def __init__(self, name: str, stages: Sequence[Sequence[str]]) -> None:
        super().__init__()
        self._name, self._modules_by_stage = name, stages
        self.stages = self._take_stages(pretrained=False)
        for module in self.stages.modules():
            if type(module) is nn.Conv2d and module.groups > 1:
                module.__class__ = DepthwiseConv
        self._out_feature_channels, self._out_feature_strides = {}, {}
        probe = torch.zeros(1, 3, 64, 64)
        with torch.no_grad():
            for stage in self.stages:
                probe = stage.eval()(probe)
                stride = 64 // probe.shape[2]
                output = f"res{stride.bit_length() - 1}"
                self._out_feature_channels[output] = probe.shape[1]
                self._out_feature_strides[output] = stride
        self._out_features = list(self._out_feature_strides)
        self.train()

    def _take_stages(self, pretrained: bool) -> nn.ModuleList:
        network = timm.create_model(self._name, pretrained=pretrained)
        return nn.ModuleList(
            nn.Sequential(*map(network.get_submodule, stage)) for stage in self._modules_by_stage
        )

    def load_imagenet_weights(self) -> None:
        self.stages.load_state_dict(self._take_stages(pretrained=True).state_dict())

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        outputs = {}
        for name, stage in zip(self._out_features, self.stages, strict=True):
            outputs[name] = features = stage(features)
        return outputs


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> FPN:
    stages = TimmStages(cfg.MODEL.TIMM.NAME, cfg.MODEL.TIMM.STAGES)
    return FPN(
        stages,
        cfg.MODEL.FPN.IN_FEATURES,
        cfg.MODEL.FPN.OUT_CHANNELS,
        cfg.MODEL.FPN.NORM,
        LastLevelMaxPool() if "p6" in cfg.MODEL.RPN.IN_FEATURES else None,
    )
