"""Rewrites a graph's convolutions in 8 bits, with ranges measured on real inputs.

ONNX Runtime's own quantiser can't feed a picture's bytes straight to the first convolution, which
is worth half the detector's time, and it doesn't correct the bias that rounding adds.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from spotting.export.graphs import GraphWriter, probe
from spotting.export.rounding import PatchStatistics, round_with_feedback
from spotting.export.stem import PIXELS

_LARGEST_WEIGHT = 63  # but for depthwise kernels: AVX2 adds two products in 16 bits
_FEWEST_FILTERS = 12  # narrower layers predict numbers, and keep their precision
_KEPT_IN_FLOAT = ("classifier", "roi_join")
_WITHIN_RANGE = 0.9  # the share of inputs in which no value of a tensor is clipped

_Patches = dict[tuple[str, tuple[int, ...]], PatchStatistics]  # by tensor and kernel size


@dataclass(frozen=True)
class _Activation:
    scale: float
    zero: int
    channel_means: np.ndarray


def quantise(model: onnx.ModelProto, inputs: Iterable[dict[str, Any]]) -> None:
    graph = model.graph
    writer = GraphWriter(graph)
    operands, results = _choose(graph, writer.constants)
    tensors = sorted({*results, *(name for names in operands.values() for name in names)})
    kernels = {
        (node.input[0], writer.constants[node.input[1]].shape[2:])
        for node in graph.node
        if node.name in operands and node.op_type == "Conv" and not _is_grouped(node)
    }
    patches = {(name, kernel): PatchStatistics(kernel) for name, kernel in kernels}
    activations = _measure(model, tensors, inputs, patches)
    rounded = {name: name for name in (*results, PIXELS)}

    def add_rounding(name: str, source: str, output: str) -> str:
        grid = [np.array(activations[name].scale, "f"), np.array(activations[name].zero, "B")]
        in_bytes = writer.add("QuantizeLinear", [source, *grid], f"{name}.bytes")
        return writer.add("DequantizeLinear", [in_bytes, *grid], output)

    for node in graph.node:
        for index, name in enumerate(operands.get(node.name, [])):
            if name not in rounded:
                rounded[name] = add_rounding(name, name, f"{name}.rounded")
            node.input[index] = rounded[name]
            if node.op_type == "Conv":
                kernel = writer.constants[node.input[1]].shape[2:]
                _round_weights(writer, node, activations[name], patches.get((name, kernel)))
        writer.nodes.append(node)
        if (name := node.output[0]) in results:
            node.output[0] = f"{name}.exact"
            add_rounding(name, node.output[0], name)
    writer.finish()


def _choose(
    graph: onnx.GraphProto, constants: dict[str, np.ndarray]
) -> tuple[dict[str, list[str]], set[str]]:
    """The varying inputs of each node that will work in bytes, and their outputs after any ReLU."""
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    operands: dict[str, list[str]] = {}
    results: set[str] = set()
    for node in graph.node:
        if node.op_type == "Conv" and node.input[1] in constants:
            wanted = len(constants[node.input[1]]) >= _FEWEST_FILTERS
            wanted &= not any(part in node.name for part in _KEPT_IN_FLOAT)
            varying = node.input[:1]
        else:
            wanted, varying = (
                node.op_type == "Add" and results.issuperset(node.input),
                node.input[:],
            )
        if wanted:
            following = readers[node.output[0]]
            fused = [reader.op_type for reader in following] == ["Relu"]
            operands[node.name] = varying
            results.add((following[0] if fused else node).output[0])
    return operands, results


def _measure(
    model: onnx.ModelProto, tensors: list[str], inputs: Iterable[dict[str, Any]], patches: _Patches
) -> dict[str, _Activation]:
    means, extremes = defaultdict(list), defaultdict(list)
    for values in probe(model, tensors, inputs):
        for (name, _), statistics in patches.items():
            statistics.add(values[name])
        for name, value in values.items():
            means[name].append(value.mean((0, 2, 3)))
            extremes[name].append((-value.min(), value.max()))
    activations = {}
    for name in tensors:
        below, above = np.quantile(extremes[name], _WITHIN_RANGE, 0).clip([0, 1e-6])
        scale = 1.0 if name == PIXELS else float(below + above) / 255
        activations[name] = _Activation(scale, round(below / scale), np.mean(means[name], 0))
    return activations


def _is_grouped(conv: onnx.NodeProto) -> bool:
    return any(setting.name == "group" and setting.i > 1 for setting in conv.attribute)


def _round_weights(
    writer: GraphWriter, conv: onnx.NodeProto, source: _Activation, patches: PatchStatistics | None
) -> None:
    weight, *bias = (writer.constants[name] for name in conv.input[1:])
    largest = 127 if weight.shape[1] == 1 < len(source.channel_means) else _LARGEST_WEIGHT
    scales = np.maximum(np.abs(weight).max((1, 2, 3)), 1e-4) / largest
    steps = scales[:, None, None, None]
    if patches is None or _is_grouped(conv):
        whole = (weight / steps).round()
    else:
        whole = round_with_feedback(weight / steps, patches.covariance(), largest)
    means = source.channel_means.reshape(-1, weight.shape[1])
    means = means.repeat(len(weight) // len(means), 0)
    corrected = sum(bias) - ((whole * steps - weight).sum((2, 3)) * means).sum(1)
    bias_scales = scales * np.float32(source.scale)
    del conv.input[1:]
    for role, values, step in (
        ("weight", whole.astype(np.int8), scales),
        ("bias", (corrected / bias_scales).round().astype(np.int32), bias_scales),
    ):
        stored = [values, step, np.zeros(len(step), values.dtype)]
        conv.input.append(writer.add("DequantizeLinear", stored, f"{conv.name}.{role}", axis=0))
