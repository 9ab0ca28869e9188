"""The built-in datasets in their published layouts, mixing, and datasets named in a config."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from detectron2.data import DatasetCatalog
from scipy.io import savemat

import labelled
from helpers import ROOT, SCENES, SIZE, sample_of, tiny_config
from labelled import FLAT, QUAD, cells, is_on_its_ink, photo, write
from spotting.config import load_config
from spotting.data.datasets import read_photo
from spotting.data.scene_stream import SceneStream
from spotting.data.strip_stream import StripStream
from spotting.engine.trainer import Trainer
from spotting.errors import SpottingError
from spotting.formats import synthtext
from spotting.formats.labels import DONT_CARE
from spotting.text.alphabet import Alphabet

OFFICIAL = "x: [[10 90 90 10]], y: [[20 20 40 40]], ornt: [u'h'], transcriptions: [u'I']"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    monkeypatch.setenv("FVCORE_CACHE", str(tmp_path / "cache"))
    return tmp_path


def own_photos(folder, count):
    for number in range(count):
        photo(folder / f"{number}.jpg")
        write(folder / f"{number}.txt", f"{FLAT},Tea")
    return str(folder)


def stream(settings, batch_size=1, kind=SceneStream):
    cfg = tiny_config("GloTSFormer", settings={"INPUT.CLIP_LENGTH": 1, **settings})
    return kind(cfg, batch_size)


@pytest.mark.parametrize(
    "name, image, labels, content",
    [
        (
            "icdar2013_train",
            "icdar2013/Challenge2_Training_Task12_Images/100.jpg",
            "icdar2013/Challenge2_Training_Task1_GT/gt_100.txt",
            '10 20 90 40 "I"',
        ),
        (
            "icdar2013_test",
            "icdar2013/Challenge2_Test_Task12_Images/img_1.jpg",
            "icdar2013/Challenge2_Test_Task1_GT/gt_img_1.txt",
            '10, 20, 90, 40, "I"',
        ),
        (
            "scut_train",
            "scut-eng-char/train_images/a.JPG",
            "scut-eng-char/train_gts/a.JPG.txt",
            f"{FLAT},I,{FLAT},I",
        ),
        (
            "totaltext_test",
            "total_text/Images/Test/img61.JPG",
            "total_text/txt_format/Test/poly_gt_img61.txt",
            OFFICIAL,
        ),
        (
            "totaltext_test",
            "total_text/Images/Test/img61.JPG",
            "total_text/Groundtruth/Polygon/Test/poly_gt_img61.mat",
            None,
        ),
    ],
)
def test_published_photos_are_labelled_as_stored(root, name, image, labels, content):
    photo(root / image, orientation=3)
    write(root / labels, content) if content else labelled.total_text_mat(root / labels, QUAD, "I")
    (record,) = DatasetCatalog.get(name)
    assert record["labels"][0].text == "I"
    assert is_on_its_ink(read_photo(record), record["labels"][0])


def test_coco_text(root):
    corners = np.ravel(QUAD).tolist()
    anns = {
        "1": {"mask": corners, "utf8_string": "Tea", "legibility": "legible"},
        "2": {"polygon": corners, "utf8_string": "T", "legibility": "illegible"},
        "3": {"bbox": [10, 20, 80, 20], "legibility": "legible"},
    }
    imgs = {"5": {"file_name": "a.jpg", "set": "train"}, "6": {"file_name": "b.jpg", "set": "val"}}
    content = {"anns": anns, "imgs": imgs, "imgToAnns": {"5": [1, 2, 3], "6": []}}
    write(root / "coco_text" / "cocotext.v2.json", content)
    photo(root / "coco" / "train2014" / "a.jpg")
    (train,), (val,) = DatasetCatalog.get("cocotext_train"), DatasetCatalog.get("cocotext_val")
    assert [label.text for label in train["labels"]] == ["Tea", DONT_CARE, DONT_CARE]
    assert all(is_on_its_ink(read_photo(train), label) for label in train["labels"])
    assert (val["image_id"], val["labels"]) == ("b", [])


def test_synthtext_is_unpacked_once_and_has_character_boxes(root, monkeypatch):
    def boxes(count):
        return np.squeeze((np.array(QUAD) + np.arange(count)[:, None, None]).T)

    photo(root / "SynthText" / "8" / "a.jpg")
    tables = {
        "imnames": ["8/a.jpg"] * 3,
        "txt": [np.array(["ab c\ndé  ", " fg"]), "I", "one two"],
        "wordBB": [boxes(4), boxes(1), boxes(2)],
        "charBB": [boxes(7), boxes(1), boxes(5)],
    }
    savemat(root / "SynthText" / "gt.mat", {name: cells(row) for name, row in tables.items()})
    DatasetCatalog.get("synthtext_train")
    monkeypatch.setattr(synthtext, "_load", None)
    pickled = pickle.dumps(DatasetCatalog.get("synthtext_train"))
    many, one, miscounted = pickle.loads(pickled)
    assert b"memmap" not in pickled and b"ndarray" not in pickled
    assert [label.text for label in many["labels"]] == ["ab", "c", "dé", "fg"]
    assert many["labels"][2].char_boxes[:, 0].tolist() == [[13, 23], [14, 24]]
    assert is_on_its_ink(read_photo(one), one["labels"][0])
    assert [(w.text, w.char_boxes) for w in miscounted["labels"]] == [("one", None), ("two", None)]
    batch = stream({"DATASETS.TRAIN": ["synthtext_train"], "INPUT.AUGMENT": False}, 6).draw_batch(
        np.random.default_rng(0)
    )
    assert any(sample["instances"].gt_char_boxes.isfinite().any() for sample in batch)


def test_icdar_videos_with_labels_and_without(root):
    for split in "train", "test":
        video = labelled.labelled_video(root / "icdar2015_video" / split, count=30)
    video.with_name("Video_1_2_3_GT.xml").unlink()
    (unlabelled,) = DatasetCatalog.get("icdar2015_video_test")
    assert (unlabelled["labelled"], len(unlabelled["frames"])) == (False, 30)
    with pytest.raises(SpottingError, match="no labels"):
        stream({"DATASETS.TRAIN": ["icdar2015_video_test"]})
    settings = {"INPUT.CLIP_LENGTH": 3, "INPUT.AUGMENT": False, "INPUT.CROP_SIZE": 160}
    settings |= {"DATASETS.TRAIN": ["icdar2015_video_train"], "INPUT.SCALES.LONG_SIDE": 160}
    batch = stream(settings, 9).draw_batch(np.random.default_rng(0))
    for sample in batch:
        left = sample["instances"].gt_boxes.tensor[0, 0]
        assert (
            left
            == (sample["image"][1, 30] > 128).nonzero()[0]
            == 10 + int(sample["file_name"][-2:])
        )
    assert len({sample["file_name"] for sample in batch[:3]}) == 3


@pytest.mark.parametrize("file", ["groundtruth.xml", "XML/000001.xml"])
def test_minetto_counts_frames_from_zero(root, file):
    for index in range(2):
        photo(root / "minetto" / "v1" / "PNG" / f"{index:06}.png")
    write(
        root / "minetto" / "v1" / file,
        "<tagset><image><imageName>000001</imageName><resolution/><taggedRectangles>"
        '<taggedRectangle x="10.0" y="20" w="80" h="20" id="3" text="Tea"/>'
        "</taggedRectangles></image></tagset>",
    )
    (video,) = DatasetCatalog.get("minetto_test")
    empty, (label,) = (frame["labels"] for frame in video["frames"])
    assert (empty, label.text, label.track_id, label.polygon.tolist()) == ([], "Tea", 3, QUAD)


def test_one_line_registers_a_folder_and_its_split(tmp_path):
    folder = own_photos(tmp_path / "signs", 20)
    config = write(tmp_path / "a.yaml", f"DATASETS: {{OWN: {{signs: {folder}, gone: nowhere}}}}")
    (tmp_path / "b.yaml").write_text(load_config(config).dump())
    load_config(tmp_path / "b.yaml")
    whole, train, val = (DatasetCatalog.get(f"signs{end}") for end in ("", "_train", "_val"))
    assert (len(whole), len(train), len(val)) == (20, 18, 2)
    assert len({record["image_id"] for record in train + val}) == 20
    with pytest.raises(SpottingError, match="no file or folder nowhere"):
        DatasetCatalog.get("gone")
    with pytest.raises(SpottingError, match="already a dataset"):
        load_config(write(config, "DATASETS: {OWN: {icdar2015: here}}"))


def test_sets_are_mixed_by_ratio_not_by_size(tmp_path):
    few, many = own_photos(tmp_path / "few", 1), own_photos(tmp_path / "many", 9)
    load_config(write(tmp_path / "a.yaml", f"DATASETS: {{OWN: {{few: {few}, many: {many}}}}}"))
    settings = {"DATASETS.TRAIN": ["few", "scut_train", "many"], "INPUT.AUGMENT": False}
    batch = stream({**settings, "DATASETS.RATIOS": [3, 0, 1]}, 300).draw_batch(
        np.random.default_rng(0)
    )
    assert np.mean([few in sample["file_name"] for sample in batch]) == pytest.approx(
        0.75, abs=0.07
    )
    for ratios in [1, 2], [1, -1, 1], [0, 0, 0], [1, "a", 1]:
        with pytest.raises(SpottingError, match="RATIOS"):
            stream({**settings, "DATASETS.RATIOS": ratios})


def test_synthetic_scenes_need_no_dataset(root):
    write(root / "synthesis" / "words" / "list.txt", "bread coffee")
    settings = {"DATASETS.TRAIN": [], "SYNTHESIS.FONTS": "", "SYNTHESIS.SHARE": 1.0}
    batch = stream(settings, 4).draw_batch(np.random.default_rng(0))
    assert all(sample["pixel_mask"].shape == (SIZE, SIZE) for sample in batch)
    assert any(sample["pixel_mask"].nansum() > 0 for sample in batch)
    with pytest.raises(SpottingError, match=r"DATASETS\.TRAIN"):
        stream({**settings, "SYNTHESIS.SHARE": 0.5})


def test_strips_are_cut_from_videos_too(root):
    write(root / "synthesis" / "words" / "list.txt", "bread coffee")
    labelled.labelled_video(root / "icdar2013_video" / "train", count=3)
    settings = {"DATASETS.TRAIN": ["icdar2013_video_train"], "SYNTHESIS.FONTS": ""}
    (group,) = stream(settings, kind=StripStream).draw_batch(np.random.default_rng(0))
    assert set(group["texts"]) == {"Bakery"}


def test_a_word_with_no_text_is_found_but_not_read():
    scene = replace(SCENES[2], labels=[replace(SCENES[2].labels[0], text="", char_boxes=None)])
    words = sample_of(scene)["instances"]
    assert words.gt_classes.tolist() == [0]
    assert not Alphabet().covers(words.gt_texts.tolist()[0])


@pytest.mark.parametrize("config", ["fine-tune.yaml", "fine-tune-video.yaml"])
def test_fine_tuning_needs_only_a_folder(root, monkeypatch, config):
    monkeypatch.chdir(root)
    if "video" in config:
        labelled.labelled_video(root / "mine")
    else:
        own_photos(root / "mine", 2)
    options = ["OUTPUT_DIR", str(root), "SOLVER.MAX_ITER", 1, "SOLVER.IMS_PER_BATCH", 3]
    options += ["INPUT.CROP_SIZE", SIZE, "MODEL.DEVICE", "cpu"]
    with pytest.raises(SpottingError, match=r"Set DATASETS\.OWN\.mine"):
        SceneStream(load_config(ROOT / "configs" / config, options), 3)
    options += ["DATASETS.OWN.mine", str(root / "mine")]
    trainer = Trainer(load_config(ROOT / "configs" / config, options))
    trainer.resume_or_load(resume=False)
    trainer.train()
    assert (root / "model_final.pth").exists()
    assert all(str(root / "mine") in name for name in trainer.batch.file_names)
