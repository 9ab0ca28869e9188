"""Frames a second of the Detectron2 models at 720p, on a GPU if there is one.

The pictures are drawn here, with 16 words each. The paper-size models have no trained weights, so
they get random ones that are made to find 16 boxes. Random readers are the slowest kind: they
doubt every word, so each is read again upside down, and they never stop early. Each model's real
load is printed with its rates.
"""

import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import torch
from detectron2.engine import DefaultPredictor

from spotting import model_zoo
from spotting.modeling import InstanceTracker
from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.pipeline import spot

_CONFIGS = Path(__file__).parent.parent / "configs"
_PAPER_SIZE = {
    "glotsformer": _CONFIGS / "GloTSFormer" / "paper.yaml",
    "commuspotter": _CONFIGS / "CommuSpotter" / "paper.yaml",
}
_WORDS = (
    *("Bakery", "EXIT", "Coffee", "OPEN", "Station", "SALE", "Market", "Taxi"),
    *("Pharmacy", "Hotel", "PARKING", "Books", "Garden", "Street", "Museum", "Lunch"),
)
_PLACES = [(40 + i % 4 * 290, 90 + i // 4 * 170 + i % 3 * 15) for i in range(len(_WORDS))]
# Each is timed without those that it calls. A graph's time includes its copies to and from the GPU.
_STAGES = {
    "graph": "spotting.modeling.spotter_model.SpotterModel.run",
    "floats to bytes": "spotting.modeling.spotter_model._pixels",
    "padding": "spotting.runtime.windows._padded",
    "masks to ribbons": "spotting.runtime.outlines.masks_to_ribbons",
    "merging outlines": "spotting.runtime.outlines.find_leaders",
    "strips": "spotting.geometry.strips.StripCutter.cut",
    "decoding": "spotting.runtime.reader.decode",
    "other reading": "spotting.runtime.reader.Reader.read",
    "choosing": "spotting.runtime.pipeline.choose_words",
    "other pipeline": "spotting.modeling.spotter_model.spot",
    "Instances": "spotting.modeling.spotter_model.SpotterModel.predict",
}


def draw_pictures(count: int) -> list[np.ndarray]:
    """A wall of signs, moving sideways."""
    noise = np.random.default_rng(0).integers(150, 230, (18, 32, 3), np.uint8)
    wall = cv2.resize(noise, (1280, 720))
    for index, (word, corner) in enumerate(zip(_WORDS, _PLACES, strict=True)):
        size = 0.8 + index % 5 * 0.12
        cv2.putText(wall, word, corner, cv2.FONT_HERSHEY_DUPLEX, size, (30, 30, 30), 2, cv2.LINE_AA)
    return [np.roll(wall, 32 * (step % 2), 1) for step in range(count)]


@torch.no_grad()
def give_a_load(model: SpotterModel, picture: np.ndarray) -> None:
    """Makes random weights find about as many words as the picture has."""
    window = np.pad(picture, ((0, 16), (0, 0), (0, 1)))
    if model.spec.outline == "quad":
        _plant_words(model.get_submodule("head.levels.0"), window.shape, model.device)
    for norm in model.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.train().momentum = 1
    with torch.autocast(model.device.type, enabled=model.device.type == "cuda"):
        model.detect(torch.from_numpy(window).to(model.device))  # sets batch norm's statistics
    model.eval().load_state_dict(model.state_dict())
    model.spec = replace(model.spec, min_score=0)
    if model.spec.outline == "mask":
        model.spec = replace(model.spec, min_detection_score=0)
        scores = model.run("detect", image=window)["scores"]
        model.spec = replace(model.spec, min_detection_score=float(scores[: len(_WORDS)].min()))


def _plant_words(level: torch.nn.Module, shape: tuple[int, ...], device: torch.device) -> None:
    """Adds to the predictions at stride 8, so that 21 cells find each word, as trained ones do."""
    planted = torch.zeros(shape[0] // 8, shape[1] // 8, 14)
    for (x, y), down, along in product(_PLACES, range(-1, 2), range(-3, 4)):
        # Two scores, the way to the centre, and the log of the length.
        cell = torch.tensor([7, 7, -along, -down, 1.3])
        planted[y // 8 - 1 + down, x // 8 + 6 + along, :5] = cell
    planted = planted.flatten(0, 1).to(device)
    level.register_forward_hook(lambda _module, _inputs, cells: cells + planted)


class _Counting:
    """An engine that counts its work."""

    def __init__(self, model: SpotterModel) -> None:
        self._model, self.spec = model, model.spec
        self.counts: Counter[str] = Counter()

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]:
        outputs = self._model.run(graph, **inputs)
        self.counts[f"{graph} calls"] += 1
        if graph == "detect":
            self.counts["boxes above the threshold"] += len(outputs["scores"])
        if graph == "read":
            self.counts["readings"] += len(inputs["regions"])
        if "sequence_probs" in outputs:
            self.counts["decoder steps"] += outputs["sequence_probs"].shape[1]
        return outputs

    def for_batches(self) -> tuple["_Counting", int]:
        return self, 1


def describe_load(model: SpotterModel, pictures: list[np.ndarray]) -> str:
    engine = _Counting(model)
    for picture in pictures:
        engine.counts["words reported"] += len(spot(picture, engine).scores)
    return ", ".join(f"{total / len(pictures):g} {name}" for name, total in engine.counts.items())


def rate(work: Callable[[], list[Any]], seconds: float) -> float:
    """`work` gives a result for each picture. It runs once untimed, then for `seconds` or more."""
    work()
    start, done = time.perf_counter(), 0
    while not done or time.perf_counter() - start < seconds:
        done += len(work())
    return done / (time.perf_counter() - start)


def describe_stages(work: Callable[[], list[Any]]) -> str:
    totals: dict[str, float] = defaultdict(float)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter() - sum(totals.values())
            result = function(*args, **kwargs)
            own = time.perf_counter() - sum(totals.values()) - start
            totals[f"{args[1]} graph" if stage == "graph" else stage] += own
            return result

        return run

    with ExitStack() as patches:
        for stage, target in _STAGES.items():
            patches.enter_context(patch(target, timed(stage, resolve_name(target))))
        pictures = len(timed("DefaultPredictor itself", work)())
    return ", ".join(f"{stage} {1000 * total / pictures:.2f}" for stage, total in totals.items())


def measure(name: str, pictures: list[np.ndarray], seconds: float, graphs: bool) -> None:
    started = time.perf_counter()
    cfg = model_zoo.get_config(_PAPER_SIZE.get(name, name))
    cfg.MODEL.CUDA_GRAPHS = graphs
    predictor = DefaultPredictor(cfg)
    model = predictor.model
    if name in _PAPER_SIZE:
        give_a_load(model, pictures[0])
    print(f"{name} on {model.device}", flush=True)
    describe_load(model, pictures[:2])  # a GPU records its graphs
    print("  A picture:", describe_load(model, pictures[:2]))
    batch = [{"image": torch.from_numpy(picture).permute(2, 0, 1)} for picture in pictures]
    ways: dict[str, Callable[[], list[Any]]] = {
        "DefaultPredictor": lambda: list(map(predictor, pictures)),
        "model([bytes]), one at a time": lambda: [model([inputs]) for inputs in batch],
        f"model([bytes, ...]), {len(batch)} at a time": lambda: model(batch),
    }
    if model.spec.associates:
        tracker = InstanceTracker(model)
        ways["the same, and tracked"] = lambda: [
            tracker.update(result["instances"]) for result in model(batch)
        ]
    for way, work in ways.items():
        print(f"  {rate(work, seconds):6.1f} FPS  {way}", flush=True)
    print("  ms:", describe_stages(ways["DefaultPredictor"]))
    print(f"  ({time.perf_counter() - started:.1f} s in all)", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*_PAPER_SIZE, *model_zoo.list_models()])
    parser.add_argument("--seconds", type=float, default=0.5, help="for each rate")
    parser.add_argument("--batch", type=int, default=12)
    parser.add_argument("--no-graphs", action="store_true", help="leave MODEL.CUDA_GRAPHS off")
    args = parser.parse_args()
    if torch.cuda.is_available():
        print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    for model_name in args.models:
        measure(model_name, draw_pictures(args.batch), args.seconds, not args.no_graphs)
