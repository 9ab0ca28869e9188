"""Muon (Jordan et al., 2024) for weight matrices and kernels, AdamW for everything else.

PyTorch's own Muon takes no convolution kernels and always uses bfloat16, which many CPUs lack.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_MOMENTUM = 0.9
_NARROWEST = 16  # below this, as in depthwise kernels and output layers, AdamW does better


def orthogonalise(matrix: Tensor) -> Tensor:
    """Brings every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def suits_muon(name: str, parameter: Tensor) -> bool:
    if parameter.ndim < 2 or "classifier" in name or "embedding" in name:
        return False
    return min(parameter.shape[:2]) >= _NARROWEST


class Muon(torch.optim.Optimizer):
    """Each group says whether it is "orthogonal". Both kinds of update have a like size."""

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, bfloat16: bool = False) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": 0.0, "orthogonal": False})
        self._precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            direction = self._orthogonal if group["orthogonal"] else self._adam
            for parameter in group["params"]:
                if parameter.grad is not None:
                    update = direction(parameter.grad, self.state[parameter])
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                    parameter.add_(update, alpha=-group["lr"])

    def _orthogonal(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state["mean"] = torch.zeros_like(gradient)
        state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        matrix = gradient.lerp(state["mean"], _MOMENTUM).flatten(1).to(self._precision)
        return (orthogonalise(matrix) * (0.2 * max(matrix.shape) ** 0.5)).reshape(gradient.shape)

    @staticmethod
    def _adam(gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["step"] += 1
        mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM ** state["step"])
        square = state["square"].lerp_(gradient.square(), 0.01) / (1 - 0.99 ** state["step"])
        return mean / (square.sqrt_() + 1e-8)
