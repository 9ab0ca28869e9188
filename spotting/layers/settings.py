"""The torch-free half's settings, read from a Detectron2 config."""

from detectron2.config import CfgNode

from spotting.geometry.scales import ScalePlan
from spotting.runtime.spec import ModelSpec, Outline
from spotting.tracking.settings import TrackerSettings


def _keywords(node: CfgNode) -> dict:
    return {key.lower(): value for key, value in node.items()}


def scale_plan(cfg: CfgNode) -> ScalePlan:
    return ScalePlan(**_keywords(cfg.INPUT.SCALES))


def model_spec(cfg: CfgNode, outline: Outline, associates: bool) -> ModelSpec:
    return ModelSpec(
        alphabet=cfg.MODEL.ALPHABET,
        outline=outline,
        reads_strips=cfg.MODEL.STRIP_ENCODER.ENABLED,
        associates=associates,
        scales=scale_plan(cfg),
        tracker=TrackerSettings(**_keywords(cfg.MODEL.TRACKER)),
        **_keywords(cfg.MODEL.WORDS),
    )
