"""CUDA graphs. A picture's work is hundreds of kernels, which take longer to launch than to run."""

import gc
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

Rows = Sequence[Tensor | None]

_FEWEST_ROWS = 8
_MEMORY_SHARE = 1 / 16  # of the GPU's, for recordings' inputs and outputs


def call(function: Callable[..., Any], *shared: Any, rows: Rows = ()) -> Any:
    """What a `Replayer` stands in for.

    The arguments and the result are tensors, perhaps in lists, tuples and dicts. `function` never
    looks at their values from Python, and copies nothing from the CPU. If there are `rows`, each
    of them and each result has a row for each box, and no row affects another.
    """
    return function(*shared, *rows)


def is_recording() -> bool:
    return torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()


@dataclass(frozen=True)
class _Recording:
    play: Callable[[], None]
    inputs: list[Tensor]
    outputs: Any


class CudaRecorder:
    def __init__(self, device: torch.device) -> None:
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def __call__(self, work: Callable[[], Any]) -> tuple[Callable[[], None], Any]:
        """Something that does the work again, and the tensors in which it leaves the result."""
        # Detectron2 makes its anchors on the default device, and a copy from the CPU can't be
        # recorded.
        with self._stream.device:
            return self._record(work)

    def _record(self, work: Callable[[], Any]) -> tuple[Callable[[], None], Any]:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            work()  # cuDNN and cuBLAS can't make their plans while they are recorded
        graph, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
        gc.disable()  # freeing some other model's graph would spoil the recording
        try:
            with torch.cuda.graph(
                graph, self._pool, self._stream, capture_error_mode="thread_local"
            ):
                return graph.replay, work()
        finally:
            if collecting:
                gc.enable()


class Replayer:
    """Records a function the second time that it meets some shapes, and plays it from then on.

    The recordings share their working memory, so only one thread may call at a time.
    """

    def __init__(self, record: Callable[..., Any], spare_bytes: float) -> None:
        self._record, self._spare_bytes = record, spare_bytes
        self._recordings: dict[Hashable, _Recording | None] = {}

    @classmethod
    def on_gpu(cls, device: torch.device) -> "Replayer":
        memory = torch.cuda.get_device_properties(device).total_memory
        return cls(CudaRecorder(device), memory * _MEMORY_SHARE)

    def __call__(self, function: Callable[..., Any], *shared: Any, rows: Rows = ()) -> Any:
        whole, by_row = _tensors(shared), _tensors(rows)
        count = len(by_row[0]) if by_row else None
        room = max(_FEWEST_ROWS, 1 << ((count or 1) - 1).bit_length())  # so that shapes recur
        shapes = [t.shape for t in whole] + [(room, *t.shape[1:]) for t in by_row]
        key = (function.__qualname__, *shapes, *(t.dtype for t in whole + by_row))
        recording = self._recordings.get(key)
        if recording is None:
            if key not in self._recordings or self._spare_bytes <= 0 or count == 0:
                self._recordings[key] = None
                return function(*shared, *rows)
            inputs = (
                *tree_map_only(Tensor, Tensor.clone, shared),
                *tree_map_only(Tensor, lambda t: t[torch.arange(room) % len(t)], rows),
            )
            play, outputs = self._record(lambda: function(*inputs))
            recording = self._recordings[key] = _Recording(play, _tensors(inputs), outputs)
            self._spare_bytes -= sum(t.nbytes for t in _tensors((inputs, outputs)))
        for place, tensor in zip(recording.inputs, whole + by_row, strict=True):
            place[: len(tensor)].copy_(tensor)
        recording.play()
        return tree_map_only(Tensor, lambda t: t[:count].clone(), recording.outputs)


def _tensors(nested: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(nested) if leaf is not None]
