import json
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO

from spotting.errors import InputError, SpottingError
from spotting.formats.coco_results import write_coco_results
from spotting.formats.icdar_video import read_track_words, read_video_labels
from spotting.formats.names import Names
from spotting.formats.photo_results import on_stored_pixels, read_photo_results
from spotting.formats.submissions import icdar_lines, write_photo_submission, write_video_submission
from spotting.formats.video_results import read_video_results
from spotting.geometry.ribbons import rectangle, resample
from spotting.results import PhotoResult, Track, TrackBox, VideoResult, Word

BOX = rectangle(10, 20, 90, 40)
CURVE = resample(BOX[None], 6)[0]
QUAD = "10,20,90,20,90,40,10,40"
AWKWARD = ["1,000,000", "2015", '"Hi"', 'a\\"b', "<&>", "Café", ","]


def video_xml(*frames):
    def box(number, text, corners=BOX):
        points = "".join(f'<Point x="{x:.0f}" y="{y:.0f}"/>' for x, y in corners)
        return f'<object ID="{number}" Transcription="{text}">{points}</object>'

    parts = (
        f'<frame ID="{n}">{"".join(box(*b) for b in boxes)}</frame>'
        for n, boxes in enumerate(frames, 1)
    )
    return f"<Frames>{''.join(parts)}</Frames>"


def write(path, content):
    path.write_bytes(content.encode())
    return path


@pytest.mark.parametrize("polygons", [False, True])
def test_a_photo_submission_reads_back_best_first(tmp_path, polygons):
    words = [Word(text, number / 10, CURVE) for number, text in enumerate(AWKWARD)]
    results = [PhotoResult("a/img_1.jpg", 0, 0, words), PhotoResult("img_2.png", 0, 0, [])]
    write_photo_submission(tmp_path / "res.zip", results, polygons)
    found = dict(read_photo_results(tmp_path / "res.zip"))
    assert [word.text for word in found["res_img_1.txt"]] == AWKWARD[::-1]
    assert all((w.polygon == (CURVE if polygons else BOX)).all() for w in found["res_img_1.txt"])
    assert found["res_img_2.txt"] == []


@pytest.mark.parametrize("order", [[0, 3, 2, 1], [0, 2, 1, 3]])
def test_submitted_quads_run_clockwise(order):
    assert icdar_lines(PhotoResult("a", 0, 0, [Word("a\nb", 1, BOX[order])])) == f"{QUAD},a b\n"


def test_photos_with_one_name_are_refused_and_lose_no_earlier_file(tmp_path):
    earlier = write(tmp_path / "res.zip", "earlier")
    with pytest.raises(SpottingError, match=r"res_x\.txt"):
        write_photo_submission(earlier, [PhotoResult(f"{d}/x.jpg", 0, 0, []) for d in "ab"])
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize(
    "content, texts",
    [
        (f"\ufeff{QUAD},Exit\r\n\r\n{QUAD},100,000", ["Exit", "100,000"]),
        (f"{QUAD}\n{QUAD}\n", ["", ""]),
        (f"{QUAD},0.93,Exit\n{QUAD},1,2015\n", ["Exit", "2015"]),
        (f"{QUAD},1,000\n{QUAD},1,500kg\n", ["1,000", "1,500kg"]),
        (f"{QUAD},####Exit\n", ["Exit"]),
    ],
)
def test_other_systems_lines(tmp_path, content, texts):
    [(_, words)] = read_photo_results(write(tmp_path / "res_img_1.txt", content))
    assert [word.text for word in words] == texts
    assert all((word.polygon == BOX).all() for word in words)


def test_coco_results_load_in_pycocotools_and_read_back(tmp_path):
    write_coco_results(tmp_path / "res.json", {7: [Word("Exit", 0.5, CURVE)]})
    truth = COCO()
    truth.dataset = {"images": [{"id": 7}], "annotations": [], "categories": [], "info": {}}
    truth.createIndex()
    assert truth.loadRes(str(tmp_path / "res.json")).anns[1]["area"] == 1600
    [(name, [word])] = read_photo_results(tmp_path / "res.json")
    assert (name, word.text, word.polygon.tolist()) == ("7", "Exit", CURVE.tolist())


@pytest.mark.parametrize("outline", [{"bbox": [10, 20, 80, 20]}, {"polys": BOX.tolist()}])
def test_other_forms_of_coco_results(tmp_path, outline):
    entries = [{"image_id": 1, "rec": "Exit", **outline}]
    [(_, [word])] = read_photo_results(write(tmp_path / "res.json", json.dumps(entries)))
    assert (word.text, word.polygon.tolist()) == ("Exit", BOX.tolist())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_undoing_exif_rotation(tmp_path, orientation):
    image, exif = Image.new("L", (100, 60)), Image.Exif()
    image.paste(255, (10, 20, 40, 25))
    exif[0x112] = orientation
    image.save(tmp_path / "a.png", exif=exif)
    shown = ImageOps.exif_transpose(Image.open(tmp_path / "a.png")).getbbox()
    [word] = on_stored_pixels([Word("a", 1, rectangle(*shown))], tmp_path / "a.png")
    assert [*word.polygon.min(0), *word.polygon.max(0)] == [10, 20, 40, 25]


@pytest.mark.parametrize(
    "name, known",
    [
        ("res_img_5.txt", "img_5"),
        ("C:\\photos\\IMG_5.JPG", "img_5"),
        ("img7.jpg.txt", "img7"),
        ("0000007.txt", "img7"),
        ("shop.v2.jpg", "shop.v2"),
        ("res_video_3.xml", "Video_3_1_2"),
        ("res_Video_3_9_9.xml", None),
        ("res_img_55.txt", None),
    ],
)
def test_which_truth_a_file_is_about(name, known):
    assert Names(["img_5", "img7", "shop.v2", "shop.v3", "Video_3_1_2"]).find(name) == known


def test_video_labels_of_both_editions(tmp_path):
    unreadable = ["##DONT#CARE##", "???", "#Don't Care#", "#Don't care#", "###"]
    xml = video_xml([], [(1, "No#1", BOX[[0, 3, 1, 2]])], list(enumerate(unreadable)))
    frames = read_video_labels(write(tmp_path / "v.xml", f"\ufeff{xml}"))
    [label] = frames[1]
    assert (frames[0], label.text, label.track_id) == ([], "No#1", 1)
    assert np.array_equal(label.polygon, BOX)
    assert [label.cared_for for label in frames[2]] == [False] * 5


def test_track_words(tmp_path):
    path = write(tmp_path / "v.txt", '\ufeff"2","a,"b""\r\n\r\n1,Exit,\r\n"3", ""\n"4",",",""')
    assert read_track_words(path) == {2: 'a,"b"', 1: "Exit", 3: "", 4: ","}


@pytest.mark.parametrize("name", ["res.zip", "res.xml"])
def test_a_video_submission_reads_back(tmp_path, name):
    tracks = [Track(n, text, 1, [TrackBox(n + 1, 0, CURVE)]) for n, text in enumerate(AWKWARD)]
    write_video_submission(tmp_path / name, [VideoResult("clip.mp4", 0, 0, tracks)])
    [(_, found)] = read_video_results(tmp_path / name)
    assert [(t.id, t.text, t.boxes[0].frame) for t in found] == [
        (n, text, n + 1) for n, text in enumerate(AWKWARD)
    ]


def test_a_submission_for_the_servers_tracking_task(tmp_path):
    empty = VideoResult("Video_5_3_2.mp4", 0, 0, [])
    write_video_submission(tmp_path / "res.zip", [empty], words=False, short_names=True)
    assert zipfile.ZipFile(tmp_path / "res.zip").namelist() == ["res_video_5.xml"]
    assert read_video_results(tmp_path / "res.zip") == [("res_video_5.xml", [])]


def test_spotting_drops_tracks_that_have_no_line(tmp_path):
    write(tmp_path / "res_v.xml", video_xml([(1, "a"), (2, "b")]))
    write(tmp_path / "res_v.txt", '"2","Exit"')
    assert [t.text for t in read_video_results(tmp_path, listed_only=True)[0][1]] == ["Exit"]
    assert len(read_video_results(tmp_path)[0][1]) == 2


def test_frames_in_json(tmp_path):
    frames = {"1": [], "2": [{"points": BOX.ravel().tolist(), "ID": "4", "transcription": "Exit"}]}
    [(_, [track])] = read_video_results(write(tmp_path / "v.json", json.dumps(frames)))
    assert (track.id, track.text, track.boxes[0].frame) == (4, "Exit", 1)


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("v.xml", "<Frames><frame", "not valid XML.*line 1"),
        ("v.xml", "<annotation/>", "not ICDAR video XML"),
        ("v.xml", '<Frames><frame ID="0"/></Frames>', "count from 1"),
        ("v.xml", video_xml([("x", "a")]), "frame 1: IDs and coordinates must be numbers"),
        ("v.xml", video_xml([(1, "a", BOX[:3])]), "under four points"),
        ("v.xml", video_xml([(1, "a", BOX * np.nan)]), "not a finite number"),
        ("v.xml", video_xml([(1, "a"), (1, "b")]), "ID 1 is twice in frame 1"),
        ("v.json", '{"tracks": [{}], "file": "v"}', "'boxes' is missing"),
        ("v.json", "[1]", "not a video's tracks"),
        ("v.zip", "text", "as a zip"),
    ],
)
def test_a_broken_video_file_is_explained(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_video_results(write(tmp_path / name, content))
