import json
import subprocess
import sys

import pytest
import torch
from detectron2.engine import default_argument_parser

from helpers import MODELS, ROOT, TINY, as_options
from spotting import Spotter
from spotting.engine.command import train_or_evaluate
from spotting.errors import WeightsError

SHORT_RUN = {
    **TINY,
    "DATASETS.TRAIN": ["icdar2015_train"],
    "DATASETS.TEST": ["icdar2015_val"],
    "SYNTHESIS.FONTS": "",
    "SYNTHESIS.SHARE": 0.5,
    "SOLVER.IMS_PER_BATCH": 4,
    "SOLVER.MAX_ITER": 2,
    "INPUT.STRIP_GROUP": 4,
    "SEED": 0,
}


def arguments(config, output, *flags, **settings):
    options = as_options({**SHORT_RUN, "OUTPUT_DIR": output, **settings})
    return ["--config-file", str(ROOT / "configs" / config), *flags, *map(str, options)]


def train_net(*args, **settings):
    return train_or_evaluate(default_argument_parser().parse_args(arguments(*args, **settings)))


@pytest.mark.parametrize("name", MODELS)
def test_train_resume_evaluate_and_use(name, datasets, tmp_path):
    config, output = f"{name}/small.yaml", tmp_path / "run"
    train_net(config, output)
    train_net(config, output, "--resume", **{"SOLVER.MAX_ITER": 3})
    saved = torch.load(output / "model_final.pth")
    assert saved["iteration"] == 2
    assert saved["model"]["backbone.fpn_output3.norm.num_batches_tracked"] == 3

    scores = train_net(
        config, output, "--eval-only", **{"MODEL.WEIGHTS": output / "model_final.pth"}
    )
    assert set(scores) == {"detection", "end_to_end"}
    photo = datasets / "icdar2015" / "ch4_training_images" / "img_0.jpg"
    assert Spotter(output / "model_final.pth").read(photo).width == 128


def test_strip_pre_training_starts_a_spotter(datasets, tmp_path):
    train_net("strips.yaml", tmp_path / "strips")
    metrics = json.loads((tmp_path / "strips" / "metrics.json").read_text().splitlines()[-1])
    assert "word_accuracy/CtcReader" in metrics
    strips = str(tmp_path / "strips" / "model_final.pth")
    start = {"MODEL.START_FROM": [[strips, "strip_encoder"]], "MODEL.FROZEN": ["strip_encoder"]}
    train_net("GloTSFormer/small.yaml", tmp_path / "spotter", **start)
    before, after = (
        torch.load(tmp_path / run / "model_final.pth")["model"] for run in ("strips", "spotter")
    )
    encoder = [key for key in before if key.startswith("strip_encoder")]
    assert encoder and all(torch.equal(before[key], after[key]) for key in encoder)

    with pytest.raises(WeightsError, match="has no backbone"):
        train_net(
            "GloTSFormer/small.yaml",
            tmp_path / "other",
            **{"MODEL.START_FROM": [[strips, "backbone"]]},
        )


def test_the_script_refuses_to_evaluate_without_weights(datasets, tmp_path):
    command = [
        sys.executable,
        ROOT / "train_net.py",
        *arguments("GloTSFormer/small.yaml", tmp_path, "--eval-only"),
    ]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode
    assert "no weights were loaded" in finished.stderr
