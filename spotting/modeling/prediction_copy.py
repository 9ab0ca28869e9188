"""Predictions come from a copy of the model that is arranged for speed, and can't train."""

import copy
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from spotting.modeling.folding import fold_batch_norms
from spotting.modeling.replay import Replayer

_IN_HALF = (nn.Conv2d, nn.ConvTranspose2d, nn.Linear, nn.LSTM)
# Kept beside the models, so that saving or copying one leaves its prediction copy out.
_copies: WeakKeyDictionary[nn.Module, "_PredictionCopy"] = WeakKeyDictionary()
_copying, _using_gpu = Lock(), Lock()


def run_graph(model: Any, graph: str, inputs: dict[str, Any]) -> dict[str, Any]:
    """`runtime.spec.Engine.run` for a `SpotterModel`."""
    # Tensors that were made in a caller's inference mode could not be written to outside it.
    with torch.inference_mode(False), torch.no_grad():
        if model.device.type != "cuda":
            return _run(model, graph, inputs)
        # Outputs are fetched inside the lock, so the GPU is done before the next thread's turn.
        with _using_gpu, torch.cuda.device(model.device):
            return _run(model, graph, inputs)


def forget_copy(model: nn.Module) -> None:
    _copies.pop(model, None)


def _run(model: Any, graph: str, inputs: dict[str, Any]) -> dict[str, Any]:
    device = model.device
    # Association is small and its shapes never recur, so it gains nothing from the copy.
    network = model if graph == "associate" else _copy_of(model, check=graph == "detect")
    tensors = {key: torch.as_tensor(value, device=device) for key, value in inputs.items()}
    mixed = device.type == "cuda" and network is not model
    with torch.autocast(device.type, enabled=mixed, cache_enabled=False):
        outputs = getattr(network, graph)(**tensors)
    return {
        name: values if name.startswith("features") else values.float().cpu().numpy()
        for name, values in outputs.items()
    }


def _copy_of(model: Any, check: bool) -> nn.Module:
    with _copying:
        made = _copies.get(model)
        if made is None or (check and made.is_stale()):
            made = _copies[model] = _PredictionCopy(model)
    if made.source_has_hooks():  # they would miss a copy's work
        return model
    made.network.spec = model.spec
    return made.network


class _PredictionCopy:
    def __init__(self, model: Any) -> None:
        self._sources: list[Tensor] = [*model.parameters(), *model.buffers()]
        self._counted = [tensor for tensor in self._sources if not tensor.is_inference()]
        self._state = self._present_state()
        self._hooks = [h for m in model.modules() for h in (m._forward_hooks, m._forward_pre_hooks)]
        self._copied_hooks = self.source_has_hooks()
        self.network = network = copy.deepcopy(model).eval()
        fold_batch_norms(network)
        for module in network.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
                module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            if isinstance(module, _IN_HALF) and model.device.type == "cuda":
                module.half()  # or autocast would, at every call
        if model.device.type == "cuda" and model.cuda_graphs:
            network.replay = Replayer.on_gpu(model.device)

    def source_has_hooks(self) -> bool:
        return any(self._hooks)

    def is_stale(self) -> bool:
        """Whether the model's tensors have been moved or written to, or its hooks removed."""
        hooks_removed = self._copied_hooks and not self.source_has_hooks()
        return hooks_removed or self._present_state() != self._state

    def _present_state(self) -> tuple[list[int], list[int]]:
        return list(map(Tensor.data_ptr, self._sources)), [t._version for t in self._counted]
