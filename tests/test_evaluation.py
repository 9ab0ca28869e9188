"""`evaluate`, which is what --eval-only runs."""

import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog
from detectron2.structures import Instances

from helpers import tiny_config
from spotting import model_zoo
from spotting.cli.commands.demo import film, shop_front
from spotting.cli.main import main
from spotting.errors import SpottingError
from spotting.evaluation import evaluate, plans_for
from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.layers.texts import Texts
from spotting.text.alphabet import Alphabet

BOX = rectangle(10, 20, 90, 40)


class Misreader(torch.nn.Module):
    """Sees "hat" in every photo, and half thinks that it is "cat"."""

    alphabet = Alphabet("abcht")

    def forward(self, inputs):
        probs = torch.eye(6)[self.alphabet.encode("hat")]
        probs[0, 3] = 0.3
        fields = {"scores": torch.ones(1), "pred_polygons": torch.from_numpy(BOX)[None]}
        words = Instances(
            (64, 96), pred_texts=Texts(["hat"]), pred_char_probs=probs[None], **fields
        )
        return [{"instances": words} for _ in inputs]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    for folder in ("shop", "icdar2015"):
        Path(folder).mkdir()
    for name, text in (("a", "cat"), ("b", "cat!"), ("c", "hat"), ("d", "42")):
        cv2.imwrite(f"shop/{name}.png", np.zeros((64, 96, 3), np.uint8))
        Path(f"shop/gt_{name}.txt").write_text(f"10,20,90,20,90,40,10,40,{text}")
    Path("icdar2015/ch4_test_vocabulary.txt").write_text("bat\ncat\n")
    base = {"DATASETS.OWN": {"shop": "shop"}, "DATASETS.TEST": ["shop"], "OUTPUT_DIR": "out"}
    return lambda settings: tiny_config("GloTSFormer", settings=base | settings)


@pytest.mark.parametrize("weighted, with_lexicon", [(False, 0), (True, 50)])
def test_photos_score_as_their_saved_files_do(config, weighted, with_lexicon):
    settings = {
        "TEST.PROTOCOLS": ["deteval", "end-to-end", "word-spotting"],
        "TEST.LEXICONS": [["shop", "weak"], ["shop_val", "strong"]],
        "TEST.WEIGHTED_LEXICONS": weighted,
    }
    scores = {key: s["F"] for key, s in evaluate(config(settings), Misreader()).items()}
    assert scores == pytest.approx(
        {
            "deteval": 100,
            "end_to_end": 25,
            "word_spotting": 100 / 3,
            "end_to_end_weak": with_lexicon,
            "word_spotting_weak": with_lexicon * 4 / 3,
        }
    )
    lexicon = ["--lexicon", "icdar2015/ch4_test_vocabulary.txt", *["--weighted"] * weighted]
    for file, options, expected in (
        ("results.jsonl", lexicon, with_lexicon),
        ("submission_weak.zip", [], with_lexicon),
        ("submission.zip", [], 25),
        ("coco_results.json", [], 25),
    ):
        main(["eval", "end-to-end", "shop", f"out/inference/shop/{file}", *options, "-o", "m.json"])
        assert json.loads(Path("m.json").read_text())["F"] == expected, file


def test_several_sets_are_scored_apart(config):
    scores = evaluate(config({"DATASETS.TEST": ["shop", "shop_val"]}), Misreader())
    assert {name: list(each) for name, each in scores.items()} == {
        name: ["detection", "end_to_end"] for name in ("shop", "shop_val")
    }


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"TEST.PROTOCOLS": ["e2e"]}, "Choose from"),
        ({"TEST.LEXICONS": ["generic"]}, "GenericVocabulary.txt"),
        ({"TEST.LEXICONS": [["shp", "weak"]]}, "registered dataset"),
        ({"TEST.LEXICONS": ["weak"], "TEST.PROTOCOLS": ["detection"]}, "needs end-to-end"),
    ],
)
def test_a_mistake_shows_before_any_work(config, settings, message):
    with pytest.raises(SpottingError, match=message):
        plans_for(config(settings))


def test_a_video_is_tracked_scored_and_submitted(config):
    Path("frames").mkdir()
    for frame in film(shop_front(), 1) * 4:
        cv2.imwrite(f"frames/{len(list(Path('frames').iterdir()))}.png", frame.image[250:370, :320])
    labels = [Label(rectangle(100, 30, 222, 68), "OPEN", track_id=5)]
    record = {"video_name": "Video_1_2_3", "source": Path("frames"), "words": {5: "SHUT"}}
    record["frames"] = [{"labels": labels}] * 4
    DatasetCatalog.register("clip", lambda: [record])
    try:
        cfg, model = config({"DATASETS.TEST": ["clip"]}), model_zoo.load_model("glotsformer-s")
        scores = evaluate(cfg, model)
        record["labelled"] = False
        assert evaluate(cfg, model) == {}
    finally:
        DatasetCatalog.remove("clip")
    assert (scores["video_tracking"]["IDF1"], scores["video_spotting"]["IDF1"]) == (100, 0)
    with zipfile.ZipFile("out/inference/clip/submission_spotting.zip") as archive:
        assert archive.read("res_video_1.txt").decode().upper().endswith(',"OPEN"\n')
