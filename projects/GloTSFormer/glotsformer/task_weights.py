from collections.abc import Sequence

import torch
from torch import Tensor, nn


class TaskWeights(nn.Module):
    """Eq. 9, read as exp(-s) * loss + s for each task."""

    def __init__(self, tasks: Sequence[str]) -> None:
        super().__init__()
        self.tasks = list(tasks)
        self.log_variances = nn.Parameter(torch.zeros(len(tasks)))

    def forward(self, losses_by_task: dict[str, dict[str, Tensor]]) -> dict[str, Tensor]:
        """A task that is left out adds no term, so its weight doesn't drift."""
        weighted: dict[str, Tensor] = {}
        for task, losses in losses_by_task.items():
            s = self.log_variances[self.tasks.index(task)]
            weighted |= {name: (-s).exp() * loss for name, loss in losses.items()}
            weighted["loss_task_weights"] = weighted.get("loss_task_weights", 0) + s
        return weighted
