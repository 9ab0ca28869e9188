"""Writes a model's graphs and its spec to a folder that `runtime.onnx_engine` runs."""

import copy
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from spotting.export.calibration import quantise_folder
from spotting.export.stem import take_bytes
from spotting.geometry import strips, surroundings
from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.onnx_engine import write_spec
from spotting.runtime.outlines import ROI_GRID
from spotting.runtime.spec import EMBEDDING_SIZE

# A graph's example inputs, each with the axes whose size may vary.
_Examples = dict[str, tuple[Tensor, list[int]]]


class _Graph(nn.Module):
    def __init__(self, model: SpotterModel, name: str, inputs: list[str]) -> None:
        super().__init__()
        self.model, self.name, self.inputs = model, name, inputs

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        named = dict(zip(self.inputs, inputs, strict=True))
        return tuple(getattr(self.model, self.name)(**named).values())


def _examples(model: SpotterModel) -> dict[str, _Examples]:
    image = torch.randint(256, (96, 128, 4), dtype=torch.uint8)
    detected = model.detect(image)
    graphs: dict[str, _Examples] = {"detect": {"image": (image, [0, 1])}}
    words = 3
    if model.spec.outline == "mask":
        maps = {k: (values, [2, 3]) for k, values in detected.items() if k.startswith("features")}
        boxes = detected["boxes"][[0] * words]
        graphs["segment"] = {"boxes": (boxes, [0]), **maps}
        features = model.segment(boxes, **{key: detected[key] for key in maps})["features"]
        grids = torch.zeros(words, *ROI_GRID, 2)
        graphs["read"] = {"features": (features, [0]), "regions": (grids, [0])}
    else:
        boxes = torch.full((words, 5), 20.0)
        graphs["read"] = {"features": (detected["features"], [1, 2]), "regions": (boxes, [0])}
    if model.spec.reads_strips:
        blank = torch.zeros(words, strips.HEIGHT, 96, dtype=torch.uint8)
        graphs["read"]["strips"] = (blank, [0, 2])
    if model.spec.refines:
        blank = torch.zeros(words, strips.HEIGHT, surroundings.WIDTH, dtype=torch.uint8)
        graphs["refine"] = {"strips": (blank, [0]), "starts": (torch.zeros(words), [0])}
    if model.spec.associates:
        graphs["associate"] = {
            "queries": (torch.zeros(2, EMBEDDING_SIZE), [0]),
            "pool": (torch.zeros(5, EMBEDDING_SIZE), [0]),
        }
    return graphs


def export_model(
    model: SpotterModel, folder: Path, photos: Iterable[np.ndarray] | None = None
) -> None:
    """With `photos`, which should be like those that it will read, the model is made 8-bit."""
    model.require_weights()
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as name:
        draft = Path(name)
        _write_graphs(copy.deepcopy(model).cpu(), draft)
        write_spec(model.spec, draft)
        if photos is not None:
            quantise_folder(draft, photos)
        for path in draft.iterdir():
            path.replace(folder / path.name)


@torch.no_grad()
def _write_graphs(model: SpotterModel, folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer doubts every shape; tests check other sizes
        model.eval()
        for name, module in list(model.named_modules()):
            if getattr(module, "has_loop", False):  # a trace would fix the number of steps
                model.set_submodule(name, torch.jit.script(module))
        for name, examples in _examples(model).items():
            inputs = tuple(example for example, _ in examples.values())
            outputs = getattr(model, name)(**dict(zip(examples, inputs, strict=True)))
            varying = {key: axes for key, (_, axes) in examples.items()}
            varying |= {key: list(range(output.ndim)) for key, output in outputs.items()}
            torch.onnx.export(
                torch.jit.trace(
                    _Graph(model, name, list(examples)).eval(), inputs, check_trace=False
                ),
                inputs,
                folder / f"{name}.onnx",
                input_names=list(examples),
                output_names=list(outputs),
                dynamic_axes=varying,
                opset_version=17,
                dynamo=False,
            )
    detector = onnx.load(folder / "detect.onnx")
    take_bytes(detector.graph, model.pixel_mean.numpy(), model.pixel_scale.numpy())
    onnx.save(detector, folder / "detect.onnx")
