"""Batches of augmented crops, as single pictures or as clips."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.data import DatasetCatalog

from spotting.data import views
from spotting.data.datasets import Record, read_photo
from spotting.data.sources import build_typesetter, text_free_patch
from spotting.data.stream import BatchStream
from spotting.geometry.scales import ScalePlan, zoomed
from spotting.layers.settings import scale_plan
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import Scene, synthetic_scene
from spotting.synthesis.texts import pick

_BACKGROUNDS = 400
_TRACKS_PER_CLIP = 2**32


class SceneStream(BatchStream):
    """Each sample has "image", "instances", "file_name", "frame" and perhaps "pixel_mask".

    A record with "frames", a list of records whose labels have track ids, is a video. A clip from
    any other record is one photo under a moving camera.
    """

    @configurable
    def __init__(
        self,
        *,
        datasets: list[list[Record]],
        plan: ScalePlan,
        size: int,
        batch_size: int,
        clip_length: int = 1,
        clip_span: int = 1,
        augment: bool = True,
        typesetter: Typesetter | None = None,
        synthetic_share: float = 0,
        cache_bytes: int = 0,
    ) -> None:
        self._datasets, self._plan, self._size, self._augment = datasets, plan, size, augment
        self._clip_length = min(clip_length, batch_size)
        self._clip_span = max(clip_span, self._clip_length)
        self._clips = batch_size // self._clip_length
        self._typesetter, self._synthetic_share = typesetter, synthetic_share
        self._cache: dict[str, Scene] = {}
        self._cache_room = cache_bytes
        self._backgrounds: list[np.ndarray] = []

    @classmethod
    def from_config(cls, cfg: CfgNode, batch_size: int) -> dict[str, Any]:
        return {
            "datasets": [DatasetCatalog.get(name) for name in cfg.DATASETS.TRAIN],
            "plan": scale_plan(cfg),
            "size": cfg.INPUT.CROP_SIZE,
            "batch_size": batch_size,
            "clip_length": cfg.INPUT.CLIP_LENGTH,
            "clip_span": cfg.INPUT.CLIP_SPAN,
            "augment": cfg.INPUT.AUGMENT,
            "typesetter": build_typesetter(cfg) if cfg.SYNTHESIS.SHARE else None,
            "synthetic_share": cfg.SYNTHESIS.SHARE,
            "cache_bytes": cfg.DATALOADER.CACHE_MB * 2**20,
        }

    def draw_batch(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        batch = []
        for clip in range(self._clips):
            for sample in self._draw_clip(rng):
                sample["instances"].gt_track_ids += clip * _TRACKS_PER_CLIP
                batch.append(sample)
        return batch

    def _draw_clip(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        records = self._draw_records(rng)
        scenes = [self._load(record) for record in records]
        names = [record["file_name"] for record in records]
        if self._typesetter and rng.random() < self._synthetic_share:
            self._keep_background(scenes[0], rng)
            scenes = [synthetic_scene(self._typesetter, self._backgrounds, self._size, rng)]
            names = ["a synthetic scene"]
            view = views.plain_view(scenes[0], self._size)
        elif self._augment:
            view = views.draw_view(scenes[0], self._plan, self._size, rng)
        else:
            view = views.plain_view(scenes[0], self._size)
        samples = []
        for frame in range(self._clip_length):
            moved = views.move_camera(view, self._size, rng) if frame and self._augment else view
            sample = views.render_view(scenes[frame % len(scenes)], moved, self._size)
            image = views.recolour(sample["image"], rng) if self._augment else sample["image"]
            sample["image"] = torch.from_numpy(image).permute(2, 0, 1)
            samples.append({**sample, "file_name": names[frame % len(names)], "frame": frame})
        return samples

    def _draw_records(self, rng: np.random.Generator) -> list[Record]:
        record = pick(pick(self._datasets, rng), rng)
        frames = record.get("frames", [record])
        span = min(self._clip_span, len(frames))
        offsets = rng.choice(span, min(self._clip_length, span), replace=False)
        return [frames[i] for i in np.sort(offsets) + rng.integers(len(frames) - span + 1)]

    def _load(self, record: Record) -> Scene:
        if scene := self._cache.get(record["file_name"]):
            return scene
        photo = read_photo(record)
        image = zoomed(photo, min(1.0, self._plan.long_side / max(photo.shape[:2])))
        zoom = np.divide(image.shape[1::-1], photo.shape[1::-1])
        labels = [
            replace(
                label,
                polygon=label.polygon * zoom,
                char_boxes=None if label.char_boxes is None else label.char_boxes * zoom,
            )
            for label in record["labels"]
        ]
        scene = Scene(image, labels)
        if image.nbytes <= self._cache_room:
            self._cache[record["file_name"]] = scene
            self._cache_room -= image.nbytes
        return scene

    def _keep_background(self, scene: Scene, rng: np.random.Generator) -> None:
        self._backgrounds.append(text_free_patch(scene.image, scene.labels, self._size, rng))
        del self._backgrounds[:-_BACKGROUNDS]
