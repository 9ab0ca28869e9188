"""Runs an exported model: a folder with `model.json` and an ONNX file for each graph."""

import json
from dataclasses import asdict
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import onnxruntime

from spotting.errors import SpottingError
from spotting.geometry.scales import ScalePlan
from spotting.runtime.spec import ModelSpec
from spotting.tracking.settings import TrackerSettings

FORMAT_VERSION = 4
SPEC_FILE = "model.json"
_GPUS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")
_MOST_WORKERS = 4  # more would wait for Python's lock


def write_spec(spec: ModelSpec, folder: Path) -> None:
    fields = {"format_version": FORMAT_VERSION, **asdict(spec)}
    (folder / SPEC_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def read_spec(folder: Path) -> ModelSpec:
    path = folder / SPEC_FILE
    try:
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
        if (version := fields.pop("format_version")) not in (1, 2, 3, FORMAT_VERSION):
            raise SpottingError(f"{path} is in format {version}. Upgrade spotting to run it.")
        fields["scales"] = ScalePlan(**fields["scales"])
        fields["tracker"] = TrackerSettings(**fields["tracker"])
        return ModelSpec(**fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SpottingError(f"{folder} is not a model from `spotting export`: {error}") from error


class OnnxEngine:
    """Loads each graph when it is first needed."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.spec = read_spec(folder)
        self._folder = folder.absolute()
        self._threads = threads or cv2.getNumberOfCPUs()  # which knows a container's quota
        self._sessions: dict[str, onnxruntime.InferenceSession] = {}
        self._loading = Lock()
        self._for_batches: OnnxEngine | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._folder,)

    def for_batches(self) -> tuple["OnnxEngine", int]:
        workers = min(self._threads, _MOST_WORKERS)
        self._for_batches = self._for_batches or OnnxEngine(self._folder, self._threads // workers)
        return self._for_batches, workers

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]:
        with self._loading:
            if graph not in self._sessions:
                self._sessions[graph] = self._load(self._folder / f"{graph}.onnx")
        session = self._sessions[graph]
        values = session.run(None, {node.name: inputs[node.name] for node in session.get_inputs()})
        return {node.name: value for node, value in zip(session.get_outputs(), values, strict=True)}

    def _load(self, path: Path) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        # Each graph has its own threads, and spinning ones would starve the graph that is running.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # it would keep a plan for every size of input
        gpus = [name for name in onnxruntime.get_available_providers() if name in _GPUS]
        try:
            return onnxruntime.InferenceSession(path, options, [*gpus, "CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SpottingError(f"Can't load {path}: {error}") from error
