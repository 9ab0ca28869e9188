"""Folds the normalisation of pixels into the first convolution of an exported detector."""

import numpy as np
import onnx

from spotting.export.graphs import GraphWriter
from spotting.runtime.spec import GREY

PIXELS = "stem.pixels"  # the picture's bytes, less GREY


def take_bytes(graph: onnx.GraphProto, mean: np.ndarray, scale: np.ndarray) -> None:
    """`mean` and `scale` are (3, 1, 1), for RGB. The picture is BGR and a channel of no weight."""
    writer = GraphWriter(graph)
    conv = next(node for node in graph.node if node.op_type == "Conv")
    weight, *bias = (writer.constants[name] for name in conv.input[1:])
    weight = weight * scale
    batch = writer.add("Unsqueeze", ["image", np.array([0])], "stem.batch")
    planes = writer.add("Transpose", [batch], "stem.planes", perm=[0, 3, 1, 2])
    conv.input[:] = [
        writer.add("DequantizeLinear", [planes, np.array(1, "f"), np.array(GREY, "B")], PIXELS),
        writer.constant("stem.weight", np.pad(weight[:, ::-1], ((0, 0), (0, 1), (0, 0), (0, 0)))),
        writer.constant("stem.bias", sum(bias) + (weight * (GREY - mean)).sum((1, 2, 3))),
    ]
    writer.nodes += graph.node
    writer.finish()
