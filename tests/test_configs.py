"""Every config takes a step, from the checkpoints of the stages that it names."""

from functools import cache
from pathlib import Path

import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.evaluation.testing import flatten_results_dict as flatten
from detectron2.modeling import build_model

from helpers import ROOT, SCENES, TINY, as_options, sample_of, tiny_config
from spotting.config import load_config
from spotting.engine.trainer import Trainer

FOLDER = ROOT / "configs"
CONFIGS = sorted(
    path.relative_to(FOLDER).as_posix()
    for path in FOLDER.rglob("*.yaml")
    if not path.name.startswith("base")
)
ONE_STEP = {
    "MODEL.DEVICE": "cpu",
    "MODEL.TIMM.PRETRAINED": False,
    "MODEL.READING.WORDS_PER_IMAGE": 1.0,
    "MODEL.RPN.POST_NMS_TOPK_TRAIN": 8,
    "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 8,
    "DATASETS.TRAIN": ["icdar2015_train"],
    "DATASETS.RATIOS": [],
    "DATASETS.TEST": [],
    "DATALOADER.NUM_WORKERS": 0,
    "INPUT.CROP_SIZE": 96,
    "INPUT.STRIP_GROUP": 2,
    "SYNTHESIS.FONTS": "",
    "SYNTHESIS.WORDS": "synthesis/words",
    "SOLVER.IMS_PER_BATCH": 2,
    "SOLVER.MAX_ITER": 1,
    "SOLVER.WARMUP_ITERS": 0,
    "VIS_PERIOD": 0,
}
NARROW = {
    **{key: value for key, value in TINY.items() if key.endswith("CHANNELS") or "DECODER" in key},
    "MODEL.TIMM.NAME": "test_resnet",
    "MODEL.ROI_BOX_HEAD.FC_DIM": 16,
}

ER, CM, SEMANTICS = (
    f"MODEL/COMMUSPOTTER/{key}"
    for key in ("EXTENSIVE_REPRESENTATION", "CONVERSATION", "SEMANTIC_EXPERTISE")
)
ASSOCIATION = "MODEL/GLOTSFORMER/ASSOCIATION"
TABLE_ROWS = {
    "baseline": {ER: False, CM: False, SEMANTICS: False},
    "er": {CM: False, SEMANTICS: False},
    "cmp": {ER: False, SEMANTICS: False},
    "er-cmp": {SEMANTICS: False},
    **{f"window-{size}": {"MODEL/TRACKER/WINDOW": size} for size in (2, 4, 16)},
    **{f"distance-{d}": {"MODEL/TRACKER/DISTANCE": d} for d in ("none", "iou", "l1", "l2")},
    "position-only": {"MODEL/TRACKER/APPEARANCE": False},
    "self-attention": {f"{ASSOCIATION}/SELF_ATTENTION": True},
    "no-semantics": {f"{ASSOCIATION}/SEMANTIC_EMBEDDINGS": False},
}


@cache
def config(name):
    return load_config(FOLDER / name)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    return tmp_path_factory.mktemp("stages")


def take_a_step(name):
    cfg = config(name).clone()
    if Path(cfg.OUTPUT_DIR, "model_final.pth").exists():
        return
    stages = {f"{config(other).OUTPUT_DIR}/model_final.pth": other for other in CONFIGS}
    for weights in [cfg.MODEL.WEIGHTS, *(path for path, _ in cfg.MODEL.START_FROM)]:
        if weights.endswith(".pth"):
            take_a_step(stages[weights])
    paper_size = not cfg.MODEL.STRIP_ENCODER.ENABLED
    cfg.merge_from_list(as_options(ONE_STEP | (NARROW if paper_size else {})))
    # The one font that every machine has is Latin.
    cfg.MODEL.ALPHABET += "" if "a" in cfg.MODEL.ALPHABET else "bread"
    trainer = Trainer(cfg)
    trainer.resume_or_load(resume=False)
    before = torch.nn.utils.parameters_to_vector(p.contiguous() for p in trainer.model.parameters())
    trainer.train()
    after = torch.nn.utils.parameters_to_vector(p.contiguous() for p in trainer.model.parameters())
    assert after.isfinite().all() and not torch.equal(before, after)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_takes_a_step(name, datasets, workplace, monkeypatch):
    monkeypatch.chdir(workplace)
    sets = config(name).DATASETS
    assert {*sets.TRAIN, *sets.TEST} <= set(DatasetCatalog)
    assert len(sets.RATIOS) in (0, len(sets.TRAIN))
    take_a_step(name)


def test_no_two_configs_share_an_output_folder():
    assert len({config(name).OUTPUT_DIR for name in CONFIGS}) == len(CONFIGS)


@pytest.mark.parametrize("name", [name for name in CONFIGS if "/ablations/" in name])
def test_an_ablation_differs_from_the_full_model_by_its_row_alone(name):
    row, stage, _ = Path(name).stem.partition("-pretrain")
    full = flatten(config(f"{name.partition('/')[0]}/paper{stage}.yaml"))
    changes = {key: value for key, value in flatten(config(name)).items() if value != full[key]}
    for key in ("OUTPUT_DIR", "MODEL/WEIGHTS", "MODEL/START_FROM"):
        changes.pop(key, None)
    assert changes == TABLE_ROWS[row]


@pytest.mark.parametrize("semantic", [True, False])
def test_only_semantic_embeddings_pass_through_the_reader(semantic):
    settings = {"MODEL.GLOTSFORMER.ASSOCIATION.SEMANTIC_EMBEDDINGS": semantic}
    model = build_model(tiny_config("GloTSFormer", False, settings))
    model([sample_of(SCENES[0], frame) for frame in (0, 1)])["loss_association"].backward()
    assert model.backbone.fpn_output3.weight.grad.any()
    assert (model.readers.CtcReader.lstm.weight_ih_l0.grad is not None) == semantic


@pytest.mark.parametrize("attends", [True, False])
def test_only_with_self_attention_does_a_query_depend_on_the_others(attends):
    settings = {"MODEL.GLOTSFORMER.ASSOCIATION.SELF_ATTENTION": attends}
    association = build_model(tiny_config("GloTSFormer", False, settings)).association
    queries, pool = torch.randn(2, 3, association.project[0].in_features)
    together, alone = association(queries, pool)[:1], association(queries[:1], pool)
    assert torch.allclose(together, alone, atol=1e-4) != attends
