"""Turns an exported folder into an 8-bit one."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from spotting.errors import SpottingError
from spotting.export.balance import balance
from spotting.export.quantise import quantise
from spotting.runtime.onnx_engine import OnnxEngine
from spotting.runtime.pipeline import spot


class _RecordingEngine(OnnxEngine):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.inputs: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]:
        self.inputs[graph].append(inputs)
        return super().run(graph, **inputs)


def quantise_folder(folder: Path, photos: Iterable[np.ndarray]) -> None:
    engine = _RecordingEngine(folder)
    if not sum(len(spot(photo, engine).scores) for photo in photos):
        raise SpottingError("The model reads no word in those photos, so they can't calibrate it.")
    for graph, inputs in engine.inputs.items():
        model = onnx.load(folder / f"{graph}.onnx")
        balance(model, inputs)
        quantise(model, inputs)
        onnx.save(model, folder / f"{graph}.onnx")
