"""Evens out the ranges of a tensor's channels, which share one scale once they are bytes.

A channel is multiplied where it is made and divided where it is used, so no output changes.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from spotting.export.graphs import GraphWriter, probe

_PASSING = ("Relu", "Add")  # these keep a channel's factor
_MOST_GAIN = 16
_SWAMPED = 0.6  # of a typical channel's share of the range before a block, what is left after it


def balance(model: onnx.ModelProto, inputs: Sequence[dict[str, Any]]) -> None:
    groups = _groups(model.graph, GraphWriter(model.graph).constants)
    ranges: dict[str, Any] = defaultdict(float)
    for values in probe(model, [name for names, _, _ in groups for name in names], inputs):
        for name, value in values.items():
            ranges[name] = ranges[name] + np.abs(value).max((0, 2, 3)) ** 2
    reaches = {name: np.sqrt(total / (total.max() + 1e-12)) for name, total in ranges.items()}
    _free_swamped_sums(model.graph, reaches)

    writer = GraphWriter(model.graph)
    for names, makers, users in _groups(model.graph, writer.constants):
        reach = np.max([reaches[name] for name in names], 0)
        depthwise = [writer.constants[user.input[1]].shape[1] == 1 for user in users]
        # A dense convolution's weights share a scale too, so they take half of the unevenness.
        gain = (reach.clip(1 / _MOST_GAIN) ** (-1 if all(depthwise) else -0.5)).astype(np.float32)
        for maker in makers:
            for name in maker.input[1:]:
                writer.constants[name] = (writer.constants[name].T * gain).T
        for user in users:
            weight = writer.constants[user.input[1]]
            per_filter = gain.reshape(-1, weight.shape[1], 1, 1)
            writer.constants[user.input[1]] = weight / per_filter.repeat(
                len(weight) // len(per_filter), 0
            )
    writer.nodes += model.graph.node
    writer.finish()


def _free_swamped_sums(graph: onnx.GraphProto, reaches: dict[str, np.ndarray]) -> None:
    """A stage's last blocks may blow up a few channels, which the earlier ones keep small, so no
    factors suit both. A depthwise identity on such a block's shortcut lets each have its own."""
    writer = GraphWriter(graph)
    sums = {node.output[0] for node in graph.node if node.op_type == "Add"}.intersection(reaches)
    for node in graph.node:
        for index, name in enumerate(node.input if node.output[0] in sums else ()):
            if name in sums and np.median(reaches[node.output[0]]) < _SWAMPED * np.median(
                reaches[name]
            ):
                channels, shortcut = len(reaches[name]), f"{node.name}.shortcut"
                identity = np.ones((channels, 1, 1, 1), np.float32)
                node.input[index] = writer.add("Conv", [name, identity], shortcut, group=channels)
                writer.nodes[-1].name += ".identity"  # the quantiser names nodes after tensors
                reaches[shortcut] = reaches[node.output[0]]  # it need be no finer than the sum
        writer.nodes.append(node)
    writer.finish()


def _groups(
    graph: onnx.GraphProto, constants: dict[str, np.ndarray]
) -> list[tuple[list[str], list[onnx.NodeProto], list[onnx.NodeProto]]]:
    """Tensors that must share their factors, with the convolutions that make and use them."""
    makers = {name: node for node in graph.node for name in node.output}
    users, group_of = defaultdict(list), {name: {name} for name in makers}
    for node in graph.node:
        for name in node.input:
            users[name].append(node)
        if node.op_type in _PASSING:
            joined = set(node.output).union(*(group_of.get(name, {name}) for name in node.input))
            group_of.update(dict.fromkeys(joined, joined))

    def is_free(node: onnx.NodeProto | None) -> bool:
        if node is None or node.op_type != "Conv":
            return node is not None and node.op_type in _PASSING
        return all(name in constants and len(users[name]) == 1 for name in node.input[1:])

    outputs = {output.name for output in graph.output}
    groups = []
    for names in sorted(map(sorted, {frozenset(group) for group in group_of.values()})):
        making = [makers.get(name) for name in names]
        using = [node for name in names for node in users[name]]
        if using and outputs.isdisjoint(names) and all(map(is_free, making + using)):
            first, last = (
                [n for n in part if n and n.op_type == "Conv"] for part in (making, using)
            )
            # What goes straight into a ReLU is never stored.
            stored = [name for name in names if [n.op_type for n in users[name]] != ["Relu"]]
            groups.append((stored, first, last))
    return groups
