"""Muon (Jordan et al., 2024) for weight matrices and kernels, AdamW for everything else.

PyTorch's own Muon takes no convolution kernels and always uses bfloat16, which many CPUs lack.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

State = dict[str, Any]

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_MOMENTUM = 0.9
_NARROWEST = 16  # below this, as in depthwise kernels and output layers, AdamW does better


def orthogonalise(matrices: Tensor) -> Tensor:
    """Brings every singular value of (N, rows, columns) matrices near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(4):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices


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
        # Lists of tensors throughout: on a GPU, a call for each parameter would outlast the step.
        for group in self.param_groups:
            if parameters := [p for p in group["params"] if p.grad is not None]:
                direction = self._orthogonal if group["orthogonal"] else self._adam
                updates = direction(
                    [p.grad for p in parameters], [self.state[p] for p in parameters]
                )
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(parameters, updates, alpha=-group["lr"])

    def _orthogonal(self, gradients: list[Tensor], states: list[State]) -> list[Tensor]:
        means = _follow("mean", gradients, states, 1 - _MOMENTUM)
        updates = list(torch._foreach_lerp(gradients, means, _MOMENTUM))
        alike = defaultdict(list)
        for index, update in enumerate(updates):
            alike[update.shape].append(index)
        for members in alike.values():
            stack = torch.stack([updates[i].movedim(1, -1) for i in members])  # channels-last
            matrices = orthogonalise(stack.flatten(2).to(self._precision))
            stack.copy_(matrices.reshape(stack.shape)).mul_(0.2 * max(matrices.shape[1:]) ** 0.5)
            for index, update in zip(members, stack.movedim(-1, 2), strict=True):
                updates[index] = update
        return updates

    @staticmethod
    def _adam(gradients: list[Tensor], states: list[State]) -> list[Tensor]:
        for state in states:
            state["step"] = state.get("step", 0) + 1
        means = _follow("mean", gradients, states, 1 - _MOMENTUM)
        squares = _follow("square", torch._foreach_mul(gradients, gradients), states, 0.01)
        spreads = torch._foreach_div(squares, [1 - 0.99 ** state["step"] for state in states])
        torch._foreach_sqrt_(spreads)
        torch._foreach_add_(spreads, 1e-8)
        torch._foreach_mul_(spreads, [1 - _MOMENTUM ** state["step"] for state in states])
        return list(torch._foreach_div(means, spreads))


def _follow(name: str, values: Sequence[Tensor], states: list[State], rate: float) -> list[Tensor]:
    """Moves a running mean in each state towards its value."""
    for state, value in zip(states, values, strict=True):
        if name not in state:
            state[name] = torch.zeros_like(value)
    means = [state[name] for state in states]
    torch._foreach_lerp_(means, list(values), rate)
    return means
