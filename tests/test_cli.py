import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest

from spotting.cli.commands import read, track
from spotting.cli.commands.demo import film, shop_front
from spotting.cli.main import main
from spotting.formats.images import read_image, write_image
from spotting.formats.video import Frame, read_frames, write_video

SIGN = np.ascontiguousarray(shop_front()[220:380, 60:380])  # says OPEN
BLANK = np.full_like(SIGN, 128)


@pytest.fixture
def spotting(tmp_path, monkeypatch):
    """Runs a command in a folder that has a.png and clip.mp4."""
    monkeypatch.chdir(tmp_path)
    write_image(Path("a.png"), SIGN)
    write_video(Path("clip.mp4"), film(SIGN, 4))
    return lambda line: main(line.split(" "))


def loaded(name):
    return json.loads(Path(name).read_text())


def test_the_demo_prints_lines_and_tracks_and_writes_pictures(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    reading, tracking = capsys.readouterr().out.split("$ spotting track")
    assert "\nCorner Bakery\nOPEN\nFresh bread\nCoffee $2.50\n" in reading
    assert tracking.count("\t0.00\t1.16\t") == 7
    assert read_image(tmp_path / "spotting-demo.words.jpg").shape == (540, 960, 3)
    assert len(list(read_frames(tmp_path / "spotting-demo.tracks.mp4"))) == 30


def test_read_writes_every_format_in_one_run(spotting, capsys):
    write_image(Path("blank.png"), BLANK)
    assert spotting("read . -o out/r.jsonl -o r.json -o r.csv -o r.txt -o r.zip -o r.html") == 0
    assert capsys.readouterr() == ("", "")
    result, blank = map(json.loads, Path("out/r.jsonl").read_text().splitlines())
    assert loaded("r.json") == [result, blank]
    assert (result["file"], result["width"], result["height"]) == ("a.png", 320, 160)
    (word,) = result["words"]
    assert set(word) == {"text", "score", "line", "polygon"}
    assert np.mean(word["polygon"], 0) == pytest.approx([140, 80], abs=8)
    assert (blank["text"], blank["words"]) == ("", [])
    assert Path("r.txt").read_text() == "a.png\tOPEN\n"
    assert "a.png,0,OPEN," in Path("r.csv").read_text()
    assert ZipFile("r.zip").namelist() == ["res_a.txt", "res_blank.txt"]
    assert '"OPEN"' in Path("r.html").read_text()


@pytest.mark.parametrize("option", ["", " --every-frame"])
def test_track_writes_every_format_in_one_run(spotting, option):
    names = [f"t.{kind}" for kind in "json jsonl csv txt srt vtt xml html".split()]
    assert spotting(f"track clip.mp4{option} -o t.zip -o " + " -o ".join(names)) == 0
    result = loaded("t.json")
    assert (result["file"], result["width"], result["height"]) == ("clip.mp4", 320, 160)
    (found,) = result["tracks"]
    assert set(found) == {"id", "text", "score", "start", "end", "boxes"}
    assert [(box["frame"], box["time"]) for box in found["boxes"]] == [
        (n, n / 25) for n in range(4)
    ]
    assert all("OPEN" in Path(name).read_text() for name in names)
    assert ZipFile("t.zip").namelist() == ["res_clip.xml", "res_clip.txt"]


@pytest.mark.parametrize("command", ["read a.png", "track clip.mp4"])
def test_a_lexicon_and_an_allow_list_change_what_is_read(spotting, capsys, command):
    Path("words.txt").write_text("OVEN\nstation\n")
    assert spotting(f"{command} --lexicon words.txt") == 0
    assert capsys.readouterr().out.endswith("OVEN\n")
    assert spotting(f"{command} --characters ENOP") == 0
    assert capsys.readouterr().out.endswith("OPEN\n")
    assert spotting(f"{command} --characters 0ENP") == 0
    assert "O" not in capsys.readouterr().out


def test_a_word_is_found_after_a_long_stretch_with_no_text(spotting, capsys):
    images = [BLANK] * 100 + [SIGN] * 20 + [BLANK] * 20
    write_video(Path("long.mp4"), (Frame(n, n / 25, image) for n, image in enumerate(images)))
    assert spotting("track long.mp4") == 0
    _, start, end, text = capsys.readouterr().out.split()
    assert (float(start), float(end), text) == (
        pytest.approx(4, 0.03),
        pytest.approx(4.76, 0.03),
        "OPEN",
    )


def test_broken_inputs_are_named_and_the_rest_are_read(spotting, capsys):
    Path("broken.jpg").write_text("no picture")
    Path("empty").mkdir()
    assert spotting("read broken.jpg missing.jpg empty clip.mp4 a.png") == 1
    printed = capsys.readouterr()
    assert all(name in printed.err for name in ("broken.jpg", "missing.jpg", "empty", "track"))
    assert printed.out == "a.png\tOPEN\n"


def test_a_truncated_video_gives_its_tracks_so_far(spotting, capsys):
    write_video(path := Path("cut.mkv"), film(SIGN, 24), g="1")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert spotting("track cut.mkv -o t.json -o t.html --draw drawn.mp4") == 1
    result = loaded("t.json")
    last = result["frames"] - 1
    assert f"breaks off after frame {last}" in result["fault"]
    assert result["fault"] in capsys.readouterr().err
    assert [(t["text"], t["boxes"][-1]["frame"]) for t in result["tracks"]] == [("OPEN", last)]
    assert len(list(read_frames(Path("drawn.mp4")))) == last + 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_finished_photos_in_valid_files(spotting, monkeypatch, capsys, number):
    def press_once(*arguments):
        monkeypatch.setattr(read, "_draw", lambda *_: True)
        signal.raise_signal(number)
        return True

    monkeypatch.setattr(read, "_draw", press_once)
    before = signal.signal(number, signal.default_int_handler)  # a background job ignores SIGINT
    assert spotting("read" + " a.png" * 999 + " -o r.json -o r.zip -o r.html --draw .") == 130
    assert signal.signal(number, before) is signal.default_int_handler
    count = len(loaded("r.json"))
    assert f"Stopped after {count} of 999" in capsys.readouterr().err
    assert 0 < count == len(ZipFile("r.zip").namelist()) == Path("r.html").read_text().count("OPEN")


def test_ctrl_c_keeps_the_tracks_so_far(spotting, monkeypatch):
    def pressed_at_frame_three(video):
        for frame in read_frames(video):
            if frame.index == 3:
                signal.raise_signal(signal.SIGTERM)
            yield frame

    monkeypatch.setattr(track, "read_frames", pressed_at_frame_three)
    assert spotting("track clip.mp4 -o t.json -o t.xml") == 130
    result = loaded("t.json")
    assert [(found["text"], len(found["boxes"])) for found in result["tracks"]] == [("OPEN", 3)]
    assert "Stopped after frame 2" in result["fault"]
    assert len(ElementTree.parse("t.xml").findall("frame/object")) == 3


def test_a_closed_pipe_ends_the_run_in_silence(spotting):
    reading, writing = os.pipe()
    os.close(reading)
    program = "from spotting.cli.main import main; raise SystemExit(main(['read', '.', '.']))"
    ended = subprocess.run([sys.executable, "-c", program], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.parametrize("line, total", [("read a.png a.png", 2), ("track clip.mp4", 4)])
def test_a_terminal_gets_a_progress_bar_on_standard_error(
    spotting, monkeypatch, capsys, line, total
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert spotting(line) == 0
    printed = capsys.readouterr()
    assert f"/{total} [00:00<" in printed.err  # time spent, and time left
    assert all(line.endswith("\tOPEN") for line in printed.out.splitlines())


def test_a_name_cannot_command_the_terminal_or_break_its_encoding(spotting, monkeypatch, capsys):
    Path("é\x1b[2J\n.png").symlink_to("a.png")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert spotting("read é\x1b[2J\n.png \x9b\x07.png") == 1
    assert terminal.buffer.getvalue() == b"\\xe9\\u001b[2J\\u000a.png\tOPEN\n"
    with pytest.raises(SystemExit):
        spotting("track clip.mp4 \x1b[2J")
    assert not set(capsys.readouterr().err) & set("\x1b\x9b\x07")


def test_images_that_share_a_name_get_their_own_drawings(spotting):
    write_image(Path("a.jpg"), SIGN)
    assert spotting("read a.png a.jpg --draw drawn") == 0
    assert sorted(path.name for path in Path("drawn").iterdir()) == ["a-2.words.jpg", "a.words.jpg"]


@pytest.mark.parametrize(
    "line, message",
    [
        ("track clip.mp4 --draw ./clip.mp4", "also an input"),
        ("track . -o link.jsonl", "also an input"),
        ("read a.png -o a.png", ".jsonl"),
        ("read a.png -o link.jsonl", "also an input"),
        ("read a.png --lexicon earlier.txt -o earlier.txt", "also an input"),
        ("read a.png -o new.json -o x/../new.json", "another output"),
        ("read a.png -o earlier.txt/new.json", "not a folder"),
        ("read a.png --draw a.png", "not a folder"),
        ("read a.png --lexicon missing.txt -o earlier.txt", "missing.txt"),
        ("read missing.png -o earlier.txt", "missing.png"),
        ("track missing.mp4 -o earlier.json", "missing.mp4"),
        ("track earlier.txt -o earlier.json", "earlier.txt"),
        ("read a.png --model nonsense", "nonsense"),
        ("read a.png --model .", "not a model"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(spotting, capsys, line, message):
    Path("link.jsonl").symlink_to("a.png")
    for name in ("earlier.json", "earlier.txt"):
        Path(name).write_text("earlier results")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert spotting(line) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("model", ["missing.pth", "broken.yaml"])
def test_a_bad_detectron2_model_gets_a_message(spotting, capsys, model):
    Path("broken.yaml").write_text("MODEL: {NO_SUCH_KEY: 1}")
    assert spotting(f"read a.png --model {model}") == 1
    assert capsys.readouterr().err.startswith("spotting: ")
