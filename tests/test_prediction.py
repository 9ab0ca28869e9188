"""The prediction copy, CUDA graphs and the GPU give what the plain model gives."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model
from torch.utils._pytree import tree_leaves, tree_map_only

from helpers import MODELS, SCENES, SHIPPED, accept_weights, predict, sample_of, tiny_config
from spotting import model_zoo
from spotting.cli.commands.demo import shop_front
from spotting.modeling import replay
from spotting.modeling.replay import Replayer
from spotting.runtime import outlines
from spotting.runtime.pipeline import spot
from spotting.text.alphabet import NO_CHARACTER

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
WINDOW = np.pad(SCENES[0].image, ((0, 0), (0, 0), (0, 1)))


def tiny_model(name, strips=True):
    settings = {
        "MODEL.WORDS.MIN_DETECTION_SCORE": 0.0,
        "MODEL.WORDS.MIN_SCORE": 0.0,
        "TEST.DETECTIONS_PER_IMAGE": 20,
        "INPUT.SCALES.LARGEST_WORD": 0,  # or the best boxes would be in the margin
    }
    model = build_model(tiny_config(name, strips, settings))
    for key, values in model.class_tensors().items():
        if key.endswith("bias"):
            values.data[NO_CHARACTER] = -9  # so that every box has some text
    return accept_weights(model)


def assert_same_words(actual, expected, pixels=0.1, score=0.001):
    actual, expected = (
        words[words.pred_polygons.mean(1).sum(1).argsort()].to("cpu")
        for words in (actual, expected)
    )
    assert actual.pred_texts.tolist() == expected.pred_texts.tolist() != []
    torch.testing.assert_close(actual.pred_polygons, expected.pred_polygons, atol=pixels, rtol=0)
    torch.testing.assert_close(actual.scores, expected.scores, atol=score, rtol=0)


class Plain:
    """An engine that runs the model's own modules."""

    def __init__(self, model):
        self.model, self.spec = model, model.spec

    @torch.no_grad()
    def run(self, graph, **inputs):
        outputs = getattr(self.model, graph)(**{k: torch.as_tensor(v) for k, v in inputs.items()})
        return {k: v if "features" in k else v.float().numpy() for k, v in outputs.items()}


def assert_same_spots(actual, expected):
    assert [r.text for r in actual.readings] == [r.text for r in expected.readings] != []
    np.testing.assert_allclose(actual.polygons, expected.polygons, atol=0.1)
    np.testing.assert_allclose(actual.scores, expected.scores, atol=1e-3)


def record_on_cpu(work):
    """Like a CUDA graph, it always leaves its result in the same tensors."""
    outputs = work()

    def play():
        for place, tensor in zip(tree_leaves(outputs), tree_leaves(work()), strict=True):
            place.copy_(tensor)

    return play, outputs


@pytest.mark.parametrize("name", SHIPPED)
def test_the_copy_and_its_recordings_agree_with_the_plain_model(name, monkeypatch):
    model, photo = model_zoo.load_model(name).cpu(), shop_front()[:360]
    names = list(model.state_dict())
    expected = spot(photo, Plain(model))
    assert_same_spots(spot(photo, model), expected)
    assert list(model.state_dict()) == names
    model.replay = Replayer(record_on_cpu, 1e9)
    monkeypatch.setattr(replay, "is_recording", lambda: True)
    spot(photo[::-1].copy(), Plain(model))
    assert_same_spots(spot(photo, Plain(model)), expected)


def test_words_beyond_the_first_masks_are_read_alike(monkeypatch):
    model, photo = model_zoo.load_model("commuspotter-s").cpu(), shop_front()[:360]
    expected = spot(photo, model)
    monkeypatch.setattr(outlines, "_MASKS_AT_ONCE", 2)
    assert len(expected.scores) > 2
    assert_same_spots(spot(photo, model), expected)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("change", ["edit", "load", "load a part", "train", "spec"])
def test_predictions_follow_changes_to_the_model(name, change):
    model, other = tiny_model(name), tiny_model(name)
    before = model.run("detect", image=WINDOW)["scores"]
    if change == "edit":
        with torch.no_grad():
            model.backbone.fpn_output3.weight.mul_(3)
    elif change == "load":
        model.load_state_dict(other.state_dict(), assign=True)
    elif change == "load a part":
        model.backbone.load_state_dict(other.backbone.state_dict())
    elif change == "train":
        sum(model.train()([sample_of(scene) for scene in SCENES]).values()).backward()
        model.eval()
    else:
        model.spec = replace(model.spec, min_detection_score=0.99)
    after = model.run("detect", image=WINDOW)["scores"]
    assert not np.array_equal(after, before)
    np.testing.assert_allclose(after, Plain(model).run("detect", image=WINDOW)["scores"], atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("predicts_first", [True, False])
def test_a_hook_sees_predictions_until_it_is_removed(name, predicts_first):
    model, seen = tiny_model(name), []
    if predicts_first:
        model.run("detect", image=WINDOW)
    norm = model.backbone.fpn_output3.norm  # which a copy would have folded away
    with norm.register_forward_hook(lambda module, *_: seen.append(module)):
        model.run("detect", image=WINDOW)
    model.run("detect", image=WINDOW)
    assert seen == [norm]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_has_predicted_can_be_copied_and_pickled(name):
    with torch.inference_mode():
        model = tiny_model(name)
        expected = predict(model, SCENES[0].image)
    for twin in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert_same_words(predict(twin, SCENES[0].image), expected)


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_on_several_threads_keeps_its_order(name):
    model = tiny_model(name)
    expected = [predict(model, scene.image) for scene in SCENES]
    model.for_batches = lambda: (None, 3)
    results = model([{"image": sample_of(scene)["image"].float()} for scene in SCENES])
    for result, words in zip(results, expected, strict=True):
        assert_same_words(result["instances"], words)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("strips", [True, False])
def test_what_is_replayed_needs_no_values_and_nothing_from_the_cpu(name, strips, monkeypatch):
    model, calls = tiny_model(name, strips), {}
    without_values = copy.deepcopy(model).to("meta")
    paths = {module: path for path, module in model.named_modules()}

    def note(function, *shared, rows=()):
        calls[paths[function.__self__], function.__name__] = (*shared, *rows)
        return function(*shared, *rows)

    model.replay = note
    spot(SCENES[0].image, Plain(model))
    monkeypatch.setattr(replay, "is_recording", lambda: True)
    assert len(calls) >= 2
    for (path, method), inputs in calls.items():
        function = getattr(without_values.get_submodule(path), method)
        outputs = function(*tree_map_only(torch.Tensor, lambda t: t.to("meta"), inputs))
        assert all(output.is_meta for output in tree_leaves(outputs))


def test_recordings_stop_at_their_memory_limit_and_hand_out_copies():
    recorded = []
    replayer = Replayer(lambda work: recorded.append(work) or record_on_cpu(work), 100)
    inputs = [torch.randn(count, 2) for count in (3, 5, 8, 1, 0, 20, 20, 20, 4)]
    results = [replayer(torch.neg, rows=[rows]) for rows in inputs]
    torch.testing.assert_close(results, [-rows for rows in inputs])
    assert len(recorded) == 1


@needs_gpu
@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("graphs", [False, True])
def test_a_gpu_agrees_with_the_cpu_as_sizes_and_weights_change(name, graphs):
    on_gpu = model_zoo.load_model(name)
    on_gpu.cuda_graphs = graphs
    on_cpu = copy.deepcopy(on_gpu).cpu()
    photos = [shop_front(), shop_front()[250:350, 100:301].copy()]
    expected = [predict(on_cpu, photo) for photo in photos] * 3  # run, recorded, and played
    batch = [{"image": torch.from_numpy(photo).permute(2, 0, 1)} for photo in photos] * 3
    for result, words in zip(on_gpu(batch), expected, strict=True):
        assert result["instances"].scores.is_cuda
        assert_same_words(result["instances"], words, pixels=2, score=0.05)
    weights = on_gpu.state_dict()
    on_gpu.load_state_dict({k: v * 0 if "fpn_output" in k else v for k, v in weights.items()})
    assert len(predict(on_gpu, photos[0])) < len(expected[0])


@needs_gpu
@pytest.mark.parametrize("name", MODELS)
def test_a_gpu_predicts_between_training_steps(name):
    model = tiny_model(name, strips=False).cuda()
    model.cuda_graphs = True
    for _ in range(2):
        first, *later = (predict(model, SCENES[0].image) for _ in range(3))
        assert len(first) and first.pred_polygons.isfinite().all()
        assert_same_words(*later)
        total = sum(model.train()([sample_of(scene) for scene in SCENES]).values())
        total.backward()
        assert total.isfinite()
