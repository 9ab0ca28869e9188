"""Optimisers and schedules, beyond those that Detectron2 has."""

from collections import defaultdict
from typing import Any

import torch
from detectron2 import solver
from detectron2.config import CfgNode
from fvcore.common.param_scheduler import ParamScheduler
from torch import nn

from spotting.engine.muon import Muon, suits_muon
from spotting.errors import SpottingError


def build_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    name = cfg.SOLVER.OPTIMIZER
    if name == "SGD":
        return solver.build_optimizer(cfg, model)
    if name not in ("AdamW", "Muon"):
        raise SpottingError(f"SOLVER.OPTIMIZER is {name!r}. Choose SGD, AdamW or Muon.")
    members = defaultdict(list)
    for key, parameter in model.named_parameters():
        if parameter.requires_grad:
            factor = next((f for prefix, f in cfg.SOLVER.LR_FACTORS if key.startswith(prefix)), 1)
            members[factor, parameter.ndim > 1, suits_muon(key, parameter)].append(parameter)
    groups = [
        {
            "params": parameters,
            "lr": cfg.SOLVER.BASE_LR * factor,
            "weight_decay": cfg.SOLVER.WEIGHT_DECAY * decays,
            "orthogonal": orthogonal,
        }
        for (factor, decays, orthogonal), parameters in members.items()
    ]
    optimizer = (
        Muon(groups, cfg.SOLVER.BASE_LR, cfg.SOLVER.AMP.ENABLED)
        if name == "Muon"
        else torch.optim.AdamW(groups, cfg.SOLVER.BASE_LR)
    )
    trained = [parameter for parameters in members.values() for parameter in parameters]

    def clip_gradients(*_: Any) -> None:
        nn.utils.clip_grad_norm_(trained, cfg.SOLVER.MAX_GRADIENT_NORM)

    optimizer.register_step_pre_hook(clip_gradients)
    return optimizer


class HoldThenDecay(ParamScheduler):
    """Constant, then linear to zero. Until the decay starts, a run can be made longer for free."""

    def __init__(self, decay_share: float) -> None:
        self._decay_share = decay_share

    def __call__(self, where: float) -> float:
        return min(1.0, (1 - where) / self._decay_share)


def build_lr_scheduler(cfg: CfgNode, optimizer: torch.optim.Optimizer) -> Any:
    if cfg.SOLVER.LR_SCHEDULER_NAME != "HoldThenDecay":
        return solver.build_lr_scheduler(cfg, optimizer)
    schedule = solver.WarmupParamScheduler(
        HoldThenDecay(cfg.SOLVER.DECAY_SHARE),
        cfg.SOLVER.WARMUP_FACTOR,
        min(cfg.SOLVER.WARMUP_ITERS / cfg.SOLVER.MAX_ITER, 1.0),
    )
    return solver.LRMultiplier(optimizer, schedule, cfg.SOLVER.MAX_ITER)
