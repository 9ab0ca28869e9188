"""Two processes on this machine, from the shipped weights so that the scores say something."""

import subprocess
import sys
from functools import partial

import pytest
import torch
from detectron2.engine import default_argument_parser
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm

from helpers import ROOT, SIZE, as_options
from spotting.engine.command import main, train_or_evaluate
from spotting.engine.launch import Cluster, free_port, launch
from spotting.errors import InputError
from spotting.formats.files import decode_text
from test_training import last_metrics

FINE_TUNING = {
    "MODEL.DEVICE": "cpu",
    "MODEL.WEIGHTS": "glotsformer-s",
    "DATASETS.TRAIN": ["icdar2015_train"],
    "DATASETS.TEST": ["icdar2015_test"],
    "INPUT.CROP_SIZE": SIZE,
    "INPUT.SCALES.LONG_SIDE": SIZE,
    "SYNTHESIS.FONTS": "",
    "SOLVER.IMS_PER_BATCH": 6,
    "SOLVER.MAX_ITER": 2,
    "SEED": 0,
}


def arguments(output, *flags, **settings):
    options = as_options({**FINE_TUNING, "OUTPUT_DIR": output, **settings})
    config = ROOT / "configs" / "GloTSFormer" / "small.yaml"
    return [str(part) for part in ("--config-file", config, *flags, *options)]


@pytest.fixture(autouse=True)
def five_test_photos(datasets, monkeypatch):
    """An odd number, and each with another count of wrong labels: none may be lost or repeated."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    root = datasets / "icdar2015"
    photos, labels = root / "ch4_test_images", root / "Challenge4_Test_Task4_GT"
    photos.mkdir()
    labels.mkdir()
    for number in range(5):
        photo, label = next(root.rglob(f"img_{number}.jpg")), next(root.rglob(f"*_{number}.txt"))
        (photos / photo.name).write_bytes(photo.read_bytes())
        unfindable = b"\r\n0,0,6,0,6,6,0,6,absent" * number
        (labels / label.name).write_bytes(label.read_bytes() + unfindable)


def assert_one_process_agrees(output):
    alone = default_argument_parser().parse_args(arguments(output, "--eval-only", "--resume"))
    scores = flatten_results_dict(train_or_evaluate(alone))
    assert 20 < scores["end_to_end/F"] < 90
    assert scores.items() <= last_metrics(output).items()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_two_processes_train_and_score_as_one_does(device, tmp_path):
    if device == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    settings = {"MODEL.DEVICE": device, "DATALOADER.NUM_WORKERS": 1}
    main(arguments(tmp_path, "--num-gpus", 2, "--dist-url", "auto", **settings))
    assert "World size: 2" in (tmp_path / "log.txt.rank1").read_text()
    assert_one_process_agrees(tmp_path)


def test_two_machines_resume_with_no_shared_disk(tmp_path):
    main(arguments(tmp_path / "0", **{"DATASETS.TEST": []}))
    flags = ["--resume", "--num-machines", 2, "--dist-url", f"tcp://127.0.0.1:{free_port()}"]
    machines = []
    for rank in "01":
        options = arguments(
            tmp_path / rank, *flags, "--machine-rank", rank, **{"SOLVER.MAX_ITER": 3}
        )
        machines.append(subprocess.Popen([sys.executable, ROOT / "train_net.py", *options]))
    try:
        assert [machine.wait(600) for machine in machines] == [0, 0]
    finally:
        for machine in machines:
            machine.terminate()
    assert "from iteration 2" in (tmp_path / "1" / "log.txt.rank1").read_text()
    assert not list((tmp_path / "1").glob("*.pth"))
    assert_one_process_agrees(tmp_path / "0")


def test_a_mistake_in_a_process_reaches_the_launcher(capfd):
    job = partial(decode_text, b"\xff", "labels.txt")
    with pytest.raises(InputError, match=r"^labels\.txt is not UTF-8"):
        launch(job, Cluster(processes=2, machines=1, machine_rank=0, url="auto", cuda=False))
    assert "Traceback" not in "".join(capfd.readouterr())


def test_a_batch_must_divide_among_the_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(comm, "get_world_size", lambda: 4)
    with pytest.raises(SystemExit, match="equally among 4 processes"):
        main(arguments(tmp_path))
