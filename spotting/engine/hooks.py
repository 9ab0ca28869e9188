from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import torch
from detectron2.engine import HookBase
from detectron2.evaluation.testing import flatten_results_dict

from spotting.data.previews import draw_samples
from spotting.engine.checkpoints import Checkpointer
from spotting.errors import SpottingError

_PICTURES = 4


class BestKeeper:
    """Keeps model_best.pth. The score is in the file, so a resumed run has to beat it too."""

    def __init__(self, checkpointer: Checkpointer, score_name: str) -> None:
        self._checkpointer, self._name = checkpointer, score_name
        self._best = -np.inf

    def resume(self) -> None:
        path = Path(self._checkpointer.save_dir, "model_best.pth")
        if path.exists():
            self._best = torch.load(path, "cpu")["score"]

    def offer(self, results: dict[str, Any], iteration: int) -> None:
        scores = flatten_results_dict(results)
        chosen = [score for name, score in scores.items() if self._name in name]
        if scores and not chosen:
            raise SpottingError(f"TEST.BEST_SCORE {self._name!r} is in none of {list(scores)}.")
        if chosen and (score := float(mean(chosen))) > self._best:
            self._best = score
            self._checkpointer.save_weights("model_best", score=score, iteration=iteration)


class SamplePictures(HookBase):
    """Puts a few augmented samples, with their labels, into TensorBoard."""

    def __init__(self, period: int) -> None:
        self._period = period

    def after_step(self) -> None:
        if self.trainer.iter % self._period == 0:
            for index, picture in enumerate(islice(draw_samples(self.trainer.batch), _PICTURES)):
                rgb = picture[..., ::-1].transpose(2, 0, 1)
                self.trainer.storage.put_image(f"samples/{index}", rgb.copy())
