"""Label files: every form, as it is published and as people save it."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from labelled import FLAT, QUAD, coco, labelme, paddle, total_text_mat, write
from spotting.errors import InputError
from spotting.formats.label_sets import read_photo_truth
from spotting.formats.labels import DONT_CARE, read_labels

REAL_MAT = Path(__file__).parents[2] / "shared/datasets/totaltext_labels/official_mat"
CURVE = "0,0,5,1,9,0,9,5,5,6,0,5"


def read(tmp_path, content, name="gt_a.txt"):
    (labels,) = read_photo_truth(write(tmp_path / name, content)).values()
    return labels


@pytest.mark.parametrize(
    "text", ["100,000", "1,234,567", "1,2,3", "$1,000", "a, b", "###", "2015", "Café", '5"', ","]
)
def test_a_quads_text_is_all_that_follows_the_eighth_comma(tmp_path, text):
    (label,) = read(tmp_path, f"\n{FLAT},{text}")
    assert (label.polygon.tolist(), label.text, label.place) == (QUAD, text, "line 2")


@pytest.mark.parametrize("text", ["100,000", "1,000,000", "1888", "No,1", "word"])
def test_a_polygon_of_any_length_leaves_its_text_whole(tmp_path, text):
    _, label = read(tmp_path, f"{CURVE},first\n{CURVE},{text}")
    assert (len(label.polygon), label.text) == (6, text)


@pytest.mark.parametrize(
    "line, text",
    [
        (rf'{FLAT},"a \"b\""', 'a "b"'),
        (f'{FLAT},"1,5"""', '1,5"'),
        ('10 20 90 40 "Footpath"', "Footpath"),
        ('10, 20, 90, 40, "1,000"', "1,000"),
        (f"{FLAT},####12", "12"),
        (f"{FLAT},#######", DONT_CARE),
        ("10.0, 20, 90, 20, 90, 40, 1e1, 40, spaced ", "spaced"),
    ],
)
def test_other_spellings_of_a_line(tmp_path, line, text):
    (label,) = read(tmp_path, line)
    assert (label.polygon.tolist(), label.text) == (QUAD, text)


def test_every_order_of_corners_that_is_not_a_turn_gives_the_same_quad(tmp_path):
    turns = [list(np.roll(range(4), n)) for n in (1, 2, 3)]
    orders = [o for o in itertools.permutations(range(4)) if o[0] == 0 or o == (3, 2, 1, 0)]
    orders += [(1, 0, 3, 2), (3, 2, 0, 1), (0, 1, 2, 3, 0), *turns]
    lines = [
        paddle(np.array(QUAD)[list(o)].tolist(), "w", f"{n}.jpg") for n, o in enumerate(orders)
    ]
    truth = read_photo_truth(write(tmp_path / "Label.txt", "\n".join(lines)))
    for order, (label,) in zip(orders, truth.values(), strict=True):
        assert label.polygon.tolist() == ([QUAD[i] for i in order] if order in turns else QUAD)


@pytest.mark.parametrize("points", ["0,5,5,6,9,5,9,0,5,1,0,0", "0,0,5,1,9,0,0,5,5,6,9,5"])
def test_a_curve_may_run_either_way_or_have_both_sides_run_forwards(tmp_path, points):
    assert read(tmp_path, f"{points},w")[0].polygon.ravel().tolist() == list(
        map(int, CURVE.split(","))
    )


def test_scut_has_a_box_for_each_character(tmp_path):
    boxes = [f"{x},20,{x + 9},20,{x + 9},40,{x},40" for x in (10, 30, 50)]
    lines = [",".join([FLAT, w, *map("{},{}".format, boxes, w)]) for w in ("Foo", "123", "1,5")]
    labels = read_labels(write(tmp_path / "a.txt", "\n".join(lines)), 4)
    assert [label.text for label in labels] == ["Foo", "123", "1,5"]
    assert all(label.char_boxes[:, 0, 0].tolist() == [10, 30, 50] for label in labels)


def test_total_text_records_wrap_and_lack_parts(tmp_path):
    place = "x: [[ 10 90\n 90 10]], y: [[20 20 40 40]], "
    ends = [
        "ornt: [u'h'], transcriptions: [u'Tea,Inn']",
        'ornt: [], transcriptions: [u"it\'s"]',
        r"ornt: [u'c'], transcriptions: [u'caf\xe9'",
        "ornt: [u'c'], transcriptions: [u'Мир']",
        "ornt: [u'#'], transcriptions: [u'#']",
        "ornt: [u'#'], transcriptions: []",
    ]
    labels = read(tmp_path, "\n".join(place + end for end in ends), "poly_gt_img1.txt")
    assert [w.text for w in labels] == ["Tea,Inn", "it's", "café", "Мир", DONT_CARE, DONT_CARE]
    assert (labels[1].polygon.tolist(), labels[1].place) == (QUAD, "line 3")


@pytest.mark.skipif(not REAL_MAT.exists(), reason="needs Total-Text's label files")
def test_real_total_text_tables():
    truth = read_photo_truth(REAL_MAT)
    assert [label.text for label in truth["img3"]] == ["KELUAR", "naughty", "NURS", "restaurant"]
    assert truth["img1"][0].polygon[:2].tolist() == [[206, 633], [251, 811]]


def test_a_zip_is_read_as_its_folder_is(tmp_path):
    folder = tmp_path / "gt" / "inner"
    write(folder / "GT_a.TXT", f"{FLAT},one")
    write(folder / "b.JPG.txt", "")
    write(folder / "README.txt", "Labels from 2020, by us.")
    write(folder / "__MACOSX" / "._gt_a.txt", "junk")
    total_text_mat(folder / "poly_gt_c.mat", QUAD, "#")
    for path in folder.parent, Path(shutil.make_archive(tmp_path / "gt", "zip", folder.parent)):
        texts = {stem: [w.text for w in labels] for stem, labels in read_photo_truth(path).items()}
        assert texts == {"a": ["one"], "b": [], "c": [DONT_CARE]}


@pytest.mark.parametrize(
    "annotation, text",
    [
        ({"segmentation": [np.ravel(QUAD).tolist()], "text": "Tea"}, "Tea"),
        ({"bbox": [10, 20, 80, 20], "segmentation": [], "attributes": {"text": 0}}, "0"),
        ({"bbox": ["10", "20", "80", "20"], "text": "Tea", "iscrowd": "0"}, "Tea"),
        ({"bbox": [10, 20, 80, 20], "transcription": "x", "iscrowd": 1}, DONT_CARE),
        ({"segmentation": [[10, 20, 30, 20, 10, 40], [90, 20, 90, 40, 70, 40]], "text": "a"}, "a"),
        (
            {"segmentation": {"size": [60, 120], "counts": [620, *[20, 40] * 79, 20, 1820]}}
            | {"utf8_string": "mask"},
            "mask",
        ),
        ({"bbox": [10, 20, 80, 20], "rec": [96] * 25}, DONT_CARE),
    ],
)
def test_coco_outlines_and_texts(tmp_path, annotation, text, capsys):
    (label,) = read(tmp_path, coco(annotation, width=120, height=60), "coco.json")
    assert (label.polygon.round().tolist(), label.text) == (QUAD, text)
    assert not capsys.readouterr().out


def test_adelaidet_curves_and_codes(tmp_path):
    arch = [0, 30, 30, 0, 60, 0, 90, 30, 90, 50, 60, 20, 30, 20, 0, 50]
    entry = {"bezier_pts": arch, "rec": [33, 0, 66, 95] + [96] * 21}
    (label,) = read(tmp_path, coco(entry), "train.json")
    assert label.text == "A b\ufffd"
    x, y = label.polygon.T
    np.testing.assert_allclose(y - np.repeat([30, 50], 8), x * (x - 90) / 90, atol=1e-3)
    assert x[[0, 7, 8, 15]].tolist() == [0, 90, 90, 0]


@pytest.mark.parametrize(
    "name, content, text",
    [
        ("a.json", labelme([[90, 20], [10, 40]], "Tea", "rectangle"), "Tea"),
        ("Label.txt", paddle(QUAD, "Tea", difficult=True), DONT_CARE),
        ("Label.txt", paddle(QUAD, "TEMPORARY"), ""),
        ("Label.txt", paddle(QUAD, "a\tb", "my photos/a 1.jpg").replace("\t", "  "), "a\tb"),
    ],
)
def test_labelling_tools(tmp_path, name, content, text):
    (label,) = read(tmp_path, content, name)
    assert (label.polygon.tolist(), label.text) == (QUAD, text)


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("gt_a.txt", f"{FLAT},ok\n0,0,9,0,9,5,word", "line 2: expected 8 numbers"),
        ("gt_a.txt", FLAT, "line 1: expected 8 numbers"),
        ("gt_a.txt", f"1e999,{FLAT[3:]},w", "line 1: expected x, y pairs"),
        ("a.txt", "x: [[1 2]], y: [[1]], ornt: [], transcriptions: []", "2 x values and 1 y"),
        ("a.mat", "junk", "not a MATLAB file"),
        ("a.zip", "junk", "Can't read"),
        ("a.json", '{"shapes":\n[', "line 4: not valid JSON"),
        ("a.json", [1], "has no ICDAR"),
        ("a.json", labelme([[1, 1], [5, 5]], "w", "circle"), "shape 1: a circle"),
        ("a.json", labelme([[1, None]], "w"), "shape 1: expected x, y pairs"),
        ("a.json", coco({"bbox": [1, 1, 5, 5]}), "no annotation has text"),
        ("a.json", labelme(QUAD, "w", imageWidth=float("inf")), "not whole numbers"),
        ("a.json", coco({"text": "w"}), "annotation 1: 'bbox' is missing"),
        ("a.json", coco({"bbox": [1, 1, 5, 5], "rec": [3] + [37] * 24}), "AdelaiDet's"),
        ("a.json", coco({"text": "w", "image_id": 8}), "image 8, but no image"),
        ("Label.txt", f"{paddle(QUAD, 'w')}\nb.jpg\t[{{", "line 2"),
        ("Label.txt", f"{paddle(QUAD, 'w')}\n{paddle(QUAD, 'v')}", "labelled twice"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, content, name)
    assert name in str(caught.value)


@pytest.mark.parametrize("content", [f"{FLAT},é", paddle(QUAD, "w")])
def test_another_encoding_is_named(tmp_path, content):
    write(tmp_path / "other.txt", "notes")
    (tmp_path / "a.txt").write_text(content, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_photo_truth(tmp_path)
