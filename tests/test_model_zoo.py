"""The shipped weights, through Detectron2."""

from functools import cache

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.engine import DefaultPredictor
from detectron2.utils.visualizer import Visualizer

from helpers import SHARED_DATASETS, SHIPPED
from spotting import SpottingError, model_zoo
from spotting.cli.commands.demo import film, shop_front
from spotting.data.loaders import map_for_testing
from spotting.evaluation.evaluators import SpottingEvaluator
from spotting.modeling import InstanceTracker

each_model = pytest.mark.parametrize("name", SHIPPED)
DEMO_WORDS = {"Corner", "Bakery", "OPEN", "Fresh", "bread", "Coffee", "$2.50"}


@cache
def predictor(name):
    return DefaultPredictor(model_zoo.get_config(name))


@each_model
def test_the_stock_predictor_gives_the_documented_fields(name):
    photo = shop_front()
    words = predictor(name)(photo)["instances"].to("cpu")
    assert set(words.pred_texts) == DEMO_WORDS
    assert not words.pred_classes.any()
    assert torch.equal(words.pred_boxes.tensor[:, :2], words.pred_polygons.amin(1))
    alphabet = predictor(name).model.alphabet
    for text, probs in zip(words.pred_texts, words.pred_char_probs, strict=True):
        assert alphabet.decode(probs[: len(text)].argmax(1).tolist()) == text
        assert not probs[len(text) :].any()
    left = words[words.pred_boxes.get_centers()[:, 0] < 250]
    assert left.pred_texts.tolist() == ["OPEN"]
    drawn = Visualizer(photo, MetadataCatalog.get("icdar2015_test")).draw_instance_predictions(
        words
    )
    assert (drawn.get_image() != photo).any()


@each_model
def test_polygons_are_in_input_pixels_whatever_the_size(name):
    small, large = (
        predictor(name)(cv2.resize(shop_front(), None, fx=zoom, fy=zoom))["instances"].to("cpu")
        for zoom in (1, 4)
    )
    centres = [w.pred_polygons[w.pred_texts.tolist().index("OPEN")].mean(0) for w in (small, large)]
    torch.testing.assert_close(centres[0], centres[1] / 4, atol=3, rtol=0)


@each_model
def test_a_blank_picture_has_no_words(name):
    assert len(predictor(name)(np.full((300, 400, 3), 127, np.uint8))["instances"]) == 0


@each_model
def test_the_tracker_keeps_each_words_id(name):
    tracker, ids = InstanceTracker(predictor(name).model), []
    for frame in film(shop_front(), 5):
        words = tracker.update(predictor(name)(frame.image)["instances"])
        by_text = dict(zip(words.pred_texts, words.track_ids.tolist(), strict=True))
        ids.append((by_text["OPEN"], by_text["Bakery"], by_text["Coffee"]))
    assert len(set(ids)) == 1 and len(set(ids[0])) == 3


@each_model
@pytest.mark.skipif(not SHARED_DATASETS.exists(), reason="needs ICDAR 2015")
def test_real_photos_are_read(name, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(SHARED_DATASETS))
    evaluator = SpottingEvaluator()
    for record in map(map_for_testing, DatasetCatalog.get("icdar2015_val")[::2]):
        evaluator.process([record], predictor(name).model([record]))
    scores = evaluator.evaluate()
    assert scores["detection"]["F"] > 60 and scores["end_to_end"]["F"] > 38


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(SpottingError, match="commuspotter-s or glotsformer-s"):
        model_zoo.get_config("commuspotter")
