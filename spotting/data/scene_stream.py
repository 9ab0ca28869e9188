"""Batches of augmented crops, as single pictures or as clips."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable

from spotting.data.mixture import Mixture, training_sets
from spotting.data.sources import build_backgrounds, build_typesetter
from spotting.data.stream import BatchStream
from spotting.data.views import plain_view, render_view
from spotting.errors import SpottingError
from spotting.formats.records import Record, read_photos
from spotting.geometry.scales import ScalePlan
from spotting.layers.settings import scale_plan
from spotting.synthesis import views
from spotting.synthesis.backgrounds import Backgrounds, text_free_patch, texture
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import Scene, synthetic_scene
from spotting.synthesis.texts import pick

_BACKGROUNDS = 400
_RECENT_SCENES = 100
_NEW_SHARE = 0.35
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
        datasets: Sequence[Sequence[Record]],
        plan: ScalePlan,
        size: int,
        batch_size: int,
        ratios: Sequence[float] = (),
        clip_length: int = 1,
        clip_span: int = 1,
        augment: bool = True,
        typesetter: Typesetter | None = None,
        backgrounds: Backgrounds | None = None,
        synthetic_share: float = 0,
        cache_bytes: int = 0,
    ) -> None:
        self._datasets = Mixture(datasets, ratios)
        if not self._datasets and not (typesetter and synthetic_share >= 1):
            raise SpottingError("Name a dataset in DATASETS.TRAIN, or set SYNTHESIS.SHARE to 1.0.")
        self._plan, self._size, self._augment = plan, size, augment
        self._clip_length = min(clip_length, batch_size)
        self._clip_span = max(clip_span, self._clip_length)
        self._clips = batch_size // self._clip_length
        self._typesetter, self._synthetic_share = typesetter, synthetic_share
        self._cache: dict[str, Scene] = {}
        self._cache_room = cache_bytes
        self._own_backgrounds = backgrounds
        self._backgrounds: list[np.ndarray] = []
        self._drawn: deque[Scene] = deque(maxlen=_RECENT_SCENES)

    @classmethod
    def from_config(cls, cfg: CfgNode, batch_size: int) -> dict[str, Any]:
        return {
            **training_sets(cfg),
            "plan": scale_plan(cfg),
            "size": cfg.INPUT.CROP_SIZE,
            "batch_size": batch_size,
            "clip_length": cfg.INPUT.CLIP_LENGTH,
            "clip_span": cfg.INPUT.CLIP_SPAN,
            "augment": cfg.INPUT.AUGMENT,
            "typesetter": build_typesetter(cfg) if cfg.SYNTHESIS.SHARE else None,
            "backgrounds": build_backgrounds(cfg, cfg.INPUT.CROP_SIZE),
            "synthetic_share": cfg.SYNTHESIS.SHARE,
            "cache_bytes": cfg.DATALOADER.CACHE_MB * 2**20,
        }

    def fill_cache(self, threads: int) -> None:
        """Before the loading processes start, so that they share one copy of each photo."""
        records = self._datasets.interleaved()
        with ThreadPoolExecutor(threads) as pool:
            while self._cache_room > 0 and (some := list(islice(records, 8 * threads))):
                photos = [[record] for record in some if "frames" not in record]
                for (record,), (scene,) in zip(photos, pool.map(self._read, photos), strict=True):
                    self._keep(record, scene)

    def draw_batch(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        batch = []
        for clip in range(self._clips):
            for sample in self._draw_clip(rng):
                sample["instances"].gt_track_ids += clip * _TRACKS_PER_CLIP
                batch.append(sample)
        return batch

    def _draw_clip(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        records = self._draw_records(rng) if self._datasets else []
        if self._typesetter and rng.random() < self._synthetic_share:
            scene, view = self._draw_synthetic(self._typesetter, records[:1], rng)
            scenes, names = [scene], ["a synthetic scene"]
        else:
            scenes, names = self._load(records), [record["file_name"] for record in records]
            if self._augment:
                view = views.draw_view(scenes[0], self._plan, self._size, rng)
            else:
                view = plain_view(scenes[0], self._size)
        samples = []
        for frame in range(self._clip_length):
            moved = views.move_camera(view, self._size, rng) if frame and self._augment else view
            shown = frame * len(scenes) // self._clip_length  # a short video repeats frames
            sample = render_view(scenes[shown], moved, self._size)
            image = views.recolour(sample["image"], rng) if self._augment else sample["image"]
            sample["image"] = torch.from_numpy(image).permute(2, 0, 1)
            samples.append({**sample, "file_name": names[shown], "frame": frame})
        return samples

    def _draw_synthetic(
        self, typesetter: Typesetter, records: list[Record], rng: np.random.Generator
    ) -> tuple[Scene, np.ndarray]:
        """A scene takes as long to draw as ten views of one, so each is seen from a few places."""
        if self._augment and len(self._drawn) == self._drawn.maxlen and rng.random() > _NEW_SHARE:
            scene = pick(self._drawn, rng)
            return scene, views.move_camera(plain_view(scene, self._size), self._size, rng)
        self._keep_background(records, rng)
        self._drawn.append(synthetic_scene(typesetter, self._backgrounds, self._size, rng))
        return self._drawn[-1], plain_view(self._drawn[-1], self._size)

    def _draw_records(self, rng: np.random.Generator) -> list[Record]:
        record = self._datasets.draw(rng)
        frames = record.get("frames", [record])
        span = min(self._clip_span, len(frames))
        offsets = rng.choice(span, min(self._clip_length, span), replace=False)
        return [frames[i] for i in np.sort(offsets) + rng.integers(len(frames) - span + 1)]

    def _load(self, records: list[Record]) -> list[Scene]:
        missing = [record for record in records if record["file_name"] not in self._cache]
        fresh = {}
        for record, scene in zip(missing, self._read(missing), strict=True):
            fresh[record["file_name"]] = scene
            self._keep(record, scene)
        return [fresh.get(r["file_name"]) or self._cache[r["file_name"]] for r in records]

    def _read(self, records: list[Record]) -> list[Scene]:
        photos = zip(records, read_photos(records), strict=True)
        return [views.as_scene(photo, record["labels"], self._plan) for record, photo in photos]

    def _keep(self, record: Record, scene: Scene) -> None:
        if self._cache_room > 0:
            self._cache[record["file_name"]] = scene
            self._cache_room -= scene.image.nbytes

    def _keep_background(self, records: list[Record], rng: np.random.Generator) -> None:
        if self._own_backgrounds:
            patches = [self._own_backgrounds.draw(rng)]
        else:
            scenes = self._load(records)
            patches = [text_free_patch(s.image, s.labels, self._size, rng) for s in scenes]
        self._backgrounds += patches or [texture(self._size, rng)]
        del self._backgrounds[:-_BACKGROUNDS]
