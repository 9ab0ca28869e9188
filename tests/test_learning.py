"""With the strip encoder off, the papers' own path must learn to find and read."""

import pytest

from helpers import SCENES, predict, sample_of, tiny_config
from spotting.engine.trainer import Trainer
from spotting.metrics.stills import Counts, count_matches
from spotting.results import Word


@pytest.mark.parametrize("name, steps", [("CommuSpotter", 200), ("GloTSFormer", 150)])
def test_a_tiny_model_learns_a_few_images(name, steps):
    settings = {
        "SOLVER.MAX_ITER": steps,
        "SOLVER.WARMUP_ITERS": 5,
        "SOLVER.BASE_LR": 0.01,
        "MODEL.RPN.POST_NMS_TOPK_TRAIN": 24,
        "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 16,
        "INPUT.SCALES.LARGEST_WORD": 0,
    }
    cfg = tiny_config(name, strips=False, settings=settings)
    model = Trainer.build_model(cfg)
    optimizer = Trainer.build_optimizer(cfg, model)
    schedule = Trainer.build_lr_scheduler(cfg, optimizer)
    batch = [sample_of(scene) for scene in SCENES]
    for number, sample in enumerate(batch):
        sample["instances"].gt_track_ids += 10 * number
    for _ in range(steps):
        optimizer.zero_grad()
        sum(model(batch).values()).backward()
        optimizer.step()
        schedule.step()

    for scene in SCENES:
        found = predict(model, scene.image)
        assert sorted(found.pred_texts) == sorted(label.text for label in scene.labels)
        words = list(map(Word, found.pred_texts, found.scores, found.pred_polygons.numpy()))
        assert count_matches(scene.labels, words) == Counts(*[len(scene.labels)] * 4)
