"""The character map: a class for each cell of a word's features. L_seg of Eq. 17."""

from typing import Any

from detectron2.config import CfgNode, configurable
from torch import Tensor, nn
from torch.nn import functional as F

from spotting.modeling.readers import READER_REGISTRY, Reader, TextTargets
from spotting.text.alphabet import IGNORED, NO_CHARACTER, Alphabet


@READER_REGISTRY.register()
class CharacterMapReader(Reader):
    @configurable
    def __init__(self, *, channels: int, num_classes: int) -> None:
        super().__init__()
        self.classifier = nn.Conv2d(channels, num_classes, 1)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {
            "channels": cfg.MODEL.READING.CHANNELS,
            "num_classes": Alphabet(cfg.MODEL.ALPHABET).num_classes,
        }

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        """Each column speaks through its cell that looks least like background."""
        probs = self.classifier(features).softmax(1)
        rows = probs[:, NO_CHARACTER].argmin(1)[:, None, None]
        columns = probs.gather(2, rows.expand(-1, probs.shape[1], -1, -1))
        return {"column_probs": columns[:, :, 0].transpose(1, 2)}

    def loss(self, features: Tensor, targets: TextTargets) -> Tensor:
        """Summed over the known cells, per character cell: background far outnumbers those."""
        assert targets.char_maps is not None
        logits = self.classifier(features)
        total = F.cross_entropy(logits, targets.char_maps, ignore_index=IGNORED, reduction="sum")
        return total / (targets.char_maps > NO_CHARACTER).sum().clamp(min=1)
