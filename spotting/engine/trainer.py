import torch
from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer
from detectron2.evaluation import DatasetEvaluator
from torch import nn

from spotting.data import loaders
from spotting.engine import solver
from spotting.errors import WeightsError
from spotting.evaluation.evaluators import SpottingEvaluator, WordAccuracyEvaluator
from spotting.modeling.backbone import TimmStages


class Trainer(DefaultTrainer):
    build_train_loader = staticmethod(loaders.build_train_loader)
    build_test_loader = staticmethod(loaders.build_test_loader)
    build_optimizer = staticmethod(solver.build_optimizer)
    build_lr_scheduler = staticmethod(solver.build_lr_scheduler)

    @classmethod
    def build_model(cls, cfg: CfgNode) -> nn.Module:
        model = super().build_model(cfg)
        return model.to(memory_format=torch.channels_last).train()

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> DatasetEvaluator:
        return WordAccuracyEvaluator() if loaders.trains_on_strips(cfg) else SpottingEvaluator()

    def resume_or_load(self, resume: bool = True) -> None:
        """A new run with no MODEL.WEIGHTS starts from ImageNet, then MODEL.START_FROM."""
        if not self.cfg.MODEL.WEIGHTS and not (resume and self.checkpointer.has_checkpoint()):
            model = self.checkpointer.model
            for module in model.modules():
                if isinstance(module, TimmStages) and self.cfg.MODEL.TIMM.PRETRAINED:
                    module.load_imagenet_weights()
            for path, prefix in self.cfg.MODEL.START_FROM:
                _load_part(model, path, prefix)
        super().resume_or_load(resume)


def _load_part(model: nn.Module, path: str, prefix: str) -> None:
    """Fills every tensor whose name starts with `prefix` from a checkpoint."""
    try:
        saved = torch.load(path, "cpu")["model"]
    except FileNotFoundError as error:
        raise WeightsError(f"MODEL.START_FROM needs {path}. Train that stage first.") from error
    for name, tensor in model.state_dict().items():
        if name.startswith(prefix):
            if name not in saved or saved[name].shape != tensor.shape:
                raise WeightsError(
                    f"MODEL.START_FROM: {path} has no {name} of shape {tensor.shape}."
                )
            tensor.copy_(saved[name])
