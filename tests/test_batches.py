"""Whole-batch targets against Detectron2's image-by-image ones, and how batches are fed."""

import itertools
import threading

import numpy as np
import pytest
import shapely
import torch
from detectron2.modeling import build_model
from detectron2.structures import Boxes, pairwise_iou
from torchvision.ops import nms

from commuspotter.mask_head import mask_targets
from commuspotter.sampling import sample, unsuppressed
from helpers import SCENES, SIZE, sample_of, tiny_config
from spotting.data import scene_stream
from spotting.data.replay import Replay
from spotting.engine.muon import Muon
from spotting.errors import SpottingError
from spotting.layers import mosaic
from spotting.layers.batches import SceneBatch
from spotting.synthesis.scenes import Scene

SAMPLES = [sample_of(scene) for scene in (SCENES[0], Scene(SCENES[0].image, []), *SCENES[1:])]
CPU = torch.device("cpu")


def random_boxes(count):
    starts = torch.rand(count, 2, generator=torch.manual_seed(0)) * SIZE
    return torch.cat([starts - 30, starts + torch.rand(count, 2) * 30], 1)


def test_a_batch_pads_its_pictures_and_keeps_each_word_with_its_own():
    small = {**SAMPLES[3], "image": SAMPLES[3]["image"][:, :100, :70]}
    small["pixel_mask"] = small["pixel_mask"][:100, :70]
    batch = SceneBatch.of([*SAMPLES[:3], small])
    assert batch.texts == ["EXIT", "Cafe", "42b", "SALE", "Taxi"]
    assert batch.words.images.tolist() == [0, 0, 2, 2, 3]
    assert list(map(len, batch.char_boxes)) == list(map(len, batch.texts))
    assert batch.masked_images.tolist() == [0, 2, 3]
    assert torch.equal(batch.images[3, :100, :70], small["image"].permute(1, 2, 0))
    assert not batch.images[3, 100:].any() and batch.pixel_masks[2, 100:].isnan().all()


def test_anchors_are_labelled_as_detectron2_labels_them():
    rpn, anchors = build_model(tiny_config("CommuSpotter")).proposal_generator, random_boxes(900)
    batch = SceneBatch.of(SAMPLES)
    labels, matched = rpn.label_anchors(anchors, batch)
    assert set(labels.unique().tolist()) == {-1, 0, 1}
    for image, one in enumerate(SAMPLES):
        truth = one["instances"].gt_boxes
        expected_words, expected = rpn.anchor_matcher(pairwise_iou(truth, Boxes(anchors)))
        assert labels[image].tolist() == expected.tolist()
        found = expected == 1
        assert torch.equal(
            batch.words.at(matched[image, found]), truth.tensor[expected_words[found]]
        )


@pytest.mark.parametrize(
    "positives, negatives, expected", [(20, 20, (4, 4)), (1, 20, (1, 7)), (20, 2, (4, 2))]
)
def test_sampling_fills_up_with_negatives(positives, negatives, expected):
    labels = torch.tensor([[1] * positives + [0] * negatives + [-1] * 9] * 2)
    rows, columns = sample(labels, 8, 0.5)
    for row in (0, 1):
        chosen = labels[row, columns[rows == row].unique()].tolist()
        assert (chosen.count(1), chosen.count(0), chosen.count(-1)) == (*expected, 0)


def test_suppression_keeps_nothing_that_the_greedy_kind_drops():
    boxes = random_boxes(60)
    kept = set(unsuppressed(boxes[None], 0.6)[0].nonzero()[:, 0].tolist())
    greedy = set(nms(boxes, -torch.arange(60.0), 0.6).tolist())
    assert kept <= greedy and len(kept) > 0.9 * len(greedy) and len(greedy) < 60


def test_a_concave_outline_covers_its_area_whichever_way_it_runs():
    outline = torch.tensor([[-9.0, 0], [30, 12], [60, 2], [60, 20], [30, 26], [-9, 20]])
    box = torch.tensor([0.0, 0, 64, 32])
    masks = mask_targets(torch.stack([outline, outline.flip(0)]), box.expand(2, 4), (16, 64))
    share = shapely.Polygon(outline).intersection(shapely.box(0, 0, 64, 32)).area / (64 * 32)
    assert masks.mean((1, 2)).tolist() == pytest.approx([share] * 2, abs=0.002)


def test_mosaics_split_into_the_crops_that_made_them():
    crops = torch.randn(8, 3, 4, 6)
    joined = mosaic.join(crops, 2)
    assert torch.equal(joined[1, :, 4:, :6], crops[6])
    assert torch.equal(mosaic.split(joined, 2), crops)


@pytest.mark.parametrize("count, shape", [(4, (1, 256)), (3, (3, 128))])
def test_the_backbone_sees_the_largest_mosaics_that_fit_the_batch(count, shape):
    model, seen = build_model(tiny_config("GloTSFormer", settings={"INPUT.MOSAIC": 3})), []
    model.backbone.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape))
    assert sum(model(SAMPLES[:count]).values()).isfinite()
    assert seen[0][::3] == shape


def test_muon_moves_parameters_together_as_it_does_alone():
    shapes = [(16, 20, 3, 3), (16, 20, 3, 3), (30, 16)]
    together = [torch.nn.Parameter(torch.zeros(shape)) for shape in shapes]
    alone = [torch.nn.Parameter(torch.zeros(shape)) for shape in shapes]
    groups = [together, *([parameter] for parameter in alone)]
    optimizer = Muon([{"params": group, "orthogonal": True} for group in groups], lr=0.1)
    for _ in range(2):
        for first, second in zip(together, alone, strict=True):
            first.grad = second.grad = torch.randn_like(first)
        optimizer.step()
    for first, second in zip(together, alone, strict=True):
        torch.testing.assert_close(first, second)
        assert (first * first.grad).sum() < 0


def test_recent_batches_repeat_until_a_new_one_or_an_error_comes():
    go_on = threading.Event()

    def slow():
        yield from torch.arange(3)
        go_on.wait()
        yield torch.tensor(3)
        raise SpottingError("a damaged photo")

    batches = map(int, Replay(slow(), 2, CPU))
    assert 2 in batches
    assert set(itertools.islice(batches, 60)) == {1, 2}
    go_on.set()
    assert 3 in batches
    with pytest.raises(SpottingError, match="damaged"):
        max(batches)


def test_a_filled_cache_spares_the_loading_processes_any_reading(datasets, monkeypatch):
    settings = {"DATASETS.TRAIN": ["icdar2015_train"], "DATALOADER.CACHE_MB": 10}
    stream = scene_stream.SceneStream(tiny_config("CommuSpotter", settings=settings), 8)
    stream.fill_cache(2)
    asked = []
    monkeypatch.setattr(scene_stream, "read_photos", lambda records: asked.extend(records) or [])
    assert len(stream.draw_batch(np.random.default_rng(0))) == 8
    assert asked == []
