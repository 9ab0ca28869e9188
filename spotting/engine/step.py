"""One step of training, in full or mixed precision, on any device."""

import time
from collections.abc import Iterable, Iterator
from math import isfinite
from statistics import mean
from typing import Any

import torch
from detectron2.engine import TrainerBase
from detectron2.utils import comm
from detectron2.utils.events import get_event_storage
from torch import nn

from spotting.errors import SpottingError
from spotting.layers.batches import Batch


class DivergenceError(SpottingError, FloatingPointError):
    """Raised before the weights change, so that no checkpoint holds the damage."""


class TrainingStep(TrainerBase):
    def __init__(
        self,
        model: nn.Module,
        data_loader: Iterable[Batch],
        optimizer: torch.optim.Optimizer,
        mixed_precision: bool,
    ) -> None:
        super().__init__()
        self.model, self.data_loader, self.optimizer = model, data_loader, optimizer
        self.batch: Batch
        self._batches: Iterator[Batch] | None = None
        device = next(model.parameters()).device.type
        # GPUs before Ampere have only float16, whose narrow range needs a scaled loss.
        narrow = device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)
        self._precision = torch.autocast(
            device, torch.float16 if narrow else torch.bfloat16, mixed_precision
        )
        self._scaler = torch.amp.GradScaler(device, enabled=mixed_precision and narrow)

    def run_step(self) -> None:
        start = time.perf_counter()
        if self._batches is None:
            # With a fixed SEED, a resumed run would otherwise meet its first batches again.
            torch.manual_seed(torch.initial_seed() + self.iter * comm.get_world_size())
            self._batches = iter(self.data_loader)
        self.batch = next(self._batches)
        data_time = time.perf_counter() - start
        with self._precision:
            losses = {name: loss.float() for name, loss in self.model(self.batch).items()}
        total = torch.stack(list(losses.values())).sum()
        self.optimizer.zero_grad()
        self._scaler.scale(total).backward()
        gradients = [p.grad for p in self.model.parameters() if p.grad is not None]
        # Fetched together, since each fetch waits for a GPU to catch up.
        *values, norm = torch.stack([*losses.values(), nn.utils.get_total_norm(gradients)]).tolist()
        report = dict(zip(losses, values, strict=True))
        if faulty := [name for name, loss in report.items() if not isfinite(loss)]:
            raise self._diverged(", ".join(faulty))
        # The scaler expects some overflows, and skips those steps itself.
        if not self._scaler.is_enabled() and not isfinite(norm):
            raise self._diverged("gradients")
        _log({**report, "total_loss": sum(values), "data_time": data_time})
        self._scaler.step(self.optimizer)
        self._scaler.update()

    def _diverged(self, what: str) -> DivergenceError:
        files = dict.fromkeys(self.batch.file_names)
        return DivergenceError(
            f"{what} not finite at step {self.iter}, on {', '.join(files)}. Check their labels, "
            "or lower SOLVER.BASE_LR."
        )

    def state_dict(self) -> dict[str, Any]:
        parts = {"optimizer": self.optimizer.state_dict(), "scaler": self._scaler.state_dict()}
        return super().state_dict() | parts

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.optimizer.load_state_dict(state_dict["optimizer"])
        if state_dict.get("scaler"):
            self._scaler.load_state_dict(state_dict["scaler"])


def _log(report: dict[str, float]) -> None:
    """Means over the processes. One whose batch had no words has no reading losses."""
    reports = comm.gather(report)
    for name in dict.fromkeys(name for report in reports for name in report):
        get_event_storage().put_scalar(name, mean(r[name] for r in reports if name in r))
