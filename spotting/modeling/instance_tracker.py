import torch
from detectron2.structures import Instances

from spotting.modeling.spotter_model import SpotterModel
from spotting.runtime.pipeline import make_tracker


class InstanceTracker:
    """Follows the words of one video: `InstanceTracker(predictor.model)`."""

    def __init__(self, model: SpotterModel) -> None:
        self._tracker = make_tracker(model)

    def update(self, instances: Instances) -> Instances:
        """Takes the next frame's predictions, adds `track_ids` to them, and returns them."""
        embeddings = None
        if instances.has("pred_embeddings"):
            embeddings = instances.pred_embeddings.cpu().numpy()
        ids = self._tracker.update(instances.pred_polygons.cpu().numpy(), embeddings)
        instances.track_ids = torch.from_numpy(ids).to(instances.pred_polygons.device)
        return instances
