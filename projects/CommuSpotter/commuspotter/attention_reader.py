"""The spatial attention decoder that the paper takes from Mask TextSpotter v2. L_seq of Eq. 17."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.layers.blocks import conv_block
from spotting.modeling import replay
from spotting.modeling.readers import READER_REGISTRY, Reader, TextTargets
from spotting.text.alphabet import Alphabet

_POSITION_CHANNELS = 16  # for each axis


def _position_embedding(steps: Tensor) -> Tensor:
    """(M,) to (M, _POSITION_CHANNELS) sinusoids, which fit a map of any size."""
    angles = steps[:, None] * 0.5 ** torch.arange(_POSITION_CHANNELS // 2, device=steps.device)
    return torch.cat([angles.sin(), angles.cos()], 1)


class AttentionCell(nn.Module):
    """Additive attention over the map's cells, and a GRU. Scriptable, to export as a loop."""

    has_loop = True

    def __init__(self, channels: int, attention: int, hidden: int, num_classes: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.key = nn.Linear(channels, attention)
        self.query = nn.Linear(hidden, attention, bias=False)
        self.energy = nn.Linear(attention, 1, bias=False)
        self.embedding = nn.Embedding(num_classes, 32)
        # nn.GRUCell has no ONNX form inside a loop.
        self.input_gates = nn.Linear(channels + 32, 3 * hidden)
        self.state_gates = nn.Linear(hidden, 3 * hidden)
        self.classifier = nn.Linear(hidden + channels, num_classes)

    def step(
        self, cells: Tensor, keys: Tensor, state: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next state, and what the classifier sees."""
        weights = self.energy(torch.tanh(keys + self.query(state).unsqueeze(1))).softmax(1)
        glimpse = torch.bmm(weights.transpose(1, 2), cells).flatten(1)
        new = self.input_gates(torch.cat([glimpse, self.embedding(previous)], 1))
        old = self.state_gates(state)
        size = self.hidden
        gates = torch.sigmoid(new[:, : 2 * size] + old[:, : 2 * size])
        candidate = torch.tanh(new[:, 2 * size :] + gates[:, :size] * old[:, 2 * size :])
        state = candidate + gates[:, size:] * (state - candidate)
        return state, torch.cat([state, glimpse], 1)

    def teach(self, cells: Tensor, classes: Tensor) -> Tensor:
        """Logits (N, steps, classes), each step being told the true character before it."""
        keys = self.key(cells)
        state = cells.new_zeros(len(cells), self.hidden)
        outputs = []
        for previous in F.pad(classes, (1, 0))[:, :-1].unbind(1):
            state, output = self.step(cells, keys, state, previous)
            outputs.append(output)
        return self.classifier(torch.stack(outputs, 1))

    def forward(self, cells: Tensor, steps: Tensor) -> Tensor:
        """Greedy decoding of all words at once, until the last one ends: (N, steps, classes)."""
        keys = self.key(cells)
        state = torch.zeros(cells.size(0), self.hidden, dtype=cells.dtype, device=cells.device)
        previous = torch.zeros(cells.size(0), dtype=torch.long, device=cells.device)
        unfinished = torch.ones_like(previous)
        outputs: list[Tensor] = []
        while bool(unfinished.max() * steps > 0):
            state, output = self.step(cells, keys, state, previous)
            probs = self.classifier(output).softmax(1)
            previous = probs.argmax(1)
            unfinished = unfinished * (previous > 0).long()
            steps = steps - 1
            outputs.append(probs)
        return torch.stack(outputs, 1)

    def decode_to_the_limit(self, cells: Tensor, steps: int) -> Tensor:
        """`forward` for a CUDA graph, which can't stop early."""
        keys = self.key(cells)
        state = cells.new_zeros(len(cells), self.hidden)
        previous = cells.new_zeros(len(cells), dtype=torch.long)
        logits = []
        for _ in range(steps):
            state, output = self.step(cells, keys, state, previous)
            logits.append(self.classifier(output))
            previous = logits[-1].argmax(1)
        return torch.stack(logits, 1).softmax(2)


@READER_REGISTRY.register()
class AttentionReader(Reader):
    @configurable
    def __init__(
        self,
        *,
        channels: int,
        attention: int,
        hidden: int,
        num_classes: int,
        max_length: int,
        halve: bool,
    ) -> None:
        """With `max_length` 0, a word may have as many characters as the map has columns."""
        super().__init__()
        self.max_length = max_length
        self.reduce = nn.Sequential(
            *([conv_block(channels, channels), nn.MaxPool2d(2)] if halve else [])
        )
        self.cell = AttentionCell(channels + 2 * _POSITION_CHANNELS, attention, hidden, num_classes)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        decoder = cfg.MODEL.COMMUSPOTTER.DECODER
        return {
            "channels": cfg.MODEL.READING.CHANNELS,
            "attention": decoder.ATTENTION,
            "hidden": decoder.HIDDEN,
            "num_classes": Alphabet(cfg.MODEL.ALPHABET).num_classes,
            "max_length": decoder.MAX_LENGTH,
            "halve": not cfg.MODEL.STRIP_ENCODER.ENABLED,
        }

    def _cells(self, features: Tensor) -> Tensor:
        """(N, rows x columns, channels), each cell with its x and y embeddings."""
        cells = self.reduce(features).permute(0, 2, 3, 1)
        words, rows, columns, _ = cells.shape
        x = _position_embedding(torch.arange(columns, device=cells.device))[None, None]
        y = _position_embedding(torch.arange(rows, device=cells.device))[None, :, None]
        positions = [axis.expand(words, rows, columns, -1).to(cells.dtype) for axis in (x, y)]
        return torch.cat([cells, *positions], 3).flatten(1, 2)

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        cells, longest = self._cells(features), self.max_length or features.shape[3]
        if replay.is_recording():
            return {"sequence_probs": self.cell.decode_to_the_limit(cells, longest + 1)}
        steps = features.new_ones((), dtype=torch.long) + longest
        return {"sequence_probs": self.cell(cells, steps)}

    def loss(self, features: Tensor, targets: TextTargets) -> Tensor:
        """The mean over characters and ends of words. An over-long label gives no loss."""
        longest = self.max_length or features.shape[3]
        classes = F.pad(targets.classes[:, :longest], (0, 1))
        lengths = targets.lengths[:, None]
        steps = torch.arange(classes.shape[1], device=classes.device)
        counted = (steps <= lengths) & targets.known[:, None] & (lengths <= longest)
        logits = self.cell.teach(self._cells(features), classes)
        losses = F.cross_entropy(logits.flatten(0, 1), classes.flatten(), reduction="none")
        return (losses * counted.flatten()).sum() / counted.sum().clamp(min=1)
