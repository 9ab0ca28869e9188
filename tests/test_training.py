import json
import math
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from detectron2.engine import default_argument_parser
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import MODELS, ROOT, SCENES, TINY, as_options, predict
from spotting import Spotter, model_zoo
from spotting.engine.checkpoints import Checkpointer
from spotting.engine.command import main, train_or_evaluate
from spotting.engine.hooks import BestKeeper
from spotting.errors import SpottingError, WeightsError
from spotting.modeling.spotter_model import SpotterModel

SHORT_RUN = {
    **TINY,
    "DATASETS.TRAIN": ["icdar2015_train"],
    "DATASETS.TEST": ["icdar2015_val"],
    "SYNTHESIS.FONTS": "",
    "SYNTHESIS.SHARE": 0.5,
    "SOLVER.IMS_PER_BATCH": 4,
    "SOLVER.MAX_ITER": 2,
    "INPUT.STRIP_GROUP": 4,
    "MODEL.RPN.POST_NMS_TOPK_TEST": 4,
    "SEED": 0,
}
SPOTTER = "GloTSFormer/small.yaml"
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

# Runs train_net.py, and dies halfway through writing its second checkpoint.
KILLED_WHILE_SAVING = """
import os, signal, torch
from spotting.engine.command import main

def save(contents, file, save=torch.save):
    save(contents, file)
    if contents["iteration"] == 1:
        file.truncate(file.tell() // 2)
        os.kill(os.getpid(), signal.SIGKILL)

torch.save = save
main()
"""


def arguments(config, output, *flags, **settings):
    options = as_options({**SHORT_RUN, "OUTPUT_DIR": output, **settings})
    return ["--config-file", str(ROOT / "configs" / config), *flags, *map(str, options)]


def train_net(*args, **settings):
    return train_or_evaluate(default_argument_parser().parse_args(arguments(*args, **settings)))


def last_metrics(output):
    return json.loads((output / "metrics.json").read_text().splitlines()[-1])


@pytest.mark.parametrize("name", MODELS)
def test_train_resume_evaluate_and_use(name, datasets, tmp_path):
    config, output = f"{name}/small.yaml", tmp_path / "run"
    train_net(config, output, **{"SOLVER.AMP.ENABLED": True})
    train_net(config, output, "--resume", **{"SOLVER.MAX_ITER": 3})
    saved = torch.load(output / "model_final.pth")
    assert saved["iteration"] == 2
    assert saved["model"]["backbone.fpn_output3.norm.num_batches_tracked"] == 3
    assert (output / "model_best.pth").exists()

    events = EventAccumulator(str(output)).Reload().Tags()
    assert {"total_loss", "lr", "end_to_end/F"} <= set(events["scalars"])
    assert "samples/0" in events["images"]

    scores = train_net(config, output, "--eval-only", "--resume")
    assert {"detection", "end_to_end"} <= set(scores)
    photo = datasets / "icdar2015" / "ch4_training_images" / "img_0.jpg"
    alone = (output / "model_final.pth").rename(tmp_path / "alone.pth")
    assert Spotter(alone).read(photo).width == 128


def test_a_run_that_began_without_a_refiner_resumes(datasets, tmp_path):
    train_net(SPOTTER, tmp_path, **{"MODEL.REFINER.ENABLED": False})
    train_net(SPOTTER, tmp_path, "--resume", **{"SOLVER.MAX_ITER": 3})
    assert torch.load(tmp_path / "model_final.pth")["iteration"] == 2


def test_strip_pre_training_starts_a_spotter(datasets, tmp_path):
    train_net("strips.yaml", tmp_path / "strips")
    assert "word_accuracy/CtcReader" in last_metrics(tmp_path / "strips")
    strips = str(tmp_path / "strips" / "model_final.pth")
    start = {"MODEL.START_FROM": [[strips, "strip_encoder"]], "MODEL.FROZEN": ["strip_encoder"]}
    train_net(SPOTTER, tmp_path / "spotter", **start)
    before, after = (
        torch.load(tmp_path / run / "model_final.pth")["model"] for run in ("strips", "spotter")
    )
    encoder = [key for key in before if key.startswith("strip_encoder")]
    assert encoder and all(torch.equal(before[key], after[key]) for key in encoder)

    with pytest.raises(WeightsError, match="has no backbone"):
        train_net(SPOTTER, tmp_path / "other", **{"MODEL.START_FROM": [[strips, "backbone"]]})
    with pytest.raises(WeightsError, match="Can't resume"):
        train_net(SPOTTER, tmp_path / "strips", "--resume")


def test_a_run_killed_during_a_save_resumes(datasets, tmp_path):
    settings = {"SOLVER.MAX_ITER": 3, "SOLVER.CHECKPOINT_PERIOD": 1, "SOLVER.WARMUP_ITERS": 0}
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    command = [sys.executable, "-c", KILLED_WHILE_SAVING]
    run = subprocess.run([*command, *arguments("strips.yaml", killed, **settings)])
    assert run.returncode == -signal.SIGKILL
    assert [path.name for path in killed.glob("model_*")] == ["model_0000000.pth"]

    train_net("strips.yaml", killed, "--resume", **settings)
    train_net("strips.yaml", whole, **settings)
    resumed, unbroken = (
        torch.load(run / "model_0000001.pth")["trainer"]["_trainer"]["optimizer"]
        for run in (killed, whole)
    )
    assert resumed["param_groups"] == unbroken["param_groups"]
    assert {state.get("step", 2) for state in resumed["state"].values()} == {2}

    # As after a kill during the last evaluation.
    (killed / "model_best.pth").unlink()
    train_net("strips.yaml", killed, "--resume", **settings)
    assert (killed / "model_best.pth").exists()


def test_the_best_checkpoint_outlasts_worse_ones_and_a_resume(tmp_path):
    cfg = SimpleNamespace(OUTPUT_DIR=str(tmp_path), dump=str)
    checkpointer = Checkpointer(torch.nn.Linear(1, 1), cfg)
    for iteration, pair in enumerate([(math.nan, 0), (10, 30), (40, 20), (50, 0)]):
        keeper = BestKeeper(checkpointer, "end_to_end/F")
        keeper.resume()
        results = {name: {"end_to_end": {"F": f}} for name, f in zip("ab", pair, strict=True)}
        keeper.offer(results, iteration)
    best = torch.load(tmp_path / "model_best.pth")
    assert (best["iteration"], best["score"]) == (2, 30)
    with pytest.raises(SpottingError, match="detection/F"):
        keeper.offer({"detection": {"F": 1}}, 4)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("fault", ["features", "gradients"])
def test_a_non_finite_step_names_its_files(name, fault, datasets, tmp_path, monkeypatch):
    pyramid = SpotterModel.pyramid

    def broken(model, images):
        maps = pyramid(model, images)
        if model.training and fault == "features":
            return {level: features * math.nan for level, features in maps.items()}
        if model.training:
            maps["p3"].register_hook(lambda gradient: gradient * math.inf)
        return maps

    monkeypatch.setattr(SpotterModel, "pyramid", broken)
    settings = {"SYNTHESIS.SHARE": 0.0, "SOLVER.CHECKPOINT_PERIOD": 1}
    with pytest.raises(SystemExit, match=r"not finite at step 0, on .*img_\d\.jpg"):
        main(arguments(f"{name}/small.yaml", tmp_path, **settings))
    assert not list(tmp_path.glob("*.pth"))
    assert "Traceback" not in (tmp_path / "log.txt").read_text()


@pytest.mark.parametrize(
    "flags, settings, message",
    [
        (["--eval-only"], {}, "no weights were loaded"),
        (["--config-file", "missing.yaml"], {}, "'missing.yaml' is no file"),
        (["--machine-rank", "1"], {}, "--machine-rank from 0"),
        (["--num-machines", "2", "--dist-url", "auto"], {}, "need --dist-url"),
        (["--num-gpus", "999"], {"MODEL.DEVICE": "cuda"}, "GPUs, not 999"),
        ([], {"SOLVER.MAX_ITERS": 1}, "MAX_ITERS"),
        ([], {"MODEL.WEIGHTS": "glotsformer"}, "commuspotter-s, glotsformer-s"),
        ([], {"MODEL.WEIGHTS": "commuspotter-s"}, "commuspotter-s has no"),
        ([], {"MODEL.WEIGHTS": ROOT / "LICENSE"}, "no checkpoint"),
        ([], {"MODEL.START_FROM": [["glotsformer-s", "backbones"]]}, "no 'backbones'"),
        ([], {"MODEL.FROZEN": ["backbones"]}, "MODEL.FROZEN.*backbones"),
        ([], {"MODEL.ALPHABET": "abca"}, "each once"),
        ([], {"DATASETS.TRAIN": ["icdar15_train"]}, "icdar15_train"),
        ([], {"DATASETS.TEST": ["icdar15_test"]}, "icdar15_test"),
        ([], {"DATASETS.TEST": ["totaltext_test"]}, "total_text"),
    ],
)
def test_a_mistake_is_one_message_before_any_training(flags, settings, message, datasets, tmp_path):
    with pytest.raises(SystemExit, match=message):
        main(arguments(SPOTTER, tmp_path, *flags, **settings))
    assert not list(tmp_path.glob("*.pth"))


def test_a_loading_process_names_a_photo_that_it_cannot_read(datasets, tmp_path):
    for photo in datasets.rglob("*.jpg"):
        photo.write_text("not a photo")
    with pytest.raises(SystemExit, match=r"img_\d\.jpg") as stop:
        main(arguments(SPOTTER, tmp_path, **{"DATALOADER.NUM_WORKERS": 1}))
    assert "Traceback" not in str(stop.value) + (tmp_path / "log.txt").read_text()


@needs_gpu
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("strips", [True, False])
@pytest.mark.parametrize("mixed_precision", [True, False])
def test_training_on_a_gpu(name, strips, mixed_precision, datasets, tmp_path):
    settings = {
        "MODEL.DEVICE": "cuda",
        "MODEL.STRIP_ENCODER.ENABLED": strips,
        "SOLVER.AMP.ENABLED": mixed_precision,
        "DATALOADER.REPLAY_BATCHES": 2 * mixed_precision,
        "VIS_PERIOD": 0,
    }
    train_net(f"{name}/small.yaml", tmp_path, **settings)
    train_net(f"{name}/small.yaml", tmp_path, "--resume", **settings, **{"SOLVER.MAX_ITER": 3})
    saved = torch.load(tmp_path / "model_final.pth")
    assert saved["iteration"] == 2
    assert all(tensor.is_cuda and tensor.isfinite().all() for tensor in saved["model"].values())


@needs_gpu
@pytest.mark.parametrize("name", model_zoo.list_models())
def test_a_gpu_predicts_what_a_cpu_does(name):
    model = model_zoo.load_model(name)
    on_gpu = predict(model.cuda(), SCENES[0].image)
    on_cpu = predict(model.cpu(), SCENES[0].image)
    assert on_gpu.scores.is_cuda
    assert sorted(on_gpu.pred_texts) == sorted(on_cpu.pred_texts) == ["Cafe", "EXIT"]
    for text, polygon in zip(on_gpu.pred_texts, on_gpu.pred_polygons.cpu(), strict=True):
        twin = on_cpu.pred_polygons[on_cpu.pred_texts.tolist().index(text)]
        torch.testing.assert_close(polygon, twin, atol=1, rtol=0)
