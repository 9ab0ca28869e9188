from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch


class Texts:
    """Strings that index like a tensor, so that they can be a field of `Instances`."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts = np.array(list(texts), object)

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._texts[index.cpu().numpy() if isinstance(index, torch.Tensor) else index]
        return chosen if isinstance(chosen, str) else Texts(chosen)

    def __repr__(self) -> str:
        return f"Texts({self.tolist()})"

    def tolist(self) -> list[str]:
        return list(self._texts)

    @classmethod
    def cat(cls, parts: Iterable["Texts"]) -> "Texts":
        return cls(text for part in parts for text in part)
