"""The second look at outlines: its geometry, its training, and weights with and without it."""

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model

from helpers import MODELS, SCENES, SHIPPED, sample_of, tiny_config
from spotting import model_zoo
from spotting.engine.checkpoints import start_from
from spotting.errors import WeightsError
from spotting.geometry import ribbons
from spotting.geometry.rough_outlines import rough_outlines
from spotting.geometry.strips import StripCutter
from spotting.geometry.surroundings import COLUMNS, Surroundings
from spotting.runtime.engines import load_engine
from spotting.runtime.refining import refine


def arcs(count, rng):
    angles = np.linspace(-0.5, 0.5, 8) * rng.uniform(0.4, 1.5, (count, 1))
    angles += rng.uniform(-3, 3, (count, 1))
    spokes = np.stack([np.sin(angles), -np.cos(angles)], 2)
    return ribbons.from_sides(200 + 100 * spokes, 200 + 80 * spokes)


def test_the_old_outline_has_depths_0_and_1_and_starts_where_it_says():
    outlines = np.array([ribbons.rectangle(10, 20, 10 + length, 40) for length in (15, 60, 250)])
    around = Surroundings.of(outlines)
    columns, depths = around.places(outlines)
    np.testing.assert_allclose(depths, [[0, 0, 1, 1]] * 3, atol=1e-3)
    np.testing.assert_allclose(columns[:, 0], around.old_starts, atol=1e-2)
    np.testing.assert_allclose(columns[:, 1], COLUMNS - 1 - around.old_starts, atol=1e-2)


def test_a_perfect_refiner_would_give_back_the_true_outline():
    rng = np.random.default_rng(0)
    truth = arcs(200, rng)
    rough = rough_outlines(truth, rng)
    around = Surroundings.of(rough)
    before, after = (
        np.abs(outlines - truth).max((1, 2))
        for outlines in (rough, around.outlines(*around.describe(truth)))
    )
    assert np.median(before) > 4 and np.quantile(after, 0.8) < 1.5


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("error", [(14, 0, 0, 0), (0, 0, -14, 0), (0, -5, 0, -5), (-8, 0, 12, 0)])
def test_the_shipped_refiner_mends_an_outline(name, error):
    scene = SCENES[0]
    truth = ribbons.bounds(scene.labels[1].polygon)
    rough = ribbons.rectangle(*(truth + error))[None]
    (mended,), _ = refine(rough, StripCutter(scene.image), load_engine(name))
    assert np.abs(ribbons.bounds(mended) - truth).max() < 4


def test_outlines_that_it_cannot_judge_are_left_alone():
    outlines = np.array([ribbons.rectangle(14, 66, 14 + n, 76) for n in (3, 400)])
    mended, _ = refine(outlines, StripCutter(SCENES[0].image), load_engine(SHIPPED[0]))
    np.testing.assert_allclose(ribbons.corners(mended), outlines, atol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_training_it_alone_changes_nothing_else(name):
    model = build_model(tiny_config(name, settings={"MODEL.REFINER.TRAINS_ALONE": True})).train()
    sum(model([sample_of(scene) for scene in SCENES]).values()).backward()
    reached = {key.split(".")[0] for key, p in model.named_parameters() if p.grad is not None}
    assert reached == {"refiner"}
    assert model.refiner.outlines_seen > 0 and not model.eval().spec.refines


@pytest.mark.parametrize("name", SHIPPED)
def test_weights_from_before_the_refiner_still_load_and_work_without_one(name, tmp_path):
    tensors = model_zoo.read_checkpoint(name)["model"]
    old = {key: tensor for key, tensor in tensors.items() if not key.startswith("refiner.")}
    torch.save({"model": old}, tmp_path / "old.pth")
    model = model_zoo.load_model(name)
    assert model.spec.refines
    model_zoo.load_weights(model, old)
    assert not model.spec.refines

    start_from(model, name, "refiner")
    assert model.eval().spec.refines
    start_from(model, str(tmp_path / "old.pth"), "")
    assert not model.eval().spec.refines
    with pytest.raises(WeightsError, match="has no refiner"):
        start_from(model, str(tmp_path / "old.pth"), "refiner")


@pytest.mark.parametrize("name", SHIPPED)
def test_it_can_be_switched_off(name):
    cfg = model_zoo.get_config(name)
    cfg.MODEL.REFINER.ENABLED = False
    model = build_model(cfg)
    model_zoo.load_weights(model, model_zoo.read_checkpoint(name)["model"])
    assert not model.spec.refines
