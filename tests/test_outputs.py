"""Result files, drawings, and what a notebook shows."""

import csv
import json
import re
import sys
from base64 import b64decode
from pathlib import Path
from zipfile import ZipFile

import av
import numpy as np
import pytest

from spotting import PhotoResult, SpottingError, Track, VideoResult, Word
from spotting.formats.drawing import draw_tracks, draw_words
from spotting.formats.images import load_image
from spotting.formats.photo_outputs import UniqueStems, photo_output
from spotting.formats.spool import spool
from spotting.formats.video import Frame, write_video
from spotting.geometry.ribbons import rectangle
from spotting.results import TrackBox, notebook_preview

AWKWARD = ["=1+1", "+A1", "-2", "@SUM(A1)", " =1", "a;=1", '"a,b"', "Привет", "\x1b[2J", "a\u2028b"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def place(row, column=0):
    return rectangle(10 + 70 * column, 30 + 30 * row, 70 + 70 * column, 50 + 30 * row)


def photo(texts, file="a.jpg", **more):
    words = [Word(text, 0.9, place(row)) for row, text in enumerate(texts)]
    return PhotoResult(file, 200, 400, words, **more)


def track(number, text, first, last, row=0, column=0):
    boxes = [TrackBox(frame, frame / 25, place(row, column)) for frame in range(first, last + 1)]
    return Track(number, text, 0.9, boxes)


def saved(result, name):
    result.save(name)
    return Path(name).read_text(encoding="utf-8-sig")


def video(*tracks):
    return VideoResult("clip.mp4", 200, 400, list(tracks))


def test_json_holds_any_text_and_any_file_name_exactly():
    result = photo(AWKWARD, "caf\udce9\n.jpg")
    (line,) = saved(result, "a.jsonl").splitlines()
    assert [json.loads(line)] == json.loads(saved(result, "a.JSON")) == [result.to_dict()]
    assert [word["text"] for word in json.loads(line)["words"]] == AWKWARD


@pytest.mark.parametrize("count", [0, 1, 3])
def test_tracks_on_disk_are_written_in_order_of_appearance(count):
    tracks = [track(number + 1, AWKWARD[-number], 2 * number, 9) for number in range(count)]
    with spool() as kept:
        for each in reversed(tracks):
            kept.append(each)
        result = VideoResult("clip.mp4", 200, 400, kept)
        assert json.loads(saved(result, "a.json")) == video(*tracks).to_dict()
        lines = saved(result, "a.jsonl").splitlines()
    assert [json.loads(line)["id"] for line in lines] == [each.id for each in tracks]


@pytest.mark.parametrize(
    "result",
    [photo(AWKWARD, "=cmd.jpg"), video(*(track(n, text, 0, 1) for n, text in enumerate(AWKWARD)))],
)
def test_no_cell_of_a_table_is_a_formula(result):
    lines = saved(result, "a.csv").splitlines()
    for delimiter in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    rows = list(csv.DictReader(lines))
    assert [row["text"] for row in rows[5:8]] == ["a;'=1", '"a,b"', "Привет"]
    assert (rows[0]["text"], rows[0]["left"], rows[0]["bottom"]) == ("'=1+1", "10.0", "50.0")


def test_subtitles_show_the_words_in_view_in_lines():
    result = video(
        track(1, "Street", 25, 99, column=1),
        track(2, "High", 25, 99),
        track(3, "Exit", 50, 97, row=2),
        track(4, "Next", 100, 149),
        track(5, "Blink", 90_025, 90_025),
    )
    assert saved(result, "a.srt") == (
        "1\n00:00:01,000 --> 00:00:02,000\nHigh Street\n\n"
        "2\n00:00:02,000 --> 00:00:04,000\nHigh Street\nExit\n\n"
        "3\n00:00:04,000 --> 00:00:06,000\nNext\n\n"
        "4\n01:00:01,000 --> 01:00:01,500\nBlink\n\n"
    )
    assert saved(result, "a.vtt").startswith("WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nHigh Street")


def test_every_word_is_in_a_subtitle_and_no_two_overlap():
    rng = np.random.default_rng(0)
    spans = zip(rng.integers(0, 2000, 150).tolist(), rng.geometric(0.05, 150).tolist(), strict=True)
    tracks = [track(n, f"w{n}", start, start + length) for n, (start, length) in enumerate(spans)]
    video(*tracks).save("a.srt")
    with av.open("a.srt") as file:
        cues = [
            (p.pts, p.pts + p.duration, bytes(p).decode().split()) for p in file.demux() if p.size
        ]
    times = [time for start, end, _ in cues for time in (start, end)]
    assert times == sorted(times)
    assert min(end - start for start, end, _ in cues) >= 499
    for each in tracks:
        shown = [time / 1000 for *span, words in cues if each.text in words for time in span]
        assert each.start - 0.5 <= shown[0] <= each.start + 1e-3
        assert each.end <= shown[-1] <= each.end + 1.1


def test_subtitles_follow_a_players_clock():
    write_video(Path("clip.mp4"), [Frame(0, 10, np.zeros((16, 16, 3), np.uint8))])
    assert "00:00:02,000 -->" in saved(video(track(1, "late", 300, 400)), "a.srt")


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_no_word_is_markup_in_a_subtitle(name):
    text = saved(video(track(1, "<b>&lt;{\\an8}\n\n2\n-->", 0, 30)), name)
    cue = text.strip().splitlines()[-1]
    assert text.count("-->") == 1 and "an8" in cue
    assert not set(cue) & set("<>" if name == "a.vtt" else "<>{}\\")
    assert name == "a.srt" or cue.startswith("&lt;b&gt;&amp;lt;")


def test_photos_that_share_a_name_each_get_an_icdar_file():
    with photo_output(Path("a.zip")) as write:
        for file in ("x/a.jpg", "y/a.jpg"):
            write(photo([file], file))
    with ZipFile("a.zip") as archive:
        assert archive.namelist() == ["res_a.txt", "res_a-2.txt"]
        assert archive.read("res_a-2.txt") == b"10,30,70,30,70,50,10,50,y/a.jpg\n"


def test_names_that_a_file_system_might_confuse_are_kept_apart():
    stems = UniqueStems()
    names = ["a", "A", "a-2", "a", "\u00e9", "e\u0301", "я" * 125, "я" * 124]
    taken = [stems.take(Path(f"{name}.jpg")) for name in names]
    assert taken[:6] == ["a", "A-2", "a-2-2", "a-3", "\u00e9", "e\u0301-2"]
    assert taken[6:] == ["я" * 110, "я" * 110 + "-2"]


def test_an_unknown_extension_lists_the_known_ones():
    with pytest.raises(SpottingError, match=r"must end in \.jsonl, .* or \.html"):
        photo([]).save("a.srt")


def test_accented_and_cyrillic_letters_have_their_own_shapes():
    blank = np.zeros((200, 200, 3), np.uint8)
    drawn = {draw_words(blank, [Word(text, 1, place(1))]).tobytes() for text in "?eéèжЖыїßł"}
    assert len(drawn) == 10


def test_a_cropped_words_caption_is_whole_and_clear_of_the_word():
    crop = np.full((16, 40, 3), 200, np.uint8)
    drawn = draw_words(crop, [Word("Restaurant", 1, rectangle(0, 0, 40, 16))])
    assert (drawn[4:12, 4:36] == 200).all()
    assert drawn[20:, 60:].any() and not drawn[:, -1].any()


def test_tracks_are_drawn_on_their_own_frames_even_if_some_frames_are_missing():
    frames = [Frame(index, 0, np.zeros((200, 200, 3), np.uint8)) for index in (0, 1, 3, 4, 5, 6)]
    drawn = draw_tracks(frames, [track(2, "b", 5, 5), track(1, "a", 1, 3)])
    assert [frame.index for frame in drawn if frame.image.any()] == [1, 3, 5]


def pictures_in(page):
    return [load_image(b64decode(data)) for data in re.findall(r'base64,([^"]+)', page)]


def test_a_notebook_shows_a_photo_that_has_no_file(monkeypatch):
    red = np.full((400, 200, 3), (0, 0, 255), np.uint8)
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    assert notebook_preview(red) is None
    monkeypatch.setitem(sys.modules, "IPython", None)
    page = photo(["<b>"], None, preview=notebook_preview(red))._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert pictures_in(page)[0][-1, -1].tolist() == pytest.approx([0, 0, 255], abs=5)


def test_a_notebook_shows_tracks_with_their_crops():
    result = video(track(1, "<b>", 0, 0), track(2, "later", 1, 1))
    assert "later" in result._repr_html_()  # though the file is gone
    frames = [Frame(n, n / 25, np.full((400, 200, 3), 200 * n, np.uint8)) for n in range(2)]
    write_video(Path("clip.mp4"), frames)
    page = result._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert [crop.mean() for crop in pictures_in(page)] == pytest.approx([0, 200], abs=6)
