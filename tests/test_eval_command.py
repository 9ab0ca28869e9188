import json
import shutil
from pathlib import Path

import pytest

from spotting.cli.main import main
from spotting.geometry.ribbons import rectangle

ICDAR2013 = Path(__file__).parents[2] / "shared" / "datasets" / "icdar2013_video_labels"
TOP, LOW = rectangle(10, 20, 90, 40).tolist(), rectangle(10, 60, 90, 80).tolist()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Two photos with a word each. One is read as "Bak3ry", and there is a false "zzz"."""
    monkeypatch.chdir(tmp_path)
    Path("gt").mkdir()
    for number, text in ((1, "Bakery"), (2, "Joe's")):
        Path(f"gt/gt_img_{number}.txt").write_text(f"10,20,90,20,90,40,10,40,{text}\n")
    save_results([("zzz", 0.5, LOW), ("Bak3ry", 0.9, TOP)], [("Joe's", 0.9, TOP)])
    Path("words.txt").write_text("Bakery\nJoe's\n")


def save_results(*photos, weighed=False):
    with open("res.jsonl", "w") as file:
        for number, words in enumerate(photos, 1):
            entries = [
                {"text": text, "score": score, "polygon": polygon}
                | ({"char_probs": [{c: 1} for c in text]} if weighed else {})
                for text, score, polygon in words
            ]
            print(json.dumps({"file": f"photos/img_{number}.jpg", "words": entries}), file=file)


def scores(*arguments):
    assert main(["eval", *map(str, arguments), "-o", "out/metrics.json"]) == 0
    return json.loads(Path("out/metrics.json").read_text())


def test_scores_are_printed_and_saved(capsys):
    assert scores("detection", "gt", "res.jsonl")["F"] == pytest.approx(80)
    assert scores("end-to-end", "gt", "res.jsonl")["F"] == pytest.approx(40)
    assert "F 40.00" in " ".join(capsys.readouterr().out.split())


def test_our_own_results_are_matched_best_first():
    save_results([("wrong", 0.5, TOP), ("Bakery", 0.9, TOP)], [])
    assert scores("end-to-end", "gt", "res.jsonl")["matches"] == 1


@pytest.mark.parametrize("saved", ["res.zip", "coco.json"])
def test_a_lexicon_respells_and_deletes_and_what_is_saved_scores_the_same(saved):
    assert scores("end-to-end", "gt", "res.jsonl", "--lexicon", "words.txt", "--save", saved)
    truth = shutil.make_archive("truth", "zip", ".", "gt")
    assert scores("end-to-end", truth, saved)["F"] == 100


def test_a_strong_lexicon_is_found_beside_the_truth_and_differs_by_photo(capsys):
    folder = Path("ch4_test_vocabularies_per_image")
    folder.mkdir()
    (folder / "voc_img_1.txt").write_text("BAKERY")
    assert main(["eval", "end-to-end", "gt", "res.jsonl", "--lexicon", "strong"]) == 1
    assert "no lexicon for img_2" in capsys.readouterr().err
    (folder / "voc_img_2.txt").write_text("OTHER")
    found = scores("end-to-end", "gt", "res.jsonl", "--lexicon", "strong")
    assert (found["matches"], found["predictions"]) == (1, 1)


def test_only_the_weighted_generic_lexicon_keeps_far_readings():
    save_results([("Bxxxry", 0.9, TOP)], [], weighed=True)
    shutil.copy("words.txt", "GenericVocabulary.txt")
    choices = (["generic", "--weighted"], ["generic"], ["words.txt", "--weighted"])
    found = [scores("end-to-end", "gt", "res.jsonl", "--lexicon", *c)["matches"] for c in choices]
    assert found == [1, 0, 0]


def test_total_texts_yx_lines_and_a_photo_without_results(capsys):
    Path("img1.txt").write_text("20,10,20,90,40,90,40,10\n")
    assert scores("deteval", "gt", "img1.txt", "--yx")["recall"] == 50
    assert "no results for 1 of 2, such as img_2" in capsys.readouterr().err


def test_coco_results_use_the_truths_ids():
    word = {"id": 1, "image_id": 40, "bbox": [10, 20, 80, 20], "text": "Joe's"}
    images = [{"id": 41, "file_name": "img_1.jpg"}, {"id": 40, "file_name": "img_2.jpg"}]
    Path("truth.json").write_text(json.dumps({"images": images, "annotations": [word]}))
    direct = scores("end-to-end", "truth.json", "res.jsonl", "--save", "coco.json")
    assert {entry["image_id"] for entry in json.loads(Path("coco.json").read_text())} == {40, 41}
    assert scores("end-to-end", "truth.json", "coco.json")["F"] == direct["F"] == pytest.approx(50)


def test_our_own_tracks():
    points = "".join(f'<Point x="{x:.0f}" y="{y:.0f}"/>' for x, y in TOP)
    box = f'<object ID="3" Transcription="Exi">{points}</object>'
    Path("v_GT.xml").write_text(f'<Frames><frame ID="1"/><frame ID="2">{box}</frame></Frames>')
    Path("v_GT.txt").write_text('"3","Exit"')
    track = {"id": 1, "text": "Exlt", "boxes": [{"frame": 1, "polygon": TOP}]}
    Path("tracks.json").write_text(json.dumps({"file": "clip.mp4", "tracks": [track]}))
    assert scores("video-detection", "v_GT.xml", "tracks.json")["F"] == 100
    assert scores("video-tracking", "v_GT.xml", "tracks.json")["videos"]["v"]["MOTA"] == 100
    assert scores("video-spotting", "v_GT.xml", "tracks.json", "--save", "v.zip")["MOTA"] == -100
    assert scores("video-spotting", "v_GT.xml", "v.zip", "--tolerance", 1)["MOTA"] == 100


@pytest.mark.parametrize(
    "arguments, bad, message",
    [
        ("end-to-end gt absent.jsonl", "", "no file or folder absent.jsonl"),
        ("end-to-end gt bad.jsonl", '\n{"file": "img_1"', "bad.jsonl, line 2"),
        ("end-to-end gt bad.jsonl", '{"file": "img_1"}', "'words' is missing"),
        ("end-to-end gt bad.jsonl", '{"file": "cat.jpg", "words": []}', "results for cat.jpg"),
        ("end-to-end gt bad.jsonl", '{"file": "img_1", "words": []}\n' * 2, "two sets of results"),
        (
            "end-to-end gt bad.jsonl",
            '{"file":1,"words":[{"text":"a","score":NaN}]}',
            "not a number",
        ),
        ("end-to-end gt bad.json", '{"file": "v", "tracks": []}', "not a list of photos'"),
        ("end-to-end gt res_img_1.txt", "1,2,3,Exit", "res_img_1.txt, line 1"),
        ("end-to-end gt res_img_1.txt", "1,1,9,1,9,5,1,5", "has no text"),
        ("end-to-end gt res.jsonl --lexicon words.txt --weighted", "", "needs each word's"),
        ("end-to-end gt res.jsonl --lexicon full", "", "full_lexicon_pairs.txt"),
        ("end-to-end gt res.jsonl --weighted", "", "needs a --lexicon"),
        ("end-to-end gt res.jsonl --stored-pixels", "", "EXIF tag of photos/img_1.jpg"),
        ("detection gt res.jsonl --tolerance 1", "", "only for video-spotting"),
        ("detection gt bad.json -o bad.json", "[]", "also an input"),
        ("detection gt res.jsonl -o res.jsonl", "", "must end in .json"),
        ("video-tracking gt res.jsonl", "", "gt is not an .xml"),
    ],
)
def test_mistakes_are_explained(arguments, bad, message, capsys):
    if bad:
        Path(arguments.split()[2]).write_text(bad)
    assert main(["eval", *arguments.split()]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.skipif(not ICDAR2013.exists(), reason="needs the ICDAR2013 video labels")
def test_tracking_agrees_with_the_competitions_script():
    found = scores("video-tracking", ICDAR2013 / "truth.zip", ICDAR2013 / "yoro_results.zip")
    expected = json.loads((ICDAR2013 / "expected_tracking.json").read_text())
    ours = {name.split("_")[1]: video for name, video in found["videos"].items()} | {"all": found}
    for video, figures in (expected["by_video_number"] | {"all": expected["overall"]}).items():
        for name, value in figures.items():
            scale = 100 if name in ("MOTA", "MOTP", "IDF1") else 1
            assert ours[video][name] == pytest.approx(scale * value), (video, name)
