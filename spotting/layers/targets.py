"""Training targets, and how predictions are matched to them, for a whole batch at once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spotting.text.alphabet import NO_CHARACTER, Alphabet

DONT_CARE_CLASS = -1


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU, and the share of `second` that is covered, for (..., 4) boxes that broadcast."""
    width, height = (
        (
            torch.minimum(first[..., axis + 2], second[..., axis + 2])
            - torch.maximum(first[..., axis], second[..., axis])
        ).clamp(min=0)
        for axis in (0, 1)
    )
    shared = width * height
    own, other = ((b[..., 2] - b[..., 0]) * (b[..., 3] - b[..., 1]) for b in (first, second))
    return shared / (own + 1e-6 + other - shared), shared / (other + 1e-6)


@dataclass(frozen=True)
class BatchBoxes:
    """The N boxes of all B images. Each is compared with only its own image's M candidates."""

    boxes: Tensor  # (N, 4)
    images: Tensor  # (N,)
    image_count: int

    def __len__(self) -> int:
        return len(self.boxes)

    def to(self, device: torch.device) -> "BatchBoxes":
        return BatchBoxes(self.boxes.to(device), self.images.to(device), self.image_count)

    def overlaps(self, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """Both (N, M), with (B, M, 4) candidates, or (M, 4) that all images share."""
        own = candidates[self.images] if candidates.ndim == 3 else candidates
        return overlaps(self.boxes[:, None], own)

    def greatest(self, values: Tensor, least: float = 0) -> Tensor:
        """(N, M) to (B, M): the greatest over each image's boxes, or `least`."""
        start = values.new_full((self.image_count, values.shape[1]), least)
        return start.scatter_reduce_(0, self.images[:, None].expand_as(values), values, "amax")

    def any(self, flags: Tensor) -> Tensor:
        return self.greatest(flags.int()) > 0

    def best(self, values: Tensor, least: float = 0) -> tuple[Tensor, Tensor]:
        """`greatest`, and the box that gives it, which means nothing where it is `least`."""
        greatest = self.greatest(values, least)
        rows = torch.arange(len(self), device=values.device, dtype=torch.int)[:, None]
        return greatest, self.greatest(rows * (values == greatest[self.images])).long()

    def at(self, rows: Tensor) -> Tensor:
        """The boxes that `best` names. A batch without any gives unit squares."""
        return self.boxes[rows] if len(self) else self.boxes.new_tensor([[0, 0, 1, 1]])[rows]

    def covers(self, candidates: Tensor) -> Tensor:
        """(B, M): which candidates lie mostly inside a box, or could be a detection of one."""
        iou, share = self.overlaps(candidates)
        return self.any((share > 0.5) | (iou > 0.25))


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
        device: torch.device | str,
        char_maps: Tensor | None = None,
    ) -> "TextTargets":
        encoded = list(map(alphabet.encode, texts))
        lengths = np.array(list(map(len, encoded)))
        classes = np.full((len(texts), lengths.max()), NO_CHARACTER)
        classes[np.arange(lengths.max()) < lengths[:, None]] = [c for word in encoded for c in word]
        known = (lengths > 0) | [not text for text in texts]
        tensors = (torch.from_numpy(array) for array in (classes, lengths, known))
        return cls(next(tensors), next(tensors), next(tensors), char_maps).to(device)

    def to(self, device: torch.device | str) -> "TextTargets":
        return TextTargets(**{k: v.to(device) for k, v in vars(self).items() if v is not None})
