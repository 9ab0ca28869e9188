from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import IterableDataset


class BatchStream(IterableDataset):
    """Endless random batches. Seeded from PyTorch's generator, so every worker differs."""

    def draw_batch(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[list[dict[str, Any]]]:
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        while True:
            yield self.draw_batch(rng)
