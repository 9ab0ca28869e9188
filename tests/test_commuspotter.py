"""The paper's equations, each against values worked out another way."""

import math

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model
from torch import nn
from torchvision.ops import roi_align

from commuspotter.attention_reader import AttentionCell, AttentionReader
from commuspotter.character_map import CharacterMapReader
from commuspotter.conversation import SharedFeatures
from commuspotter.extensive import ExtensiveRepresentation
from commuspotter.mask_head import mask_targets
from commuspotter.semantic import class_attention, semantic_loss
from helpers import SCENES, sample_of, tiny_config
from spotting.geometry.ribbons import rectangle
from spotting.modeling.readers import TextTargets
from spotting.text.alphabet import IGNORED, Alphabet


class NeighbourTimesTenPlusOwn(nn.Module):
    def forward(self, joined):
        return 10 * joined[:, :1] + joined[:, 1:]


@pytest.mark.parametrize("top_down, expected", [(True, [21, 32, 3]), (False, [1, 12, 23])])
def test_eq_1_and_5_join_each_level_with_its_original_neighbour(top_down, expected):
    layer = ExtensiveRepresentation(levels=3, channels=1, inner=1, top_down=top_down)
    assert [block[0].kernel_size for block in layer.gcm[0]] == [(1, 3), (3, 1)]
    layer.gcm = nn.ModuleList([NeighbourTimesTenPlusOwn()] * 2)
    maps = [torch.full((1, 1, size, size), value) for size, value in ((8, 1.0), (4, 2.0), (2, 3.0))]
    for output, original, value in zip(layer(maps), maps, expected, strict=True):
        assert torch.equal(output, torch.full_like(original, value))


@pytest.mark.parametrize("task, size", [("detection", (7, 7)), ("recognition", (8, 32))])
def test_eq_2_to_8_add_semantics_and_then_expertise(task, size):
    model = build_model(tiny_config("CommuSpotter")).eval()
    conversation = getattr(model, task).conversation
    pyramid = {f"p{level}": torch.randn(1, 32, *[128 >> level] * 2) for level in (3, 4, 5)}
    semantics, box = torch.rand(1, 2, 16, 16), torch.tensor([[20.0, 30, 70, 50]])
    finest = conversation.extensive([pyramid[name] for name in conversation.in_features])[0]
    pooled, strokes = (roi_align(m, [box], size, 1 / 8, 1, True) for m in (finest, semantics))
    aligned = pooled + conversation.semantic_projection(strokes)
    actual = conversation(SharedFeatures(pyramid, semantics), box, torch.tensor([0]))
    torch.testing.assert_close(actual, aligned + conversation.expertise(aligned), atol=1e-4, rtol=0)


def test_eq_11_attends_from_pixels_to_class_means():
    features, probs = torch.randn(1, 4, 2, 3), torch.randn(1, 2, 2, 3).softmax(1)
    pixels = features[0].flatten(1).T.numpy()
    keys = [np.average(pixels, 0, weights.flatten()) for weights in probs[0].numpy()]
    expected = [1 / (1 + math.exp(pixel @ (keys[0] - keys[1]) / 2)) for pixel in pixels]
    assert class_attention(features, probs)[0, 1].flatten().tolist() == pytest.approx(
        expected, abs=1e-5
    )


def test_the_semantic_loss_counts_only_known_cells():
    logits = torch.zeros(1, 2, 1, 2)
    logits[:, 1] = math.log(3)
    mask = torch.tensor([[1, 0, torch.nan, 0], [0, 0, 0, 0]])
    expected = -(0.25 * math.log(0.75) + 0.75 * math.log(0.25))
    assert semantic_loss((logits, logits), mask[None]).item() == pytest.approx(2 * expected)


def test_eq_15_to_17_weigh_the_losses():
    def losses(**weights):
        torch.manual_seed(0)
        settings = {f"MODEL.COMMUSPOTTER.LOSS_WEIGHTS.{k}": v for k, v in weights.items()}
        return build_model(tiny_config("CommuSpotter", settings=settings))([sample_of(SCENES[0])])

    plain, weighted = losses(EPSILON=1.0), losses(ALPHA=2.0, BETA=3.0, DELTA=5.0)
    assert {name: (weighted[name] / plain[name]).item() for name in plain} == pytest.approx(
        {
            "loss_rpn_cls": 1,
            "loss_rpn_loc": 1,
            "loss_cls": 2,
            "loss_box_reg": 2,
            "loss_mask": 3,
            "loss_CharacterMapReader": 15,
            "loss_AttentionReader": 0.6,
            "loss_semantic": 1,
            **dict.fromkeys(("loss_sides", "loss_ends", "loss_corners"), 1),  # the refiner's
        }
    )


def test_mask_targets_are_the_covered_share_of_each_cell():
    (mask,) = mask_targets(
        torch.tensor(rectangle(100, 50, 150, 60)[None]),
        torch.tensor([[100, 50, 200, 90]]),
        (16, 64),
    )
    assert mask[:4, :32].min() == 1
    assert mask.mean().item() == pytest.approx(1 / 8, abs=0.01)


def test_the_character_loss_and_reading():
    reader = CharacterMapReader(channels=3, num_classes=3)
    reader.classifier = nn.Identity()
    cells = torch.tensor([[[0.8, 0.1, 0.1], [0.2, 0.1, 0.7]], [[0.4, 0.5, 0.1], [0.9, 0.05, 0.05]]])
    logits = cells.log().permute(2, 0, 1)[None]
    targets = TextTargets.from_texts(
        ["ab"], Alphabet("ab"), "cpu", torch.tensor([[[0, 2], [1, IGNORED]]])
    )
    assert reader.loss(logits, targets).item() == pytest.approx(-math.log(0.8 * 0.7 * 0.5) / 2)
    torch.testing.assert_close(reader(logits)["column_probs"][0], cells[[1, 0], [0, 1]])


def test_a_decoder_step_is_additive_attention_and_pytorchs_gru():
    cell, gru = AttentionCell(6, 4, 5, 3), nn.GRUCell(6 + 32, 5)
    gru.weight_ih, gru.bias_ih = cell.input_gates.weight, cell.input_gates.bias
    gru.weight_hh, gru.bias_hh = cell.state_gates.weight, cell.state_gates.bias
    cells, state, previous = torch.randn(1, 7, 6), torch.randn(1, 5), torch.tensor([2])
    energies = torch.cat(
        [cell.energy((cell.key(c) + cell.query(state[0])).tanh()) for c in cells[0]]
    )
    expected = gru(torch.cat([energies.softmax(0) @ cells, cell.embedding(previous)], 1), state)
    torch.testing.assert_close(cell.step(cells, cell.key(cells), state, previous)[0], expected)


def test_greedy_decoding_agrees_with_teaching_its_own_output():
    cell, cells = AttentionCell(6, 4, 5, 9), torch.randn(3, 7, 6)
    probs = cell(cells, torch.tensor(5))
    torch.testing.assert_close(cell.teach(cells, probs.argmax(2)).softmax(2), probs)


def test_the_sequence_loss_skips_unknown_and_over_long_words():
    reader = AttentionReader(
        channels=4, attention=4, hidden=4, num_classes=3, max_length=3, halve=False
    )
    features = torch.randn(3, 4, 1, 8)
    mixed, alone = (
        TextTargets.from_texts(t, Alphabet("ab"), "cpu") for t in (["ab", "?", "abab"], ["ab"])
    )
    torch.testing.assert_close(reader.loss(features, mixed), reader.loss(features[:1], alone))
