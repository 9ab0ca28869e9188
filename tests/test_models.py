"""What every model must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from detectron2.engine import DefaultPredictor
from detectron2.modeling import build_model

from helpers import MODELS, ROOT, SCENES, SIZE, accept_weights, predict, sample_of, tiny_config
from spotting.config import load_config
from spotting.engine.trainer import Trainer
from spotting.errors import WeightsError
from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.synthesis.scenes import Scene
from spotting.text.alphabet import LATIN

pytestmark = pytest.mark.parametrize("name", MODELS)
with_and_without_strips = pytest.mark.parametrize("strips", [True, False])

BOX = rectangle(20, 20, 100, 50)
AWKWARD_LABELS = {
    "empty": [],
    "only don't-care": [Label(BOX, "###")],
    "degenerate": [
        Label(BOX[:1], "a"),
        Label(BOX[:3], "b"),
        Label(BOX * [1, 0], "c"),
        Label(BOX[[0, 2, 1, 3]], "d"),
    ],
    "over-long": [Label(BOX, "long" * 60)],
    "no known character": [Label(BOX, "東京"), Label(BOX + 50, "")],
}


@with_and_without_strips
def test_every_parameter_gets_a_gradient(name, strips):
    settings = {
        "MODEL.RPN.BATCH_SIZE_PER_IMAGE": 4096,
        "MODEL.COMMUSPOTTER.RECOGNITION.ROIS_PER_IMAGE": 9.0,
    }
    model = build_model(tiny_config(name, strips, settings))
    # Large words, so that the coarsest level has something to find.
    giant = Scene(SCENES[0].image, [Label(rectangle(2, 2, 126, 126), "big")])
    batch = [sample_of(scene, frame) for frame in (0, 1) for scene in (*SCENES, giant)]
    for parameter in model.parameters():
        if not parameter.any():  # a scale that starts at zero hides its branch for one step
            torch.nn.init.normal_(parameter, std=0.1)
    sum(model(batch).values()).backward()
    assert [k for k, p in model.named_parameters() if p.grad is None or not p.grad.any()] == []


@with_and_without_strips
def test_awkward_labels_give_finite_losses_and_gradients(name, strips):
    model = build_model(tiny_config(name, strips))
    for case, labels in AWKWARD_LABELS.items():
        awkward = sample_of(Scene(SCENES[0].image, labels))
        for batch in ([awkward, awkward], [awkward, sample_of(SCENES[1])]):
            model.zero_grad()
            total = sum(model(batch).values())
            total.backward()
            assert total.isfinite(), case
            assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None), (
                case
            )
    assert all(buffer.isfinite().all() for buffer in model.buffers())


def test_a_dont_care_region_gives_no_loss(name):
    model = build_model(tiny_config(name))
    everywhere = Label(rectangle(-500, -500, 500, 500), "###")
    sample = sample_of(replace(SCENES[0], labels=[everywhere]))
    sample["instances"].gt_boxes.tensor[:] = torch.tensor([-500, -500, 500, 500])
    assert sum(model([sample, sample]).values()) == 0
    unlabelled = sample_of(replace(SCENES[0], labels=[]))
    assert sum(model([unlabelled, unlabelled]).values()) > 0


def test_no_words_give_empty_fields_of_the_right_shape(name):
    model = accept_weights(
        build_model(tiny_config(name, settings={"MODEL.WORDS.MIN_DETECTION_SCORE": 0.99}))
    )
    for shape in ((1, 1), (3, 700), (SIZE, SIZE)):
        words = predict(model, np.zeros((*shape, 3), np.uint8))
        assert (len(words), words.image_size) == (0, shape)
        assert words.pred_polygons.shape[::2] == (0, 2)
        assert words.pred_char_probs.shape[::2] == (0, len(LATIN) + 1)


def test_non_finite_pixels_give_finite_results(name):
    settings = {"MODEL.WORDS.MIN_DETECTION_SCORE": 0.0, "MODEL.WORDS.MIN_SCORE": 0.0}
    model = accept_weights(build_model(tiny_config(name, settings=settings)))
    image = np.full((40, 60, 3), np.nan, np.float32)
    image[:20] = np.inf
    words = predict(model, image)
    assert len(words)
    assert words.pred_polygons.isfinite().all() and words.scores.isfinite().all()


@pytest.mark.parametrize(
    "trained_with, message",
    [
        (None, "no weights were loaded"),
        ({"MODEL.STRIP_ENCODER.ENABLED": False}, "missing"),
        ({"MODEL.READING.CHANNELS": 48}, "another shape"),
        (
            {"MODEL.READING.READERS": ["CtcReader", "AttentionReader", "CharacterMapReader"]},
            "no place",
        ),
        ({"MODEL.ALPHABET": LATIN[::-1]}, "another MODEL.ALPHABET"),
    ],
)
def test_weights_that_are_missing_or_do_not_fit_are_an_error(name, tmp_path, trained_with, message):
    cfg = tiny_config(name)
    if trained_with:
        cfg.MODEL.WEIGHTS = str(tmp_path / "other.pth")
        torch.save(
            {"model": build_model(tiny_config(name, settings=trained_with)).state_dict()},
            cfg.MODEL.WEIGHTS,
        )
    with pytest.raises(WeightsError, match=message):
        DefaultPredictor(cfg)(SCENES[0].image)


def test_frozen_modules_keep_their_weights_and_statistics(name):
    model = build_model(tiny_config(name, settings={"MODEL.FROZEN": ["strip_encoder"]})).train()
    before = {key: value.clone() for key, value in model.strip_encoder.state_dict().items()}
    sum(model([sample_of(scene) for scene in SCENES]).values()).backward()
    torch.testing.assert_close(model.strip_encoder.state_dict(), before, atol=0, rtol=0)
    assert all(parameter.grad is None for parameter in model.strip_encoder.parameters())


def test_the_paper_size_takes_a_training_step_and_predicts(name):
    few_boxes = [
        *("MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE", 8, "MODEL.RPN.POST_NMS_TOPK_TEST", 4),
        *("MODEL.WORDS.MIN_DETECTION_SCORE", 0.0, "MODEL.WORDS.MIN_SCORE", 0.0),
        *("INPUT.SCALES.LONG_SIDE", 64),
    ]
    cfg = load_config(ROOT / "configs" / name / "paper.yaml", few_boxes)
    model = build_model(cfg)
    assert model.strip_encoder is None
    assert model.backbone.output_shape()["p3"].channels == 256
    optimizer = Trainer.build_optimizer(cfg, model)
    first = next(model.parameters()).clone()
    total = sum(model([sample_of(SCENES[0], frame) for frame in (0, 1)]).values())
    total.backward()
    optimizer.step()
    assert total.isfinite() and not torch.equal(first, next(model.parameters()))
    words = predict(model, SCENES[0].image)
    assert len(words) and words.pred_polygons.isfinite().all()
