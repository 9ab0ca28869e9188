"""Runs an exported model: a folder with `model.json` and an ONNX file for each graph."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnxruntime

from spotting.errors import SpottingError
from spotting.geometry.scales import ScalePlan
from spotting.runtime.spec import ModelSpec
from spotting.tracking.tracker import TrackerSettings

FORMAT_VERSION = 1
SPEC_FILE = "model.json"


def write_spec(spec: ModelSpec, folder: Path) -> None:
    fields = {"format_version": FORMAT_VERSION, **asdict(spec)}
    (folder / SPEC_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def read_spec(folder: Path) -> ModelSpec:
    path = folder / SPEC_FILE
    try:
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise SpottingError(f"{path} is in format {version}. Upgrade spotting to run it.")
        fields["scales"] = ScalePlan(**fields["scales"])
        fields["tracker"] = TrackerSettings(**fields["tracker"])
        return ModelSpec(**fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SpottingError(f"{folder} is not a model from `spotting export`: {error}") from error


class OnnxEngine:
    def __init__(self, folder: Path) -> None:
        self.spec = read_spec(folder)
        options = onnxruntime.SessionOptions()
        # Each graph has its own threads, and spinning ones would starve the graph that is running.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._sessions = {}
        for graph in ("detect", "read", *(["associate"] if self.spec.associates else [])):
            path = folder / f"{graph}.onnx"
            try:
                self._sessions[graph] = onnxruntime.InferenceSession(path, options)
            except Exception as error:  # ONNX Runtime's errors share no narrower base
                raise SpottingError(f"Can't load {path}: {error}") from error

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]:
        session = self._sessions[graph]
        values = session.run(None, {node.name: inputs[node.name] for node in session.get_inputs()})
        return {node.name: value for node, value in zip(session.get_outputs(), values, strict=True)}
