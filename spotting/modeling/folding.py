"""Folds batch norm into the convolution before it, for a model that will only predict."""

from itertools import pairwise
from typing import Any

from detectron2.layers import Conv2d
from timm.layers import BatchNormAct2d
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from spotting.modeling.backbone import DepthwiseConv

# Exact types, because a subclass may do anything with its weights.
_CONVS = (nn.Conv2d, DepthwiseConv)
_NORMS = (nn.BatchNorm2d, BatchNormAct2d)


def fold_batch_norms(model: nn.Module) -> None:
    """`model` is in evaluation mode. Its tensors' names change, and it can no longer train."""
    parent: Any
    for parent in list(model.modules()):
        for (name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            # In timm's blocks, conv2 feeds bn2 and nothing else, and conv feeds bn or bn1.
            paired = norm_name == name.replace("conv", "bn") or (name, norm_name) == ("conv", "bn1")
            feeds = paired or type(parent) is nn.Sequential
            if feeds and type(conv) in _CONVS and type(norm) in _NORMS:
                _fold(conv, norm)
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))
        if type(parent) is Conv2d and type(parent.norm) is nn.BatchNorm2d:
            _fold(parent, parent.norm)
            parent.norm = None


def _fold(conv: Any, norm: Any) -> None:
    conv.weight, conv.bias = fuse_conv_bn_weights(
        conv.weight,
        conv.bias,
        norm.running_mean,
        norm.running_var,
        norm.eps,
        norm.weight,
        norm.bias,
    )
