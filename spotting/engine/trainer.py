import weakref
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer, HookBase, TrainerBase, hooks
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from spotting.data import loaders
from spotting.engine import solver
from spotting.engine.checkpoints import Checkpointer, in_alphabet_of, start_from
from spotting.engine.hooks import BestKeeper, SamplePictures
from spotting.engine.step import TrainingStep
from spotting.errors import WeightsError
from spotting.evaluation.evaluators import SpottingEvaluator, WordAccuracyEvaluator
from spotting.modeling.backbone import TimmStages


class Trainer(DefaultTrainer):
    build_train_loader = staticmethod(loaders.build_train_loader)
    build_test_loader = staticmethod(loaders.build_test_loader)
    build_optimizer = staticmethod(solver.build_optimizer)
    build_lr_scheduler = staticmethod(solver.build_lr_scheduler)

    def __init__(self, cfg: CfgNode) -> None:
        # DefaultTrainer's constructor ties mixed precision and several processes to CUDA.
        TrainerBase.__init__(self)
        self.cfg = cfg = self.auto_scale_workers(cfg, comm.get_world_size())
        model = self.build_model(cfg)
        optimizer = self.build_optimizer(cfg, model)
        if comm.get_world_size() > 1:  # a batch without words leaves the readers unused
            model = DistributedDataParallel(
                model, broadcast_buffers=False, find_unused_parameters=True
            )
        loader = self.build_train_loader(cfg)
        self._trainer = TrainingStep(model, loader, optimizer, cfg.SOLVER.AMP.ENABLED)
        self.scheduler = self.build_lr_scheduler(cfg, optimizer)
        self.checkpointer = Checkpointer(model, cfg, trainer=weakref.proxy(self))
        self._best = BestKeeper(self.checkpointer, cfg.TEST.BEST_SCORE)
        self.start_iter, self.max_iter = 0, cfg.SOLVER.MAX_ITER
        self.register_hooks(self.build_hooks())

    @property
    def batch(self) -> list[dict[str, Any]]:
        return self._trainer.batch

    @classmethod
    def build_model(cls, cfg: CfgNode) -> nn.Module:
        model = super().build_model(cfg)
        return model.to(memory_format=torch.channels_last).train()

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> DatasetEvaluator:
        return WordAccuracyEvaluator() if loaders.trains_on_strips(cfg) else SpottingEvaluator()

    def build_hooks(self) -> list[HookBase]:
        stock = super().build_hooks()
        place = next(i for i, hook in enumerate(stock) if isinstance(hook, hooks.EvalHook))
        stock[place] = hooks.EvalHook(self.cfg.TEST.EVAL_PERIOD, self._evaluate)
        if self.cfg.VIS_PERIOD and comm.is_main_process():
            stock.insert(place, SamplePictures(self.cfg.VIS_PERIOD))
        return stock

    def _evaluate(self) -> dict[str, Any]:
        # Statistics are saved from the first process, so those are the ones to score.
        if isinstance(self.model, DistributedDataParallel):
            for buffer in self.model.buffers():
                torch.distributed.broadcast(buffer, 0)
        self._last_eval_results = results = self.test(self.cfg, self.checkpointer.model)
        self._best.offer(results, self.iter)
        return results

    def state_dict(self) -> dict[str, Any]:
        return TrainerBase.state_dict(self) | {"_trainer": self._trainer.state_dict()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        TrainerBase.load_state_dict(self, state_dict)
        if "_trainer" in state_dict:
            self._trainer.load_state_dict(state_dict["_trainer"])

    def resume_or_load(self, resume: bool = True) -> None:
        """A new run starts from MODEL.WEIGHTS or, without, from ImageNet and MODEL.START_FROM."""
        model, settings = self.checkpointer.model, self.cfg.MODEL
        if resume and self.checkpointer.has_checkpoint():
            super().resume_or_load(resume)
            self._best.resume()
        elif settings.WEIGHTS:
            try:
                saved = torch.load(settings.WEIGHTS, "cpu")["model"]
            except FileNotFoundError as error:
                raise WeightsError(f"There is no MODEL.WEIGHTS {settings.WEIGHTS}.") from error
            loaded = self.checkpointer._load_model({"model": in_alphabet_of(model, saved)})
            self.checkpointer._log_incompatible_keys(loaded)
        else:
            for module in model.modules():
                if isinstance(module, TimmStages) and settings.TIMM.PRETRAINED:
                    module.load_imagenet_weights()
            for path, prefix in settings.START_FROM:
                start_from(model, path, prefix)
