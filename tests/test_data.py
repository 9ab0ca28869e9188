import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog

from helpers import SCENES, SHARED_DATASETS, SIZE, tiny_config
from spotting.data.scene_stream import SceneStream
from spotting.data.strip_stream import StripStream
from spotting.data.views import render_view
from spotting.errors import SpottingError
from spotting.geometry.scales import ScalePlan
from spotting.layers.batches import SceneBatch
from spotting.layers.targets import DONT_CARE_CLASS
from spotting.synthesis import views
from spotting.synthesis.backgrounds import texture, tiling
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import synthetic_scene
from spotting.synthesis.texts import TextSampler, read_words
from spotting.synthesis.words import synthetic_word
from spotting.text.alphabet import Alphabet

PLAN = ScalePlan(long_side=SIZE, max_zoom=1, step=2.5, largest_word=60, smallest_word=20)
TYPESETTER = Typesetter(FontLibrary(), TextSampler(Alphabet(), [["bread", "open"]]))
GREY = [np.full((32, 32, 3), 128, np.uint8)]


def covered(polygons, size):
    mask = np.zeros((size, size), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [((polygon - 0.5) * 16).round().astype(np.int32)], 1, shift=4)
    return mask > 0


def test_views_never_mirror_and_keep_outlines_on_their_ink():
    rng = np.random.default_rng(0)
    scene = replace(SCENES[0], image=np.dstack([SCENES[0].pixel_mask] * 3))
    for _ in range(60):
        view = views.move_camera(views.draw_view(scene, PLAN, 96, rng), 96, rng)
        assert np.linalg.det(view[:, :2]) > 0
        sample = render_view(scene, view, 96)
        inside = covered(sample["instances"].gt_polygons.numpy(), 96)
        assert sample["image"][~inside].max(initial=0) < 100


def test_a_cut_word_becomes_dont_care_and_one_outside_is_dropped():
    cut = render_view(SCENES[1], np.array([[1.0, 0, -30], [0, 1, 0]]), SIZE)
    words = cut["instances"]
    assert dict(zip(words.gt_texts, words.gt_classes.tolist(), strict=True)) == {
        "42b": 0,
        "SALE": DONT_CARE_CLASS,
    }
    assert cut["pixel_mask"][90, 10].isnan()
    moved = render_view(SCENES[1], np.array([[1.0, 0, 0], [0, 1, 60]]), SIZE)
    assert moved["instances"].gt_texts.tolist() == ["42b"]


def test_pseudo_tracks_keep_a_words_id_within_a_clip_only(datasets):
    settings = {"DATASETS.TRAIN": ["icdar2015_train"], "INPUT.CLIP_LENGTH": 3}
    batch = SceneStream(tiny_config("GloTSFormer", settings=settings), 6).draw_batch(
        np.random.default_rng(0)
    )
    assert [sample["frame"] for sample in batch] == [0, 1, 2] * 2
    seen = {}
    for index, sample in enumerate(batch):
        words = sample["instances"]
        for track, text in zip(words.gt_track_ids.tolist(), words.gt_texts, strict=True):
            seen.setdefault(track, []).append((index // 3, text))
    assert all(len(set(sightings)) == 1 for sightings in seen.values())
    assert max(map(len, seen.values())) == 3
    assert not torch.equal(batch[0]["instances"].gt_polygons, batch[1]["instances"].gt_polygons)


def test_a_clip_is_ordered_frames_from_one_span_of_a_video(tmp_path):
    frames = []
    for number in range(20):
        cv2.imwrite(name := str(tmp_path / f"{number:02}.png"), SCENES[2].image)
        frames.append({"file_name": name, "labels": [replace(SCENES[2].labels[0], track_id=65)]})
    stream = SceneStream(
        datasets=[[{"frames": frames}]],
        plan=PLAN,
        size=SIZE,
        batch_size=3,
        clip_length=3,
        clip_span=5,
        augment=False,
    )
    rng = np.random.default_rng(0)
    for _ in range(10):
        clip = stream.draw_batch(rng)
        first, second, third = (int(sample["file_name"][-6:-4]) for sample in clip)
        assert first < second < third < first + 5
        assert SceneBatch.of(clip).track_ids.tolist() == [65] * 3


@pytest.mark.parametrize("weathered, in_characters", [(False, 0.99), (True, 0.85)])
def test_a_synthetic_scenes_labels_agree_with_its_pixels(weathered, in_characters, monkeypatch):
    if not weathered:  # bold ink spreads past a character's box
        monkeypatch.setattr("spotting.synthesis.scenes.weather", lambda ink, rng: ink)
    rng = np.random.default_rng(0)
    for _ in range(15):
        scene = synthetic_scene(TYPESETTER, GREY, 256, rng)
        strokes = scene.pixel_mask > 128
        assert strokes.any()
        assert all(len(label.char_boxes) == len(label.text) for label in scene.labels)
        assert covered([label.polygon for label in scene.labels], 256)[strokes].mean() > 0.99
        characters = [box for label in scene.labels for box in label.char_boxes]
        assert covered(characters, 256)[strokes].mean() > in_characters


def test_blocks_of_text_have_more_short_words_than_lone_texts():
    rng, texts = np.random.default_rng(0), TYPESETTER.texts
    lone, in_blocks = (
        np.mean([len(text) < 3 for _ in range(600 // n) for text in texts.draw_several(n, rng)])
        for n in (1, 6)
    )
    assert in_blocks > lone + 0.1


def test_a_tiling_repeats_one_mark():
    def repetition(picture):
        edges = cv2.Laplacian(picture[..., 1], cv2.CV_64F)
        power = np.abs(np.fft.rfft2(edges)) ** 2
        return np.sort(power, None)[-20:].sum() / (power.sum() + 1e-9)

    rng = np.random.default_rng(0)
    tiled, plain = ([repetition(draw(256, rng)) for _ in range(15)] for draw in (tiling, texture))
    assert np.median(tiled) > 2 * np.median(plain)


def test_synthetic_words_are_seeded_and_stay_in_the_alphabet():
    first, again = (
        [synthetic_word(TYPESETTER, GREY, rng) for _ in range(40)]
        for rng in (np.random.default_rng(1), np.random.default_rng(1))
    )
    assert all(np.array_equal(a.grey, b.grey) for a, b in zip(first, again, strict=True))
    assert all(Alphabet().encode(word.text) for word in first)
    assert len({word.text for word in first}) > 10


def test_word_lists_come_from_text_and_json(tmp_path):
    (tmp_path / "a.txt").write_text("Café au\r\nlait", encoding="utf-8-sig")
    (tmp_path / "b.json").write_text(
        json.dumps([{"displayName": "Tea Room", "id": "q"}, {"k": ["inn"]}])
    )
    assert list(read_words(tmp_path)) == ["Café", "au", "lait", "Tea", "Room", "inn"]


def test_a_missing_dataset_says_what_to_set(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    with pytest.raises(SpottingError, match="DETECTRON2_DATASETS"):
        DatasetCatalog.get("totaltext_test")


@pytest.mark.skipif(not SHARED_DATASETS.exists(), reason="needs ICDAR 2015")
def test_icdar2015_splits(monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(SHARED_DATASETS))
    train, val, test = (DatasetCatalog.get(f"icdar2015_{s}") for s in ("train", "val", "test"))
    assert (len(train), len(val), len(test)) == (900, 100, 500)
    assert len({record["file_name"] for record in train + val}) == 1000
    labels = [label for record in test for label in record["labels"]]
    assert (len(labels), sum(not label.cared_for for label in labels)) == (5230, 3153)


def test_training_draws_on_a_folder_of_backgrounds(datasets, tmp_path):
    (tmp_path / "walls").mkdir()
    cv2.imwrite(str(tmp_path / "walls" / "a.png"), np.full((90, 90, 3), (0, 200, 0), np.uint8))
    settings = {
        "DATASETS.TRAIN": ["icdar2015_train"],
        "INPUT.AUGMENT": False,
        "SYNTHESIS.SHARE": 1.0,
        "SYNTHESIS.FONTS": "",
        "SYNTHESIS.BACKGROUNDS": str(tmp_path / "walls"),
    }
    cfg = tiny_config("GloTSFormer", settings=settings)
    batch = SceneStream(cfg, 24).draw_batch(np.random.default_rng(0))
    pixels = torch.cat([sample["image"].flatten(1) for sample in batch], 1).numpy()
    assert (abs(pixels.T - [0, 200, 0]).max(1) < 25).mean() > 0.25
    assert {tuple(patch[0, 0]) for patch in StripStream(cfg, 8)._backgrounds} == {(0, 200, 0)}
