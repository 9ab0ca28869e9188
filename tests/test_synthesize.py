"""`spotting synthesize`, and users' own fonts, words and backgrounds."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import ImageFont

from spotting.cli.main import main
from spotting.formats.own_data import read_own_data
from spotting.synthesis.fonts import FontLibrary, builtin_font
from spotting.synthesis.texts import TextSampler
from spotting.text.alphabet import Alphabet

WORDS = ["bread", "Coffee", "AB-1234"]


@pytest.fixture
def synthesize(tmp_path, monkeypatch):
    """Runs in a folder that has words.txt, a font with no licence, and a green photo."""
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_text("\r\n".join(WORDS), encoding="utf-8-sig")
    Path("fonts").mkdir()
    Path("fonts/Mine.TTF").write_bytes(ImageFont.load_default(20).font_bytes)
    with TTFont("fonts/Mine.TTF") as font:
        font["name"].names = []
        font.save("fonts/Mine.TTF")
    Path("photos/walls").mkdir(parents=True)
    cv2.imwrite("photos/walls/green.png", np.full((300, 400, 3), (0, 200, 0), np.uint8))
    return lambda line: main(["synthesize", *line.split()])


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*.*")}


def test_the_output_is_a_dataset_of_the_listed_words(synthesize):
    assert synthesize("words.txt -o out --scenes 6 --crops 12 --size 256 --only-words") == 0
    for kind, count in (("scenes", 6), ("crops", 12)):
        records = read_own_data(Path("out", kind))
        assert len(records) == count
        assert {label.text for r in records for label in r["labels"]} - {"###"} == set(WORDS)
        assert main(["check", f"out/{kind}"]) == 0


@pytest.mark.parametrize("kind", ["scenes", "crops"])
def test_character_boxes_lie_on_the_masks_ink(synthesize, kind):
    synthesize("words.txt -o out --scenes 5 --crops 5 --only-words")
    inked = []
    for path in Path("out", kind).glob("*.json"):
        labels = json.loads(path.read_text())
        mask = cv2.imread(str(path.parent / labels["maskPath"]), cv2.IMREAD_UNCHANGED)
        assert mask.shape == cv2.imread(str(path.parent / labels["imagePath"])).shape[:2]
        for shape in labels["shapes"]:
            assert len(shape["char_boxes"]) == len(shape["label"].replace("###", ""))
            for box in shape["char_boxes"]:
                inside = cv2.fillPoly(0 * mask, [np.array(box).astype(np.int32)], 1) > 0
                inked.append(mask[inside].mean() > 25)
    assert len(inked) > 20 and np.mean(inked) > 0.9


def test_a_seed_gives_the_same_files_and_a_longer_run_begins_with_them(synthesize):
    for name, options in (("a", "--scenes 2"), ("b", "--scenes 3"), ("c", "--scenes 2 --seed 1")):
        synthesize(f"words.txt -o {name} --size 128 --crops 1 {options}")
    assert len(contents("a")) == 9 and contents("a").items() < contents("b").items()
    assert contents("a")["scenes/000000.jpg"] != contents("c")["scenes/000000.jpg"]


def test_scenes_are_drawn_on_the_backgrounds_that_can_be_read(synthesize, capsys):
    Path("photos/broken.jpg").write_text("no picture")
    assert synthesize("words.txt -o out --scenes 8 --backgrounds photos") == 0
    assert capsys.readouterr().err.count("broken.jpg") == 1
    colours = [np.median(cv2.imread(str(p)), (0, 1)) for p in Path("out/scenes").glob("*.jpg")]
    assert np.median(colours, 0) == pytest.approx([0, 200, 0], abs=12)


def test_own_fonts_are_used_whatever_their_licence_and_bad_ones_are_named(synthesize, capsys):
    Path("fonts/cut.otf").write_bytes(Path("fonts/Mine.TTF").read_bytes()[:500])
    Path("fonts/._Mine.TTF").write_bytes(b"\0\5")
    assert synthesize("words.txt -o out --scenes 1 --fonts fonts") == 0
    out, err = capsys.readouterr()
    assert "fonts: 1\n" in out and "no open licence" in out and "such as AB-1234" in out
    assert "cut.otf is left out" in err and "Mine" not in err
    (font,) = FontLibrary(Path("fonts")).open_all()
    assert font is not builtin_font()
    assert FontLibrary(Path("fonts"), open_only=True).open_all() == [builtin_font()]


def test_a_list_of_codes_is_kept():
    texts, rng = TextSampler(Alphabet(), [["AB-12", "CD-34", "x" * 500]]), np.random.default_rng(0)
    assert {"AB-12", "CD-34"} < {texts.draw(rng) for _ in range(40)} and texts.count == 2


@pytest.mark.parametrize(
    "line, message",
    [
        ("missing.txt -o out", "missing.txt"),
        ("fonts -o out", "no words"),
        ("words.txt -o fonts", "not empty"),
        ("words.txt -o words.txt", "not a folder"),
        ("words.txt -o out --fonts photos", "No .ttf"),
        ("words.txt -o out --fonts broken.ttf", "None of the fonts"),
        ("words.txt -o out --backgrounds fonts", "no background pictures"),
        ("words.txt -o out --backgrounds broken.jpg", "None of the background"),
        ("words.txt -o out --alphabet 0123", "--alphabet"),
        ("words.txt -o out --size 50000", "--size"),
        ("words.txt -o out --scenes 0", "--scenes"),
        ("words.txt -o out --seed -1", "--seed"),
    ],
)
def test_bad_input_says_why_and_writes_nothing(synthesize, capsys, line, message):
    for name in ("broken.ttf", "broken.jpg"):
        Path(name).write_text("something else")
    before = contents(".")
    assert synthesize(line) == 1
    assert message in capsys.readouterr().err
    assert contents(".") == before and not Path("out").exists()
