"""The pip route: a wheel, in a new virtual environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = "pyproject.toml README.md LICENSE spotting projects configs".split()
USERS_PYTHON = "python" + (ROOT / ".python-version").read_text().strip()
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, folder, exit_code=0):
    ended = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert ended.returncode == exit_code, ended.stdout + ended.stderr
    return ended.stdout + ended.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            litter = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=litter)
        else:
            shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, source, folder=folder)  # by way of sdist
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Runs one of the new environment's programs."""
    home = tmp_path_factory.mktemp("home")
    programs = home / "venv" / "bin"
    python = shutil.which(USERS_PYTHON) or sys.executable
    run(python, "-m", "venv", "--without-pip", home / "venv", folder=ROOT)  # where pyenv offers it
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "install", "--no-compile", wheel, folder=home)

    def program(name, *arguments, exit_code=0):
        return run(programs / name, *arguments, folder=home, exit_code=exit_code)

    program.home = home
    yield program
    shutil.rmtree(home)  # it is large, and pytest keeps its folders


def test_the_wheel_holds_the_models_configs_and_pages(wheel):
    zoo = ROOT / "spotting" / "model_zoo"
    needed = [
        *(
            zoo / "configs" / path.relative_to(ROOT / "configs")
            for path in ROOT.glob("configs/**/*.yaml")
        ),
        *(
            zoo / "weights" / f"{name}.pth"
            for name in json.loads((zoo / "models.json").read_text())
        ),
        *zoo.glob("exports/*/*"),
        *(
            path
            for path in ROOT.glob("spotting/**/*.*")
            if path.suffix in (".py", ".html", ".css", ".js", ".npz")
        ),
    ]
    names = set(ZipFile(wheel).namelist())
    assert {path.relative_to(ROOT).as_posix() for path in needed} <= names
    assert {"commuspotter/model.py", "glotsformer/model.py"} <= names


def test_a_git_url_gives_the_same_wheel(source, wheel, tmp_path):
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in ("init", "add .", "commit --no-gpg-sign -m all"):
        run(*git, *command.split(), folder=source)
    run(
        sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{source.as_uri()}", folder=tmp_path
    )
    from_git, built = (
        {
            file.filename: file.CRC
            for file in ZipFile(path).filelist
            if "-info/" not in file.filename
        }
        for path in (tmp_path / wheel.name, wheel)
    )
    assert from_git == built


def test_demo_read_track_and_eval_run_without_pytorch(installed):
    assert "No module named 'torch'" in installed("python", "-c", "import torch", exit_code=1)
    assert "Corner Bakery" in installed("spotting", "demo")

    installed("spotting", "read", "demo/spotting-demo.jpg", "-o", "photo.jsonl", "-o", "photo.html")
    (truth := installed.home / "truth").mkdir()
    (truth / "gt_spotting-demo.txt").write_text("142,274,262,288,258,326,138,312,OPEN\n")
    installed("spotting", "eval", "end-to-end", "truth", "photo.jsonl", "-o", "photo.json")
    assert json.loads((installed.home / "photo.json").read_text())["recall"] == 100

    installed("spotting", "track", "demo/spotting-demo.mp4", "-o", "clip.json", "-o", "clip.xml")
    installed("spotting", "eval", "video-tracking", "clip.xml", "clip.json", "-o", "video.json")
    scores = json.loads((installed.home / "video.json").read_text())
    assert scores["MOTA"] == 100 and scores["boxes"] > 100


@pytest.mark.parametrize("line", ["export glotsformer-s -o out", "read a.jpg --model mine.pth"])
def test_a_command_that_needs_detectron2_says_how_to_get_it(installed, line):
    message = installed("spotting", *line.split(), exit_code=1)
    assert "Detectron2" in message and "conda" in message and "Traceback" not in message
