import io
import json
from pathlib import Path

import pytest

from spotting.cli.commands.demo import film, shop_front
from spotting.cli.main import main
from spotting.formats.images import read_image, write_image
from spotting.formats.video import read_frames, write_video


@pytest.fixture
def spotting(tmp_path, monkeypatch):
    """Runs a command in a folder that has a.png and clip.mp4."""
    monkeypatch.chdir(tmp_path)
    write_image(Path("a.png"), shop_front())
    write_video(Path("clip.mp4"), film(shop_front(), 4))
    return lambda line: main([*line.split(), "--model", "glotsformer-s"])


def test_the_demo_prints_words_and_tracks_and_writes_pictures(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    reading, tracking = capsys.readouterr().out.split("$ spotting track")
    assert {"Bakery", "OPEN", "$2.50"} <= set(reading.split())
    assert tracking.count("\t0.00\t1.16\t") == 7
    assert read_image(tmp_path / "spotting-demo.words.jpg").shape == (540, 960, 3)
    assert len(list(read_frames(tmp_path / "spotting-demo.tracks.mp4"))) == 30


def test_read_writes_a_line_for_each_image(spotting):
    assert spotting("read . -o out/results.jsonl") == 0
    (result,) = map(json.loads, Path("out/results.jsonl").read_text().splitlines())
    assert (result["file"], result["width"], result["height"]) == ("a.png", 960, 540)
    word = next(word for word in result["words"] if word["text"] == "OPEN")
    assert set(word) == {"text", "score", "polygon"}
    assert sum(x for x, _ in word["polygon"]) / 4 == pytest.approx(200, abs=8)


def test_track_writes_frames_and_times(spotting):
    assert spotting("track clip.mp4 -o tracks.json") == 0
    result = json.loads(Path("tracks.json").read_text())
    assert (result["file"], result["width"], result["height"]) == ("clip.mp4", 960, 540)
    (track,) = (track for track in result["tracks"] if track["text"] == "OPEN")
    assert set(track) == {"id", "text", "score", "start", "end", "boxes"}
    assert [(box["frame"], box["time"]) for box in track["boxes"]] == [
        (0, 0),
        (1, 0.04),
        (2, 0.08),
        (3, 0.12),
    ]


def test_a_broken_image_is_named_and_the_rest_are_read(spotting, capsys):
    Path("broken.jpg").write_text("no picture")
    assert spotting("read broken.jpg missing.jpg a.png") == 1
    printed = capsys.readouterr()
    assert "broken.jpg" in printed.err and "missing.jpg" in printed.err
    assert "a.png\tOPEN" in printed.out


def test_output_survives_a_terminal_that_lacks_a_character(spotting, monkeypatch):
    Path("é.png").symlink_to("a.png")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert spotting("read é.png a.png") == 0
    terminal.flush()
    assert b"\\xe9.png\tOPEN" in terminal.buffer.getvalue()


def test_images_that_share_a_name_get_their_own_drawings(spotting):
    write_image(Path("a.jpg"), shop_front())
    assert spotting("read a.png a.jpg --draw drawn") == 0
    assert sorted(path.name for path in Path("drawn").iterdir()) == ["a-2.words.jpg", "a.words.jpg"]


@pytest.mark.parametrize(
    "line, message",
    [
        ("track clip.mp4 --draw ./clip.mp4", "also an input"),
        ("read a.png -o a.png", ".jsonl"),
        ("read a.png -o link.jsonl", "also an input"),
        ("read missing.png -o earlier.jsonl", "missing.png"),
        ("track missing.mp4 -o earlier.json", "missing.mp4"),
        ("track earlier.jsonl -o earlier.json", "earlier.jsonl"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(spotting, capsys, line, message):
    Path("link.jsonl").symlink_to("a.png")
    for name in ("earlier.json", "earlier.jsonl"):
        Path(name).write_text("earlier results")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert spotting(line) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("model", ["nonsense", ".", "missing.pth", "broken.yaml"])
def test_a_bad_model_gets_a_message(spotting, capsys, model):
    Path("broken.yaml").write_text("MODEL: {NO_SUCH_KEY: 1}")
    assert main(["read", "a.png", "--model", model]) == 1
    assert capsys.readouterr().err.startswith("spotting: ")
