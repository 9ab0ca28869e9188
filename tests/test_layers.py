import pytest
import torch
from detectron2.structures import Instances
from torchvision.ops import roi_align

from spotting.engine.muon import orthogonalise
from spotting.layers.rotated_roi import RotatedRoIAlign, UprightRoIAlign, upright
from spotting.layers.texts import Texts


def pooling_case(count):
    maps = [torch.randn(2, 3, 96 // s, 160 // s, requires_grad=True) for s in (8, 16, 32)]
    # Many of these boxes reach past the maps.
    boxes = torch.rand(count, 5) * torch.tensor([180, 110, 120, 60, 360]) - torch.tensor(
        [9, 9, 0, 0, 180]
    )
    return RotatedRoIAlign((4, 16), (8, 16, 32), 24), maps, boxes, torch.randint(2, (count,))


def test_the_lookup_equals_detectron2s_operator_forwards_and_backwards():
    layer, maps, boxes, images = pooling_case(40)
    looked_up, native = layer.by_lookup(maps, boxes, images), layer.by_operator(maps, boxes, images)
    torch.testing.assert_close(looked_up, native, atol=1e-4, rtol=0)
    upstream = torch.randn_like(native)
    gradients = [torch.autograd.grad(pooled, maps, upstream) for pooled in (looked_up, native)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)
    assert all(gradient.any() for gradient in gradients[0])


def test_an_upright_box_pools_like_plain_roi_align():
    features, box = torch.randn(1, 3, 12, 20), torch.tensor([[10.0, 20, 90, 50]])
    pooled = RotatedRoIAlign((16, 64), [8])([features], upright(box), torch.tensor([0]))
    expected = roi_align(features, [box], (16, 64), 1 / 8, 1, aligned=True)
    torch.testing.assert_close(pooled, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("count", [1, 40])
def test_upright_boxes_pool_alike_for_export(count):
    rotated, maps, boxes, images = pooling_case(count)
    layer = UprightRoIAlign(rotated.size, rotated.strides, rotated.level_size)
    boxes = torch.cat([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2], 1)
    expected = layer(maps, boxes, images)
    torch.testing.assert_close(
        layer.by_plain_operator(maps, boxes, images), expected, atol=1e-4, rtol=0
    )
    boxes[0] = torch.tensor([torch.nan, -torch.inf, torch.inf, 3e38])
    assert layer.by_plain_operator(maps, boxes, images).isfinite().all()


def test_no_boxes_pool_to_nothing():
    layer, *inputs = pooling_case(0)
    assert layer(*inputs).shape == (0, 3, 4, 16)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_cuda_operator_equals_the_cpu_lookup():
    layer, maps, boxes, images = pooling_case(40)
    on_gpu = layer([features.cuda() for features in maps], boxes.cuda(), images.cuda())
    torch.testing.assert_close(on_gpu.cpu(), layer(maps, boxes, images), atol=1e-4, rtol=0)


def test_texts_index_like_a_tensor_inside_instances():
    words = Instances((1, 1), texts=Texts(["a", "bb", "c"]), scores=torch.tensor([3, 1, 2]))
    assert words.to("cpu")[words.scores > 1].texts.tolist() == ["a", "c"]
    assert words[words.scores.argsort()].texts.tolist() == ["bb", "c", "a"]
    assert words[torch.tensor([1])].texts.tolist() == words[1].texts.tolist() == ["bb"]
    assert Instances.cat([words[:1], words[:0], words[2:]]).texts.tolist() == ["a", "c"]
    assert words.texts[-1] == "c"


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_orthogonalise_keeps_the_directions_and_evens_their_sizes(shape):
    matrix = torch.randn(shape)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalise(matrix[None])[0] @ right.T
    assert (sizes - torch.eye(16)).abs().max() < 0.35
