"""Folders of users' photos and videos, and `spotting check`. None of it needs PyTorch."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

import labelled
from labelled import FLAT, QUAD, coco, is_on_its_ink, labelme, paddle, photo, write
from spotting.cli.main import main
from spotting.errors import InputError
from spotting.formats import clips
from spotting.formats.images import read_image, write_image
from spotting.formats.own_data import read_own_data
from spotting.formats.records import read_photo, read_photos
from spotting.formats.video import read_frames, write_video

TURNED = [[20, 10], [40, 10], [40, 90], [20, 90]]  # QUAD, once EXIF orientation 6 is applied


@pytest.mark.parametrize(
    "files",
    [
        {"labels/gt_a.txt": f"{FLAT},Tea", "notes.txt": "Taken in May."},
        {"pics/A.txt": f"{FLAT},Tea"},
        {"ann/train.json": coco({"bbox": [10, 20, 80, 20], "text": "Tea"})},
        {"pics/a.json": labelme(QUAD, "Tea", name="C:\\Users\\me\\before renaming.jpg")},
        {
            "pics/Label.txt": paddle(QUAD, "Tea", "old name/a.JPG"),
            "pics/fileState.txt": "C:\\pics\\a.JPG\t1",
            "pics/rec_gt.txt": "crop_img/a_crop_0.jpg\tTea",
        },
    ],
)
def test_a_folder_is_all_that_has_to_be_named(tmp_path, files):
    photo(tmp_path / "pics" / "a.JPG")
    photo(tmp_path / "pics" / "not labelled yet.jpg")
    for name, content in files.items():
        write(tmp_path / name, content)
    (record,) = read_own_data(tmp_path)
    (label,) = record["labels"]
    assert (record["image_id"], label.text) == ("a", "Tea")
    assert is_on_its_ink(read_photo(record), label)


def test_photos_of_one_name_keep_their_own_labels(tmp_path):
    for day in ("mon", "tue"):
        photo(tmp_path / "images" / day / "1.png")
        write(tmp_path / "labels" / day / "1.txt", f"{FLAT},{day}")
    lines = [paddle(QUAD, day, f"{day}/1.png") for day in ("tue", "mon")]
    for labels in tmp_path / "labels", write(tmp_path / "Label.txt", "\n".join(lines)):
        records = read_own_data(labels, tmp_path / "images")
        assert [r["file_name"][-9:-6] for r in records] == [r["labels"][0].text for r in records]
        assert len({record["image_id"] for record in records}) == 2


def test_what_cannot_be_paired_is_refused(tmp_path):
    write(tmp_path / "gt_a.txt", f"{FLAT},Tea")
    with pytest.raises(InputError, match="no photo a under"):
        read_own_data(tmp_path)
    photo(tmp_path / "a.jpg"), photo(tmp_path / "a.png")
    with pytest.raises(InputError, match="could be for"):
        read_own_data(tmp_path)
    write(tmp_path / "Label.txt", paddle(QUAD, "Tea"))
    with pytest.raises(InputError, match="several sets of labels"):
        read_own_data(tmp_path)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    "orientation, points, size",
    [
        (6, TURNED, {}),  # a phone's photo, labelled as it is shown
        (6, TURNED, {"imageWidth": 60, "imageHeight": 120}),
        (3, [[30, 20], [110, 20], [110, 40], [30, 40]], {"imageWidth": 120, "imageHeight": 60}),
        (6, QUAD, {}),  # as in Total-Text
        (8, QUAD, {"imageWidth": 120, "imageHeight": 60}),
    ],
)
def test_labels_and_pixels_agree_under_exif_rotation(tmp_path, suffix, orientation, points, size):
    photo(tmp_path / f"a.{suffix}", orientation)
    write(tmp_path / "a.json", labelme(points, "I", name=f"a.{suffix}", **size))
    (record,) = read_own_data(tmp_path)
    assert is_on_its_ink(read_photo(record), record["labels"][0])


def test_labels_that_fit_either_way_are_on_the_upright_photo(tmp_path):
    photo(tmp_path / "a.jpg", 6)
    write(tmp_path / "a.txt", "20,10,61,10,61,30,20,30,edge")
    assert read_photo(read_own_data(tmp_path)[0]).shape == (120, 60, 3)


def test_a_photo_resized_since_it_was_labelled_is_refused(tmp_path):
    photo(tmp_path / "a.jpg")
    write(tmp_path / "a.json", labelme(QUAD, "Tea", imageWidth=240, imageHeight=120))
    with pytest.raises(InputError, match="was 240 by 120"):
        read_own_data(tmp_path)


def test_a_video_is_named_by_its_file_its_labels_or_its_folder(tmp_path):
    video = labelled.labelled_video(tmp_path)
    write(tmp_path / "video_1_2_3_GT.txt", '"5","Bakery"')
    for path in video, tmp_path / "Video_1_2_3_GT.xml", tmp_path:
        (record,) = read_own_data(path)
        assert (record["video_name"], record["source"]) == ("Video_1_2_3", video)
        assert (len(record["frames"]), record["words"]) == (12, {5: "Bakery"})
    frames = record["frames"][3::4]
    assert all(map(is_on_its_ink, read_photos(frames), (f["labels"][0] for f in frames)))


def test_frames_in_a_folder_must_be_as_many_as_the_labels(tmp_path):
    (tmp_path / "clip").mkdir()
    for frame in labelled.moving_frames(11):
        write_image(tmp_path / "clip" / f"{frame.index + 1}.PNG", frame.image)
    labelled.icdar_xml(tmp_path / "clip.XML", 11)
    (record,) = read_own_data(tmp_path)
    assert all(is_on_its_ink(read_photo(f), f["labels"][0]) for f in record["frames"])
    labelled.icdar_xml(tmp_path / "clip.XML", 22)
    with pytest.raises(InputError, match="labels 22 frames"):
        read_own_data(tmp_path)


@pytest.mark.parametrize(
    "name, codec, start, seeks",
    [
        ("a.mp4", "libx264", 0, True),
        ("cut.mp4", "libx264", -3, True),  # an edit list hides the first frames
        ("a.mkv", "libx264", 0, True),
        ("a.avi", "mjpeg", 0, True),
        ("a.avi", "libx264", 0, False),
        ("a.ts", "libx264", 0, False),
        ("a.h264", "libx264", 0, False),
    ],
)
def test_seeking_gives_the_frames_that_playing_does(
    tmp_path, monkeypatch, name, codec, start, seeks
):
    with av.open(str(path := tmp_path / name), "w") as container:
        options = {"g": "12", "bf": "3", "b_strategy": "0"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 25, options=options)
        stream.width, stream.height, stream.pix_fmt = 160, 64, "yuvj420p"
        for frame in labelled.moving_frames(40):
            picture = av.VideoFrame.from_ndarray(frame.image, format="bgr24")
            picture.pts, picture.time_base = frame.index + start, Fraction(1, 25)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    played = [frame.image for frame in read_frames(path)]
    if seeks:
        monkeypatch.setattr(clips, "read_frames", None)
    assert clips.count_frames(path) == len(played)
    rng = np.random.default_rng(0)
    for wanted in [[0], [len(played) - 1], *rng.integers(len(played), size=(6, 3)).tolist()]:
        clip = clips.read_clip(path, wanted)
        assert all(np.array_equal(clip[index], played[index]) for index in wanted)


def test_check_reports_every_problem_by_file_and_line(tmp_path, capsys):
    lines = {
        f"{FLAT},100,000": None,
        "10,20,90,20,10,40,90,40,bowtie": None,
        f"{FLAT},###": None,
        "10,20,90,20,word": "expected 8 numbers",
        "10,20,90,20,90,20,10,20,flat": "no area",
        "210,20,290,20,290,40,210,40,far": "lies outside",
        "50,20,190,20,190,40,50,40,cut": "runs off",
        "10,40,10,20,90,20,90,40,sideways": "first letter",
        f"{FLAT},Мир": "unknown characters in 'Мир': 'М', 'и', 'р'",
        f"{FLAT},a\x1b[2J": r"'\x1b'",
        "1,20,119,20,119,30,1,30," + "w" * 26: "26 characters",
        f"{FLAT},": "no text",
    }
    photo(tmp_path / "a.jpg"), photo(tmp_path / "spare.jpg"), photo(tmp_path / "b.jpg", 6)
    write(tmp_path / "gt_a.txt", "\n".join(lines))
    for name in "broken.jpg", "gt_broken.txt", "gt_b.txt":
        write(tmp_path / name, "")
    assert main(["check", str(tmp_path)]) == 1
    printed = capsys.readouterr().out.splitlines()
    for number, expected in enumerate(lines.values(), 1):
        found = [line for line in printed if f"gt_a.txt, line {number}:" in line]
        assert [expected in line for line in found] == [True] * bool(expected), found
    assert any("broken.jpg is not" in line for line in printed)
    assert {"photos: 3", "words: 10", "don't-care regions: 1", "problems: 10"} < set(printed)
    assert "photos with no labels, left out: 1" in printed
    assert "photos with an EXIF rotation, turned upright: 1" in printed


def test_check_names_a_photo_that_was_cut_short(tmp_path, capsys):
    path = photo(tmp_path / "a.jpg", size=(600, 600))
    path.write_bytes(path.read_bytes()[:900])
    write(tmp_path / "a.txt", f"{FLAT},Tea")
    assert main(["check", str(tmp_path)]) == 1
    assert "a.jpg: image file is truncated" in capsys.readouterr().out


def test_linked_folders_are_followed_once(tmp_path):
    photo(tmp_path / "elsewhere" / "a.jpg")
    write(tmp_path / "data" / "set.json", coco({"bbox": [10, 20, 80, 20], "text": "Tea"}))
    (tmp_path / "data" / "images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data" / "loop").symlink_to(tmp_path / "data")
    assert [record["coco_id"] for record in read_own_data(tmp_path / "data")] == [7]


def test_check_names_a_tracks_problem_once_and_takes_an_alphabet(tmp_path, capsys):
    video = labelled.labelled_video(tmp_path)
    labelled.icdar_xml(tmp_path / "Video_1_2_3_GT.xml", 12, "Мир")
    assert main(["check", str(video)]) == 1
    printed = capsys.readouterr().out
    assert "frame 1, object 5: unknown" in printed and "problems: 1\n" in printed
    assert main(["check", str(video), "--alphabet", "Мирр"]) == 0


def test_check_names_a_video_that_breaks_off(tmp_path, capsys):
    write_video(path := tmp_path / "a.mkv", labelled.moving_frames(100))
    path.write_bytes(path.read_bytes()[:-1500])
    labelled.icdar_xml(tmp_path / "a.xml", 3)
    assert main(["check", str(tmp_path)]) == 1
    assert "a.mkv breaks off" in capsys.readouterr().out


def test_check_draws_samples_without_pytorch(tmp_path):
    photo(tmp_path / "data" / "a.jpg")
    write(tmp_path / "data" / "a.txt", f"{FLAT},Tea")
    script = (
        "import sys; from spotting.cli.main import main; "
        "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    options = ["check", tmp_path / "data", "--draw", tmp_path / "out", "--samples", "2"]
    subprocess.run([sys.executable, "-c", script, *options], check=True)
    first, second = (read_image(path) for path in (tmp_path / "out").iterdir())
    assert np.array_equal(first[:, :500], second[:, :500]) and first[130, 200].min() > 240
    assert not np.array_equal(first[:, 512:], second[:, 512:])
