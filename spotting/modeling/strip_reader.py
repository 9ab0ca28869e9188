from collections import defaultdict
from typing import Any

import numpy as np
import torch
from detectron2.config import configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor

from spotting.geometry.ribbons import as_ribbon
from spotting.geometry.strips import StripCutter, strip_widths
from spotting.layers.batches import Samples, StripBatch
from spotting.modeling.text_model import TextModel
from spotting.text.decoding import decode


@META_ARCH_REGISTRY.register()
class StripReader(TextModel):
    """Pre-trains the strip encoder, and both spotters' readers with it, on strips alone."""

    @configurable
    def __init__(self, **parts: Any) -> None:
        super().__init__(**parts)

    def _encode(self, strips: Tensor) -> Tensor:
        assert self.strip_encoder, "StripReader needs MODEL.STRIP_ENCODER.ENABLED"
        return self.strip_encoder(strips.to(self.device))

    def losses(self, batched_inputs: Samples | StripBatch) -> dict[str, Tensor]:
        batch = StripBatch.of(batched_inputs, self.alphabet).to(self.device)
        losses = defaultdict(list)
        for strips, targets in zip(batch.strips, batch.targets, strict=True):
            features = self._encode(strips)
            for name, reader in self.readers.items():
                losses[f"loss_{name}"].append(reader.loss(features, targets))
        return {name: torch.stack(values).mean() for name, values in losses.items()}

    def predict(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Reads each labelled word where its label says it is: {"texts": {reader: [...]}}."""
        cutter = StripCutter(np.ascontiguousarray(inputs["image"].permute(1, 2, 0)))
        texts: dict[str, list[str]] = {name: [] for name in self.readers}
        for label in inputs["labels"]:
            ribbon = as_ribbon(label.polygon) if label.cared_for else None
            if ribbon is None:
                for read in texts.values():
                    read.append("")
                continue
            strips = cutter.cut(ribbon[None], strip_widths(ribbon[None])[0])
            features = self._encode(torch.from_numpy(strips))
            for name, reader in self.readers.items():
                outputs = {k: v.cpu().numpy() for k, v in reader(features).items()}
                texts[name].append(decode(outputs, self.alphabet)[0].text)
        return {"texts": texts}
