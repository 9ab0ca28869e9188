"""The paper's equations, each against values worked out another way. Eq. 6-8 and 10 are in
test_tracking.py."""

import itertools
import math
from dataclasses import replace

import pytest
import torch
from detectron2.modeling import build_model
from torch import nn

from glotsformer.association import AssociationTransformer, association_loss
from glotsformer.ctc_reader import CtcReader
from glotsformer.detection_loss import DetectionLoss, simota
from glotsformer.head import CellPredictions
from glotsformer.task_weights import TaskWeights
from helpers import SCENES, sample_of, tiny_config
from spotting.layers.batches import SceneBatch
from spotting.layers.targets import BatchBoxes, TextTargets
from spotting.text.alphabet import Alphabet


def by_pytorch(layer, queries, memory):
    attention = nn.MultiheadAttention(8, 2)
    attention.in_proj_weight.data = torch.cat(
        [layer.query.weight, layer.key.weight, layer.value.weight]
    )
    attention.in_proj_bias.data = torch.cat([layer.query.bias, torch.zeros(8), layer.value.bias])
    attention.out_proj = layer.output
    attended = layer.norms[0](queries + attention(queries, memory, memory)[0])
    return layer.norms[1](attended + layer.feed_forward(attended))


def test_eq_1_and_2_equal_pytorchs_attention():
    model = AssociationTransformer(embedding_size=6, channels=8, heads=2)
    queries, pool = torch.randn(3, 6), torch.randn(5, 6)
    memory = by_pytorch(model.encoder, model.project(pool), model.project(pool))
    expected = by_pytorch(model.decoder, model.project(queries), memory) @ memory.T / math.sqrt(8)
    torch.testing.assert_close(model(queries, pool), expected)


def test_eq_3_and_4_by_hand():
    # Frame 0 holds tracks 7 and 8, and frame 1 only track 7.
    odds = torch.tensor([[6.0, 3, 4], [2, 7, 1], [5, 4, 9]])
    loss = association_loss(odds.log(), torch.tensor([0, 0, 1]), torch.tensor([7, 8, 7]))
    right = [6 / 10, 4 / 5, 7 / 10, 1 / 2, 5 / 10, 9 / 10]
    assert loss.item() == pytest.approx(-sum(map(math.log, right)) / 6)


def test_eq_5s_ctc_loss_is_the_sum_over_all_paths():
    reader, states = CtcReader(channels=4, num_classes=3), torch.randn(3, 4, 4)
    probs = reader.column_probs(states)[0].tolist()
    total = sum(
        math.prod(column[c] for column, c in zip(probs, path, strict=True))
        for path in itertools.product(range(3), repeat=4)
        if [c for c, _ in itertools.groupby(path) if c] == [1, 2]
    )
    targets = TextTargets.from_texts(["ab", "?", "ababab"], Alphabet("ab"), "cpu")
    assert reader.ctc_loss(states, targets).item() == pytest.approx(-math.log(total) / 2)


def test_eq_9_is_least_where_each_weight_is_the_inverse_of_its_loss():
    weights = TaskWeights(["a", "b", "absent"])
    weights.log_variances.data = torch.tensor([4.0, 0.5, 9]).log()
    losses = weights(
        {"a": {"x": torch.tensor(1.0), "y": torch.tensor(3.0)}, "b": {"z": torch.tensor(0.5)}}
    )
    total = sum(losses.values())
    assert total.item() == pytest.approx(2 + math.log(4) + math.log(0.5))
    total.backward()
    assert weights.log_variances.grad.abs().max() < 1e-6


def in_one_image(boxes):
    return BatchBoxes(boxes, torch.zeros(len(boxes), dtype=torch.long), 1)


def test_simota_takes_as_many_cells_as_their_ious_add_up_to():
    truth = torch.tensor([[0.0, 0, 40, 10]])
    centres = torch.tensor([[12.0, 5], [16, 5], [20, 5], [24, 5], [300, 5]])
    boxes = torch.tensor([[0.0, 0, width, 10] for width in (36, 12, 32, 32, 40)])
    scores = torch.tensor([0.5, 0.9, 0.1, 0.5, 1])
    is_word, _ = simota(in_one_image(truth), boxes[None], scores[None], centres, torch.tensor(8))
    assert is_word[0].nonzero().tolist() == [[0], [3]]  # 0.9 + 0.3 + 0.8 + 0.8 gives 2


def test_simota_gives_a_contested_cell_to_the_cheaper_word():
    truth = torch.tensor([[0.0, 0, 40, 10], [0, 0, 30, 10]])
    one, centre = torch.ones(1), torch.tensor([[15.0, 5]])
    for cheaper in (0, 1):
        _, words = simota(in_one_image(truth), truth[None, [cheaper]], one[None], centre, 8 * one)
        assert words.tolist() == [[cheaper]]


def test_the_detection_losses_by_hand():
    batch = SceneBatch.of([sample_of(SCENES[2])])
    box = batch.words.boxes[0]
    size = box[2:] - box[:2]
    # The first cell predicts the box at 0.8 of its width; the second is far from it.
    geometry = torch.zeros(1, 2, 12)
    geometry[0, 0, 2:4] = (size * torch.tensor([0.8, 1]) / 24).log()
    centres = torch.stack([box[:2] + size / 2, torch.tensor([4.0, 4])])
    logits = torch.full((1, 2), math.log(3))
    losses = DetectionLoss(5, 10)(
        CellPredictions(centres, torch.full((2,), 8), logits, logits, geometry), batch
    )
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(
        {
            "loss_iou": 5 * (1 - 0.8**2),
            "loss_quad": 10 * (0.1 * size[0] / 2 / size.prod().sqrt()).item(),
            "loss_objectness": -math.log(0.75) - math.log(0.25),
            "loss_class": -0.8 * math.log(0.75) - 0.2 * math.log(0.25),
        },
        rel=1e-3,
    )


def test_a_batch_with_no_words_takes_a_step_when_only_association_learns():
    frozen = ["backbone", "head", "task_weights"]
    model = build_model(tiny_config("GloTSFormer", settings={"MODEL.FROZEN": frozen})).train()
    sum(model([sample_of(replace(SCENES[0], labels=[]))]).values()).backward()
    assert not any(p.grad.any() for p in model.parameters() if p.grad is not None)
