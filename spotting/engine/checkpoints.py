"""Checkpoints that survive a kill, carry their config, and start runs in another alphabet."""

import os
from pathlib import Path
from typing import Any

import torch
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import Tensor, nn

from spotting.errors import WeightsError
from spotting.formats.files import replacing
from spotting.model_zoo import read_checkpoint
from spotting.modeling.backbone import TimmStages
from spotting.modeling.text_model import TextModel


class Checkpointer(DetectionCheckpointer):
    def __init__(self, model: nn.Module, cfg: CfgNode, **checkpointables: Any) -> None:
        super().__init__(model, cfg.OUTPUT_DIR, **checkpointables)
        self._config = cfg.dump()

    def save(self, name: str, **extras: Any) -> None:
        states = {key: part.state_dict() for key, part in self.checkpointables.items()}
        if self.save_weights(name, **states, **extras):
            with replacing(Path(self.save_dir, "last_checkpoint")) as draft:
                draft.write_text(f"{name}.pth", encoding="utf-8")

    def save_weights(self, name: str, **extras: Any) -> bool:
        """Whether this process is the one that saves."""
        if self.save_to_disk:
            contents = {"model": self.model.state_dict(), "config": self._config, **extras}
            with replacing(Path(self.save_dir, f"{name}.pth")) as draft, draft.open("wb") as file:
                torch.save(contents, file)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
        return self.save_to_disk

    def read_latest(self) -> dict[str, Any] | None:
        """The first process reads it for all: only its machine is sure to have the file."""
        found = comm.is_main_process() and self.has_checkpoint()
        latest = [read_checkpoint(self.get_checkpoint_file()) if found else None]
        if comm.get_world_size() > 1:
            torch.distributed.broadcast_object_list(latest)
        return latest[0]


def start_new_run(model: TextModel, cfg: CfgNode) -> None:
    """From MODEL.WEIGHTS or, without, from ImageNet and MODEL.START_FROM."""
    sources = [(cfg.MODEL.WEIGHTS, "")] if cfg.MODEL.WEIGHTS else cfg.MODEL.START_FROM
    prefixes = tuple(prefix for _, prefix in sources)
    for name, module in model.named_modules():
        unfilled = isinstance(module, TimmStages) and not name.startswith(prefixes)
        if unfilled and cfg.MODEL.TIMM.PRETRAINED:
            module.load_imagenet_weights()
    for weights, prefix in sources:
        start_from(model, weights, prefix)


def start_from(model: TextModel, weights: str, prefix: str) -> None:
    """Fills every tensor whose name starts with `prefix` from a checkpoint."""
    saved = in_alphabet_of(model, read_checkpoint(weights)["model"])
    if not prefix:  # a part that is asked for by name must be there
        saved = dict(model.fitted(saved))
    wanted = {name: t for name, t in model.state_dict().items() if name.startswith(prefix)}
    if not wanted:
        parts = ", ".join(dict(model.named_children()))
        raise WeightsError(f"MODEL.START_FROM: the model has no {prefix!r}. It has {parts}.")
    for name, tensor in wanted.items():
        if name not in saved or saved[name].shape != tensor.shape:
            raise WeightsError(
                f"{weights} has no {name} of shape {tuple(tensor.shape)}. Use the config that it "
                "was trained with, or list the parts that fit in MODEL.START_FROM."
            )
        tensor.copy_(saved[name])


def in_alphabet_of(model: TextModel, saved: dict[str, Tensor]) -> dict[str, Tensor]:
    """Saved tensors with their classes renumbered. New characters keep the model's own rows."""
    if "alphabet_codes" not in saved:
        return saved
    old = {code: row for row, code in enumerate([0, *saved["alphabet_codes"].tolist()])}
    new = [0, *model.alphabet_codes.tolist()]
    rows = [row for row, code in enumerate(new) if code in old]
    moved = {**saved, "alphabet_codes": model.alphabet_codes}
    for name, tensor in model.class_tensors().items():
        if name in saved and saved[name].shape[1:] == tensor.shape[1:]:
            moved[name] = tensor.detach().to("cpu", copy=True)
            moved[name][rows] = saved[name][[old[new[row]] for row in rows]].float()
    return moved
