import numpy as np
import torch
from detectron2.structures import Instances

from spotting.formats.video import DEFAULT_RATE
from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.video import make_tracker
from spotting.text.decoding import Reading
from spotting.tracking.motion import Glimpse, compare
from spotting.tracking.spots import Spots


class InstanceTracker:
    """Follows the words of one video: `InstanceTracker(predictor.model)`."""

    def __init__(self, model: SpotterModel, frames_per_second: float = DEFAULT_RATE) -> None:
        self._tracker, self._rate = make_tracker(model), frames_per_second
        self._index = 0
        self._before: Glimpse | None = None

    def update(self, instances: Instances, image: np.ndarray | None = None) -> Instances:
        """Takes the next frame's predictions, adds `track_ids` to them, and returns them.

        Given the frame's BGR `image` as well, it follows the camera and notices cuts.
        """
        time, step = self._index / self._rate, None
        if image is not None:
            step = compare(self._before, Glimpse.of(self._index, time, image))
            self._before = step.frame
        ids = self._tracker.update(self._index, time, _spots(instances.to("cpu")), step)
        self._tracker.ended.clear()
        self._index += 1
        instances.track_ids = torch.from_numpy(ids).to(instances.pred_polygons.device)
        return instances


def _spots(words: Instances) -> Spots:
    readings = [
        Reading(text, float(probs[: len(text)].max(1).prod()), probs[: len(text)])
        for text, probs in zip(words.pred_texts, words.pred_char_probs.numpy(), strict=True)
    ]
    embeddings = words.pred_embeddings.numpy() if words.has("pred_embeddings") else None
    scores = words.scores.numpy()
    return Spots(words.pred_polygons.numpy(), scores, np.zeros_like(scores), readings, embeddings)
