"""The LSTM and the fully connected layer of Eq. 5, trained by CTC."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.modeling.readers import READER_REGISTRY, Reader, TextTargets
from spotting.text.alphabet import NO_CHARACTER, Alphabet


@READER_REGISTRY.register()
class CtcReader(Reader):
    @configurable
    def __init__(self, *, channels: int, num_classes: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, channels // 2, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(channels, num_classes)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {
            "channels": cfg.MODEL.READING.CHANNELS,
            "num_classes": Alphabet(cfg.MODEL.ALPHABET).num_classes,
        }

    def states(self, features: Tensor) -> Tensor:
        """(N, channels, 1, columns) to Eq. 5's e: (N, columns, channels)."""
        columns = features[:, :, 0].transpose(1, 2)
        # cuDNN's LSTM would be cast to float16, whose range is too narrow for an unscaled loss.
        # oneDNN's would be cast to bfloat16, and fail on a CPU without it.
        with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
            return self.lstm(columns.to(next(self.lstm.parameters()).dtype))[0] + columns

    def column_probs(self, states: Tensor) -> Tensor:
        return self.classifier(states).softmax(2)

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        return {"column_probs": self.column_probs(self.states(features))}

    def loss(self, features: Tensor, targets: TextTargets) -> Tensor:
        return self.ctc_loss(self.states(features), targets)

    def ctc_loss(self, states: Tensor, targets: TextTargets) -> Tensor:
        """The mean over characters. A label too long for the columns gives no loss."""
        log_probs = self.classifier(states).float().log_softmax(2).transpose(0, 1)
        columns = targets.lengths.new_full((len(states),), len(log_probs))
        losses = F.ctc_loss(
            log_probs, targets.classes, columns, targets.lengths, NO_CHARACTER, "none", True
        )
        counted = targets.known & (targets.lengths <= len(log_probs))
        return (losses * counted).sum() / (targets.lengths.clamp(min=1) * counted).sum().clamp(
            min=1
        )
