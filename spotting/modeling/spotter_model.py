"""The base of both spotters: a backbone, and the graphs that the torch-free pipeline calls."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.modeling import Backbone, build_backbone
from detectron2.structures import Boxes, Instances
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from spotting.errors import SpottingError
from spotting.geometry import ribbons, strips
from spotting.layers import mosaic
from spotting.layers.batches import Samples, SceneBatch
from spotting.layers.texts import Texts
from spotting.modeling import replay
from spotting.modeling.prediction_copy import forget_copy, run_graph
from spotting.modeling.refiner import Refiner, has_refiner
from spotting.modeling.text_model import Inputs, TextModel
from spotting.runtime.pipeline import spot
from spotting.runtime.spec import ModelSpec
from spotting.runtime.workers import map_in_order

_IMAGENET_MEAN = (123.675, 116.28, 103.53)
_IMAGENET_STD = (58.395, 57.12, 57.375)
_TRAINING_JITTER = 0.06
_PICTURES_AT_ONCE = 3  # while the GPU has one, the CPU prepares or outlines the others


class SpotterModel(TextModel):
    """A subclass defines `spotting_losses`, and the graphs that `runtime.spec.Engine` lists."""

    pixel_mean: Tensor
    pixel_scale: Tensor

    def __init__(
        self,
        *,
        backbone: Backbone,
        spec: ModelSpec,
        words_per_image: float,
        refiner: Refiner | None = None,
        refiner_trains_alone: bool = False,
        mosaic_side: int = 1,
        cuda_graphs: bool = False,
        **parts: Any,
    ) -> None:
        super().__init__(**parts)
        self.backbone = backbone
        self.refiner, self._refiner_trains_alone = refiner, refiner_trains_alone
        self.spec = spec
        self.words_per_image = words_per_image
        self._mosaic = max(mosaic_side, 1)
        self.cuda_graphs = cuda_graphs
        self.replay: Callable[..., Any] = replay.call  # for the parts whose shapes recur
        self.register_buffer("pixel_mean", torch.tensor(_IMAGENET_MEAN)[:, None, None], False)
        self.register_buffer("pixel_scale", 1 / torch.tensor(_IMAGENET_STD)[:, None, None], False)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        if cfg.INPUT.FORMAT != "BGR":
            raise ValueError(f"The spotters take INPUT.FORMAT BGR, not {cfg.INPUT.FORMAT}.")
        refiner = cfg.MODEL.REFINER
        refines = refiner.ENABLED and cfg.MODEL.STRIP_ENCODER.ENABLED
        if refiner.TRAINS_ALONE and not (refines and refiner.OUTLINES_PER_IMAGE):
            raise SpottingError("MODEL.REFINER.TRAINS_ALONE needs ENABLED and OUTLINES_PER_IMAGE.")
        return {
            **super().from_config(cfg),
            "refiner": Refiner(refiner.OUTLINES_PER_IMAGE) if refines else None,
            "refiner_trains_alone": refiner.TRAINS_ALONE,
            "backbone": build_backbone(cfg),
            "words_per_image": cfg.MODEL.READING.WORDS_PER_IMAGE,
            "mosaic_side": cfg.INPUT.MOSAIC,
            "cuda_graphs": cfg.MODEL.CUDA_GRAPHS,
        }

    def detect(self, image: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def segment(self, boxes: Tensor, **maps: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def refine(self, strips: Tensor, starts: Tensor) -> dict[str, Tensor]:
        assert self.refiner
        return self.replay(self.refiner.forward, rows=[strips, starts])

    def losses(self, batched_inputs: Samples | SceneBatch) -> dict[str, Tensor]:
        batch = SceneBatch.of(batched_inputs)
        losses = {} if self._refiner_trains_alone else self.spotting_losses(batch.to(self.device))
        return losses | (self.refiner.losses(batch) if self.refiner else {})

    def spotting_losses(self, batch: SceneBatch) -> dict[str, Tensor]:
        raise NotImplementedError

    @staticmethod
    def as_batch(image: Tensor) -> Tensor:
        """What `detect` is given, as `pyramid` takes it."""
        return torch.stack([image[:, :, channel] for channel in (2, 1, 0)], 2)[None].permute(
            0, 3, 1, 2
        )

    def pyramid(self, images: Tensor) -> dict[str, Tensor]:
        """From (N, 3, H, W) RGB bytes."""
        # Row by row, because a CPU is slow to broadcast over three channels.
        rows = images.permute(0, 2, 3, 1).flatten(2).to(torch.float32, copy=True)
        mean, scale = (
            v.flatten().repeat(images.shape[3]) for v in (self.pixel_mean, self.pixel_scale)
        )
        pixels = rows.sub_(mean).mul_(scale).reshape(*rows.shape[:2], -1, 3)
        return self.backbone(pixels.permute(0, 3, 1, 2))

    def training_pyramid(self, batch: SceneBatch) -> dict[str, Tensor]:
        images = batch.images.flip(3).permute(0, 3, 1, 2)
        # The largest mosaics that use up the batch, so that any batch size works.
        side = max(side for side in range(1, self._mosaic + 1) if len(batch) % side**2 == 0)
        pyramid = self.pyramid(mosaic.join(images, side))
        return {name: mosaic.split(features, side) for name, features in pyramid.items()}

    def training_outlines(self, polygons: np.ndarray) -> np.ndarray:
        """True outlines, made as imperfect as predicted ones."""
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        return ribbons.jitter(polygons, _TRAINING_JITTER, rng)

    def training_strips(
        self, batch: SceneBatch, outlines: np.ndarray, images: np.ndarray
    ) -> list[tuple[np.ndarray, Tensor | None]]:
        """The words in groups that are read together: their indices, and their strips if any."""
        if not self.strip_encoder:
            return [(np.arange(len(outlines)), None)]
        pictures = batch.images.permute(0, 3, 1, 2)
        cutters = {i: strips.StripCutter(_pixels(pictures[i])) for i in set(images)}
        widths = strips.strip_widths(outlines)
        groups: list[tuple[np.ndarray, Tensor | None]] = []
        for width in np.unique(widths):
            words = np.flatnonzero(widths == width)
            cut = strips.cut_strips([cutters[i] for i in images[words]], outlines[words], width)
            groups.append((words, torch.from_numpy(cut).to(self.device)))
        return groups

    def train(self, mode: bool = True) -> "SpotterModel":
        if mode:
            forget_copy(self)
        super().train(mode)
        self._use_refiner_if_trained()
        return self

    def fitted(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Weights with or without a refiner suit a model with or without one."""
        if not self.refiner:
            return {name: t for name, t in tensors.items() if not name.startswith("refiner.")}
        if has_refiner(tensors):
            return dict(tensors)
        return {**tensors, **Refiner().state_dict(prefix="refiner.")}

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        forget_copy(self)
        outcome = super().load_state_dict(*args, **kwargs)
        self._use_refiner_if_trained()
        return outcome

    def _use_refiner_if_trained(self) -> None:
        self.spec = replace(self.spec, refines=bool(self.refiner and self.refiner.is_trained))

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]:
        return run_graph(self, graph, inputs)

    def for_batches(self) -> tuple["SpotterModel", int]:
        return self, _PICTURES_AT_ONCE if self.device.type == "cuda" else 1

    def predict_all(self, batched_inputs: Inputs) -> list[dict[str, Any]]:
        workers = min(self.for_batches()[1], len(batched_inputs))
        if workers <= 1:
            return super().predict_all(batched_inputs)
        return list(map_in_order(self.predict, batched_inputs, workers))

    def predict(self, inputs: dict[str, Any]) -> dict[str, Any]:
        image = _pixels(inputs["image"])
        spots = spot(image, self)
        size: dict[str, Any] = {"height": image.shape[0], "width": image.shape[1], **inputs}
        height, width = size["height"], size["width"]
        polygons = spots.polygons * np.divide([width, height], image.shape[1::-1], dtype="float32")
        char_probs = [torch.from_numpy(reading.char_probs) for reading in spots.readings]

        words = Instances((height, width))
        words.pred_boxes = Boxes(torch.from_numpy(ribbons.bounds(polygons)))
        words.scores = torch.from_numpy(spots.scores)
        words.pred_classes = torch.zeros(len(polygons), dtype=torch.long)
        words.pred_polygons = torch.from_numpy(polygons)
        words.pred_texts = Texts(reading.text for reading in spots.readings)
        words.pred_char_probs = (
            pad_sequence(char_probs, batch_first=True)
            if char_probs
            else torch.zeros(0, 0, self.alphabet.num_classes)
        )
        if spots.embeddings is not None:
            words.pred_embeddings = torch.from_numpy(spots.embeddings)
        return {"instances": words.to(self.device)}


def _pixels(image: Tensor) -> np.ndarray:
    """Detectron2's (3, H, W) tensor as (H, W, 3) bytes."""
    pixels = image.detach().permute(1, 2, 0)
    if pixels.dtype == torch.float32 and pixels.is_cpu:  # as DefaultPredictor gives it
        floats = pixels.numpy()
        return cv2.addWeighted(floats, 1, floats, 0, 0, dtype=cv2.CV_8U)  # clips, in one pass
    if pixels.is_floating_point():
        pixels = pixels.nan_to_num().clamp_(0, 255).round_()
    return pixels.to(torch.uint8).contiguous().cpu().numpy()
