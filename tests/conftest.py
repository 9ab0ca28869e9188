"""Detectron2 is imported only for the tests that need it, so that the others start at once."""

import sys

import cv2
import pytest


@pytest.fixture(autouse=True)
def seeded_with_storage():
    if "detectron2" not in sys.modules:
        yield
        return
    import torch
    from detectron2.utils.events import EventStorage

    torch.manual_seed(0)
    with EventStorage():
        yield


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    """Six photos in ICDAR 2015's layout, and a word list."""
    from helpers import SCENES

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
