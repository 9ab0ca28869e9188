"""The contract for heads that turn a word's features into characters."""

from dataclasses import dataclass

import torch
from detectron2.utils.registry import Registry
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from spotting.text.alphabet import Alphabet

READER_REGISTRY = Registry("READER")


@dataclass(frozen=True)
class TextTargets:
    classes: Tensor  # (N, longest), padded with NO_CHARACTER
    lengths: Tensor  # (N,)
    known: Tensor  # (N,); false for a text outside the alphabet. An empty text is a known one
    char_maps: Tensor | None = None  # (N, rows, columns) classes, IGNORED where unknown

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        alphabet: Alphabet,
        device: torch.device,
        char_maps: Tensor | None = None,
    ) -> "TextTargets":
        encoded = [torch.tensor(alphabet.encode(text), dtype=torch.long) for text in texts]
        return cls(
            pad_sequence(encoded, batch_first=True).to(device),
            torch.tensor([len(classes) for classes in encoded], device=device),
            torch.tensor(
                [bool(alphabet.encode(text)) or not text for text in texts], device=device
            ),
            None if char_maps is None else char_maps.to(device),
        )


class Reader(nn.Module):
    """Takes (N, channels, rows, columns) features. `forward` returns named outputs, among them
    one that `spotting.text.decoding` can read."""

    def loss(self, features: Tensor, targets: TextTargets) -> Tensor:
        raise NotImplementedError
