import weakref
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.engine import DefaultTrainer, HookBase, TrainerBase, hooks
from detectron2.utils import comm
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from spotting.data import loaders
from spotting.engine import solver
from spotting.engine.checkpoints import Checkpointer, start_new_run
from spotting.engine.hooks import BestKeeper, SamplePictures
from spotting.engine.step import TrainingStep
from spotting.errors import SpottingError, WeightsError
from spotting.evaluation import evaluate, plans_for
from spotting.layers.batches import Batch
from spotting.model_zoo import load_weights
from spotting.modeling.text_model import TextModel
from spotting.text.alphabet import Alphabet


class Trainer(DefaultTrainer):
    build_train_loader = staticmethod(loaders.build_train_loader)
    build_test_loader = staticmethod(loaders.build_test_loader)
    build_optimizer = staticmethod(solver.build_optimizer)
    build_lr_scheduler = staticmethod(solver.build_lr_scheduler)

    def __init__(self, cfg: CfgNode) -> None:
        # DefaultTrainer's constructor ties mixed precision and several processes to CUDA.
        TrainerBase.__init__(self)
        self.cfg = cfg = self.auto_scale_workers(cfg, comm.get_world_size())
        _check(cfg)
        model: nn.Module = self.build_model(cfg)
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
    def batch(self) -> Batch:
        return self._trainer.batch

    @classmethod
    def build_model(cls, cfg: CfgNode) -> TextModel:
        try:
            Alphabet(cfg.MODEL.ALPHABET)
        except ValueError as error:
            raise SpottingError(f"MODEL.ALPHABET: {error}") from error
        model = super().build_model(cfg)
        if unknown := set(cfg.MODEL.FROZEN) - dict(model.named_modules()).keys():
            raise SpottingError(f"MODEL.FROZEN lists {sorted(unknown)}, which the model lacks.")
        return model.to(memory_format=torch.channels_last).train()

    @classmethod
    def test(cls, cfg: CfgNode, model: nn.Module, evaluators: Any = None) -> dict[str, Any]:
        return super().test(cfg, model, evaluators) if evaluators else evaluate(cfg, model)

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
        model = self.checkpointer.model
        if resume and (latest := self.checkpointer.read_latest()):
            try:
                load_weights(model, latest["model"])
            except WeightsError as error:
                raise WeightsError(
                    f"Can't resume: the run in {self.cfg.OUTPUT_DIR} has another model or alphabet."
                ) from error
            self.load_state_dict(latest["trainer"])
            self.start_iter = self.iter + 1
            self._best.resume()
        else:
            start_new_run(model, self.cfg)


def _check(cfg: CfgNode) -> None:
    if cfg.SOLVER.IMS_PER_BATCH % comm.get_world_size():
        raise SpottingError(
            f"SOLVER.IMS_PER_BATCH, {cfg.SOLVER.IMS_PER_BATCH}, can't be shared equally among "
            f"{comm.get_world_size()} processes."
        )
    # A missing test set or lexicon would otherwise show only when training is over.
    for dataset in plans_for(cfg):
        DatasetCatalog.get(dataset)
