import numpy as np
import onnx
from onnx import helper

from spotting.export.balance import balance
from spotting.export.graphs import GraphWriter, probe
from spotting.export.rounding import PatchStatistics, round_with_feedback


def test_feedback_loses_less_than_rounding_to_the_nearest_on_unseen_inputs():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(2, 16))
    seen, unseen = rng.normal(size=(2, 400, 2)) @ mixing + rng.normal(0, 0.1, (2, 400, 16))
    statistics = PatchStatistics((1, 1))
    statistics.add(seen.T.reshape(1, 16, 20, 20) + 5)
    weights = rng.uniform(-63, 63, (30, 16)).astype(np.float32)
    whole = round_with_feedback(weights, statistics.covariance(), 63)
    assert (whole == whole.round()).all() and np.abs(whole).max() <= 63
    errors = [((rounded - weights) @ unseen.T).std() for rounded in (whole, weights.round())]
    assert errors[0] < 0.7 * errors[1]


def test_a_block_that_blows_up_one_channel_is_balanced_and_no_output_changes():
    rng = np.random.default_rng(0)
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in "xy"]
    graph = helper.make_graph([], "blocks", *ends)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    writer = GraphWriter(model.graph)
    weights = rng.normal(0, 0.3, (4, 8, 8, 1, 1)).astype(np.float32)
    weights[2, 0] *= 100
    stream = writer.add("Conv", ["x", weights[0]], "start")
    for block in (1, 2):
        branch = writer.add("Conv", [stream, weights[block]], f"branch{block}")
        stream = writer.add("Add", [branch, stream], f"sum{block}")
    writer.add("Conv", [stream, weights[3]], "y")
    writer.finish()

    inputs = [{"x": rng.standard_normal((1, 8, 9, 9), "f")}]
    [before] = probe(model, ["y", stream], inputs)
    balance(model, inputs)
    [after] = probe(model, ["y", stream], inputs)
    np.testing.assert_allclose(after["y"], before["y"], atol=1e-3)
    shares = [np.median(v[stream].std((0, 2, 3))) / v[stream].std() for v in (before, after)]
    assert shares[1] > 3 * shares[0]
