"""What every meta-architecture here has: an alphabet, readers, and a guard on its weights."""

from collections.abc import Mapping
from typing import Any

import torch
from detectron2.config import CfgNode
from torch import Tensor, nn

from spotting.errors import WeightsError
from spotting.modeling.readers import READER_REGISTRY, Reader
from spotting.modeling.strip_encoder import StripEncoder
from spotting.text.alphabet import Alphabet

Inputs = list[dict[str, Any]]


class TextModel(nn.Module):
    alphabet_codes: Tensor

    def __init__(
        self,
        *,
        alphabet: Alphabet,
        strip_encoder: StripEncoder | None,
        readers: dict[str, Reader],
        frozen: tuple[str, ...] = (),
    ) -> None:
        super().__init__()
        self.alphabet = alphabet
        self.strip_encoder = strip_encoder
        self.readers: Any = nn.ModuleDict(readers)
        self.register_buffer("alphabet_codes", torch.tensor(list(map(ord, alphabet.characters))))
        self._frozen = frozen
        self._weights_problem = "no weights were loaded"

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        encoder = None
        if cfg.MODEL.STRIP_ENCODER.ENABLED:
            encoder = StripEncoder(
                widths=cfg.MODEL.STRIP_ENCODER.WIDTHS, channels=cfg.MODEL.READING.CHANNELS
            )
        return {
            "alphabet": Alphabet(cfg.MODEL.ALPHABET),
            "strip_encoder": encoder,
            "readers": {name: READER_REGISTRY.get(name)(cfg) for name in cfg.MODEL.READING.READERS},
            "frozen": tuple(cfg.MODEL.FROZEN),
        }

    @property
    def device(self) -> torch.device:
        return self.alphabet_codes.device

    def forward(self, batched_inputs: Inputs) -> Any:
        if self.training:
            self._weights_problem = ""  # training makes them this model's own
            return self.losses(batched_inputs)
        self.require_weights()
        return self.predict_all(batched_inputs)

    def losses(self, batched_inputs: Any) -> dict[str, Tensor]:
        """From a list of samples, or one of `layers.batches`."""
        raise NotImplementedError

    def predict(self, inputs: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def predict_all(self, batched_inputs: Inputs) -> list[dict[str, Any]]:
        return [self.predict(inputs) for inputs in batched_inputs]

    def read_features(self, features: Tensor) -> dict[str, Tensor]:
        return {k: v for reader in self.readers.values() for k, v in reader(features).items()}

    def class_tensors(self) -> dict[str, Tensor]:
        """The parameters that have a row for each class of the alphabet."""
        parameters = self.readers.named_parameters("readers")
        return {k: v for k, v in parameters if k.split(".")[-2] in ("classifier", "embedding")}

    def train(self, mode: bool = True) -> "TextModel":
        super().train(mode)
        for name in self._frozen:
            for module in self.get_submodule(name).requires_grad_(False).modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        return self

    def require_weights(self) -> None:
        if self._weights_problem:
            raise WeightsError(
                f"{type(self).__name__} can't predict: {self._weights_problem}. Set MODEL.WEIGHTS "
                "to a checkpoint that was trained with this config."
            )

    def fitted(self, tensors: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """Saved tensors, with this model's optional parts and no others."""
        return tensors

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        # Detectron2's checkpointer drops tensors of the wrong shape and only logs a warning.
        codes = self.alphabet_codes.clone()
        outcome = super().load_state_dict(self.fitted(state_dict), strict, assign)
        problems = [
            f"{len(names)} tensors {fault}, such as {names[0]}"
            for fault, names in (
                ("are missing or have another shape", outcome.missing_keys),
                ("have no place in the model", outcome.unexpected_keys),
            )
            if names
        ]
        if not torch.equal(codes, self.alphabet_codes):
            problems.append("they were trained on another MODEL.ALPHABET")
            self.alphabet_codes.copy_(codes)
        self._weights_problem = "; ".join(problems) and f"in its weights, {'; '.join(problems)}"
        return outcome
