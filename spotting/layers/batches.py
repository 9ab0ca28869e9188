"""Training batches, joined in the loading processes so that a step needn't loop over samples.

A scene's sample has "image" and "instances", and perhaps "pixel_mask", "frame" and "file_name".
Its `Instances`, don't-care words included, has gt_boxes, gt_classes (0, or DONT_CARE_CLASS),
gt_polygons (N, OUTLINE_POINTS, 2), gt_texts, gt_track_ids, and gt_char_boxes (N, longest, 4, 2),
which is NaN where it isn't known.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from spotting.layers.targets import DONT_CARE_CLASS, BatchBoxes, TextTargets
from spotting.runtime.spec import SIZE_MULTIPLE
from spotting.text.alphabet import Alphabet

Samples = Sequence[dict[str, Any]]


def _padded(pictures: list[Tensor], size: list[int], fill: float, dtype: torch.dtype) -> Tensor:
    stack = torch.full((len(pictures), *size), fill, dtype=dtype)
    for padded, picture in zip(stack, pictures, strict=True):
        padded[: picture.shape[0], : picture.shape[1]] = picture
    return stack


@dataclass(frozen=True)
class SceneBatch:
    """The fields from `words` to `char_boxes` have a row for each cared-for word of any image."""

    images: Tensor  # (B, H, W, 3) BGR, padded to one size
    frames: np.ndarray  # (B,) each image's place in its clip
    file_names: list[str]
    dont_care: BatchBoxes
    words: BatchBoxes
    polygons: np.ndarray
    texts: list[str]
    track_ids: np.ndarray
    char_boxes: list[np.ndarray]
    masked_images: Tensor  # (S,) those that have a pixel mask
    pixel_masks: Tensor  # (S, H, W), NaN where unknown

    @classmethod
    def of(cls, samples: "Samples | Self") -> "SceneBatch":
        if isinstance(samples, SceneBatch):
            return samples
        pictures = [sample["image"].permute(1, 2, 0) for sample in samples]
        size = [
            -(-max(p.shape[i] for p in pictures) // SIZE_MULTIPLE) * SIZE_MULTIPLE for i in (0, 1)
        ]
        targets = [sample["instances"].to("cpu") for sample in samples]
        owners = torch.repeat_interleave(torch.tensor([len(t) for t in targets]))
        boxes = torch.cat([t.gt_boxes.tensor for t in targets])
        cared = torch.cat([t.gt_classes for t in targets]) != DONT_CARE_CLASS
        words = np.flatnonzero(cared)
        texts = [text for t in targets for text in t.gt_texts]
        char_boxes = [word for t in targets for word in t.gt_char_boxes.numpy()]
        masks = {i: s["pixel_mask"] for i, s in enumerate(samples) if "pixel_mask" in s}
        return cls(
            images=_padded(pictures, [*size, 3], 0, pictures[0].dtype),
            frames=np.array([sample.get("frame", 0) for sample in samples]),
            file_names=[sample.get("file_name", "a sample") for sample in samples],
            dont_care=BatchBoxes(boxes[~cared], owners[~cared], len(samples)),
            words=BatchBoxes(boxes[cared], owners[cared], len(samples)),
            polygons=torch.cat([t.gt_polygons for t in targets])[cared].numpy(),
            texts=[texts[i] for i in words],
            track_ids=torch.cat([t.gt_track_ids for t in targets])[cared].numpy(),
            char_boxes=[char_boxes[i][~np.isnan(char_boxes[i][:, 0, 0])] for i in words],
            masked_images=torch.tensor(list(masks), dtype=torch.long),
            pixel_masks=_padded(list(masks.values()), size, torch.nan, torch.half),
        )

    def __len__(self) -> int:
        return len(self.images)

    def to(self, device: torch.device) -> Self:
        parts = {name: part for name, part in vars(self).items() if hasattr(part, "to")}
        return replace(self, **{name: part.to(device) for name, part in parts.items()})


@dataclass(frozen=True)
class StripBatch:
    """Each list has an entry for each group of strips of one width."""

    strips: list[Tensor]
    texts: list[list[str]]
    targets: list[TextTargets]
    file_names = ("word strips",)

    @classmethod
    def of(cls, groups: "Samples | Self", alphabet: Alphabet) -> "StripBatch":
        if isinstance(groups, StripBatch):
            return groups
        return cls(
            [group["strips"] for group in groups],
            [group["texts"] for group in groups],
            [TextTargets.from_texts(g["texts"], alphabet, "cpu", g["char_maps"]) for g in groups],
        )

    def to(self, device: torch.device) -> Self:
        strips, targets = ([part.to(device) for part in p] for p in (self.strips, self.targets))
        return replace(self, strips=strips, targets=targets)  # type: ignore[arg-type]


Batch = SceneBatch | StripBatch
