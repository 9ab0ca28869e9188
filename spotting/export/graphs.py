"""Small edits to ONNX graphs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


class GraphWriter:
    """Collects a new list of nodes for a graph."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {t.name: numpy_helper.to_array(t) for t in graph.initializer}

    def add(self, kind: str, inputs: list[str | np.ndarray], output: str, **attributes: Any) -> str:
        names = [
            value if isinstance(value, str) else self.constant(f"{output}.{index}", value)
            for index, value in enumerate(inputs)
        ]
        self.nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def constant(self, name: str, value: np.ndarray) -> str:
        self.constants[name] = value
        return name

    def finish(self) -> None:
        """Puts in the nodes and constants that the outputs need."""
        needed = {output.name for output in self._graph.output}
        kept = []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(_inputs(node))
                kept.append(node)
        _refill(self._graph.node, kept[::-1])
        _refill(
            self._graph.initializer,
            [numpy_helper.from_array(v, k) for k, v in self.constants.items() if k in needed],
        )


def _inputs(node: onnx.NodeProto) -> Iterator[str]:
    """With those that the body of a loop takes from outside it."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _inputs(inner)


def probe(
    model: onnx.ModelProto, tensors: list[str], inputs: Iterable[dict[str, Any]]
) -> Iterator[dict[str, np.ndarray]]:
    """The values of some inner tensors, for each input."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    _refill(opened.graph.output, [onnx.ValueInfoProto(name=name) for name in tensors])
    session = onnxruntime.InferenceSession(opened.SerializeToString())
    for feed in inputs if tensors else ():
        values = session.run(None, {node.name: feed[node.name] for node in session.get_inputs()})
        yield dict(zip(tensors, values, strict=True))


def _refill(field: Any, items: list[Any]) -> None:
    del field[:]
    field.extend(items)
