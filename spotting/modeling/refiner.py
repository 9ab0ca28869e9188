"""The refiner: it looks at a detected word's own pixels, and draws its outline again."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.geometry import ribbons
from spotting.geometry.rough_outlines import rough_outlines
from spotting.geometry.strips import HEIGHT, StripCutter
from spotting.geometry.surroundings import COLUMNS, Surroundings
from spotting.layers.batches import SceneBatch
from spotting.layers.blocks import Residual, conv_block, normalised

_ENOUGH = 200_000  # outlines, after which it draws better than a detector
_REACH = 2.5  # columns from which a word's end is located


class _AlongTheWord(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(channels, channels, (1, 3), 1, (0, dilation), (1, dilation), bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            conv_block(channels, channels, 1, activate=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.body(features)).relu_()


class Refiner(nn.Module):
    """Each column says where the word's top and bottom are, whether it starts or ends there, and
    how far away its corners then are."""

    outlines_seen: Tensor

    def __init__(self, outlines_per_image: float = 0, channels: int = 96) -> None:
        super().__init__()
        self.outlines_per_image = outlines_per_image
        self.register_buffer("outlines_seen", torch.tensor(0))
        self.stages = nn.Sequential(
            conv_block(1, 16, 5, 2),
            conv_block(16, 32, stride=2),
            Residual(32),
            conv_block(32, 48, stride=(2, 1)),
            conv_block(48, 48),
            nn.Conv2d(48, channels, (HEIGHT // 8, 1), bias=False),
            nn.BatchNorm2d(channels),
        )
        self.old_ends = nn.Conv2d(4, channels, 1)
        self.context = nn.Sequential(*(_AlongTheWord(channels, d) for d in (1, 2, 4, 8, 1)))
        self.outputs = nn.Conv2d(channels, 8, 1)
        nn.init.normal_(self.outputs.weight, std=0.01)
        self.requires_grad_(outlines_per_image > 0)

    @property
    def is_trained(self) -> bool:
        return bool(self.outlines_seen >= _ENOUGH)

    def _columns(self, strips: Tensor, starts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Depths by side, logits by end, and corners' columns by side and end."""
        columns = torch.arange(COLUMNS, device=strips.device, dtype=torch.float32)
        inside = torch.stack([columns, COLUMNS - 1 - columns]) - starts[:, None, None]
        hints = torch.cat([inside.tanh(), (inside / 6).tanh()], 1)[:, :, None]
        features = (self.stages(normalised(strips)) + self.old_ends(hints)).relu()
        outputs = self.outputs(self.context(features))[:, :, 0].float()
        depths = outputs[:, :2] / 4 + columns[:2, None]
        return depths, outputs[:, 2:4], outputs[:, 4:].reshape(-1, 2, 2, COLUMNS) + columns

    def forward(self, strips: Tensor, starts: Tensor) -> dict[str, Tensor]:
        """What `Surroundings.outlines` takes, and the chance that each end is about right."""
        depths, logits, corners = self._columns(strips, starts)
        chances = logits.softmax(2)
        columns = torch.arange(COLUMNS, device=strips.device, dtype=torch.float32)
        near = ((columns[:, None] - columns).abs() < 1.5).float()
        around = (chances[..., None] * near).sum(2)
        votes = chances * ((columns - around.argmax(2)[..., None]).abs() < 1.5)
        sureness = votes.sum(2)
        ends = (corners * votes[:, None]).sum(3) / sureness[:, None]
        return {"ends": ends, "depths": depths, "sureness": sureness}

    def losses(self, batch: SceneBatch) -> dict[str, Tensor]:
        if not self.outputs.weight.requires_grad:
            return {}
        if not batch.texts:  # a step needs some gradient
            return {"loss_sides": 0 * self.outputs.weight.sum()}
        count = max(1, round(self.outlines_per_image * len(batch)))
        self.outlines_seen += count
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        words = rng.permutation(len(batch.polygons)).take(np.arange(count), mode="wrap")
        truth = batch.polygons[words]
        # A detector doesn't know which way up a word is.
        truth = np.where(rng.random((count, 1, 1)) < 0.06, ribbons.upside_down(truth), truth)
        around = Surroundings.of(rough_outlines(truth, rng))
        pictures = [StripCutter(image) for image in batch.images.byte().cpu().numpy()]
        inputs = around.inputs([pictures[i] for i in batch.words.images.cpu().numpy()[words]])
        device = self.outputs.weight.device
        predicted = self._columns(*(torch.from_numpy(v).to(device) for v in inputs.values()))
        targets = (torch.from_numpy(v).float().to(device) for v in around.describe(truth))
        return _losses(*predicted, *targets)


def has_refiner(tensors: Iterable[str]) -> bool:
    return any(name.startswith("refiner.") for name in tensors)


def _losses(
    depths: Tensor, logits: Tensor, corners: Tensor, true_corners: Tensor, true_depths: Tensor
) -> dict[str, Tensor]:
    columns = torch.arange(COLUMNS, device=depths.device)
    ends = true_corners.mean(1).clamp(0, COLUMNS - 1)[..., None]
    distances = (columns - ends).abs()
    inside = ((columns > ends[:, :1] - 2) & (columns < ends[:, 1:] + 2)).expand_as(depths)
    near = (distances < _REACH)[:, None].expand_as(corners)
    misses = F.smooth_l1_loss(
        corners, true_corners[..., None].expand_as(corners), reduction="none", beta=0.2
    )
    return {
        "loss_sides": 10 * ((depths - true_depths).abs() * inside).sum() / inside.sum().clamp(1),
        "loss_ends": F.cross_entropy(logits.flatten(0, 1), (1 - distances).relu().flatten(0, 1)),
        "loss_corners": (misses * near).sum() / near.sum(),
    }
