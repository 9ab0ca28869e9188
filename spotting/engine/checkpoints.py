"""Checkpoints that survive a kill, carry their config, and start runs in another alphabet."""

from pathlib import Path
from typing import Any

import torch
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import CfgNode
from torch import Tensor, nn

from spotting.errors import WeightsError
from spotting.formats.files import replacing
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
            with replacing(Path(self.save_dir, f"{name}.pth")) as draft:
                contents = {"model": self.model.state_dict(), "config": self._config, **extras}
                torch.save(contents, draft)
        return self.save_to_disk


def start_from(model: TextModel, path: str, prefix: str) -> None:
    """Fills every tensor whose name starts with `prefix` from a checkpoint."""
    try:
        saved = in_alphabet_of(model, torch.load(path, "cpu")["model"])
    except FileNotFoundError as error:
        raise WeightsError(f"MODEL.START_FROM needs {path}. Train that stage first.") from error
    for name, tensor in model.state_dict().items():
        if name.startswith(prefix):
            if name not in saved or saved[name].shape != tensor.shape:
                raise WeightsError(
                    f"MODEL.START_FROM: {path} has no {name} of shape {tuple(tensor.shape)}."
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
