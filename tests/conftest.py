import cv2
import pytest
import torch
from detectron2.utils.events import EventStorage

from helpers import SCENES, SHIPPED
from spotting.cli.main import main


@pytest.fixture(autouse=True)
def seeded_with_storage():
    torch.manual_seed(0)
    with EventStorage():
        yield


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    """Six photos in ICDAR 2015's layout, and a word list."""
    root = tmp_path / "datasets"
    images = root / "icdar2015" / "ch4_training_images"
    labels = root / "icdar2015" / "ch4_training_localization_transcription_gt"
    words = root / "synthesis" / "words"
    for folder in (images, labels, words):
        folder.mkdir(parents=True)
    for number, scene in enumerate(SCENES * 2):
        cv2.imwrite(str(images / f"img_{number}.jpg"), scene.image)
        lines = [",".join([*map(str, w.polygon.astype(int).flat), w.text]) for w in scene.labels]
        (labels / f"gt_img_{number}.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    (words / "list.txt").write_text("bread coffee station open")
    monkeypatch.setenv("DETECTRON2_DATASETS", str(root))
    return root


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Each shipped model's ONNX folder, by name."""
    folders = {name: tmp_path_factory.mktemp(name) for name in SHIPPED}
    for name, folder in folders.items():
        assert main(["export", name, "-o", str(folder)]) == 0
    return folders
