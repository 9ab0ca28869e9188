"""The HTML report, in a real browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from spotting import PhotoResult, Track, VideoResult, Word
from spotting.formats.images import write_image
from spotting.formats.photo_outputs import photo_output
from spotting.formats.video import Frame, write_video
from spotting.geometry.ribbons import rectangle
from spotting.results import TrackBox

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "gpu quic background-networking component-update sync"
BOX = rectangle(40, 30, 120, 60)
MARKUP = "</script><img src=x onerror=document.title='run'><!--"
GREY_AT_CENTRE = """(picture) => {
  const pen = document.createElement("canvas").getContext("2d");
  pen.drawImage(picture, 0, 0, 9, 9);
  return pen.getImageData(4, 4, 1, 1).data[1];
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS.split())]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Opens report.html once all its sources are gone. It may ask for nothing and log no error."""
    monkeypatch.chdir(tmp_path)
    page, problems = browser.new_page(), []
    expect.set_options(timeout=30_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    inside = ("blob:", "data:", (tmp_path / "report.html").as_uri())
    page.on("request", lambda asked: asked.url.startswith(inside) or problems.append(asked.url))

    def visit():
        for source in set(Path().iterdir()) - {Path("report.html")}:
            source.unlink()
        page.goto(inside[-1])
        return page

    yield visit
    page.close()
    assert problems == []


def grey(level):
    return np.full((90, 160, 3), level, np.uint8)


def write_photos(photos):
    with photo_output(Path("report.html"), len(photos)) as write:
        for number, (name, texts) in enumerate(photos.items(), 1):
            write_image(Path(name), grey(50 * number))
            write(PhotoResult(name, 160, 90, [Word(text, 0.9, BOX) for text in texts]))


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    return page.locator(".hit .word").all_text_contents()


def grey_of(picture):
    expect(picture).to_have_js_property("complete", True)
    return picture.evaluate(GREY_AT_CENTRE)


def test_a_word_is_found_with_its_crop_and_a_click_shows_its_photo(visit):
    write_photos({"a.png": ["Cafeteria", "Exit"], "b #1.png": ["CAFÉ", "Open"], "c.png": []})
    page = visit()
    expect(page.locator("#summary")).to_have_text("4 words in 3 photos, 1 of them with no text")
    assert search(page, "cafe") == ["CAFÉ", "Cafeteria"]
    hit = page.locator(".hit").first
    expect(hit).to_contain_text("b #1.png")
    assert grey_of(hit.locator("img")) == pytest.approx(100, abs=6)
    assert grey_of(page.locator("#photo")) == pytest.approx(50, abs=6)

    hit.click()
    expect(page.locator("#place")).to_have_text("b #1.png")
    expect(page.locator("#original")).to_have_attribute("href", "b%20%231.png")
    assert grey_of(page.locator("#photo")) == pytest.approx(100, abs=6)
    photo, outline = (page.locator(name).bounding_box() for name in ("#photo", "polygon.chosen"))
    centre = (outline["x"] + outline["width"] / 2 - photo["x"]) / photo["width"]
    assert centre == pytest.approx(0.5, abs=0.01)

    page.keyboard.press("ArrowDown")
    expect(page.locator("#place")).to_have_text("a.png")
    assert sorted(search(page, "caf exit")) == ["Cafeteria", "Exit"]
    assert search(page, "opem") == ["Open"]
    expect(page.locator("#count")).to_contain_text("similar")
    assert search(page, ".*") == []


def test_no_word_or_file_name_becomes_markup(visit):
    name = 'javascript:<img src=x onerror=alert(1)>".png'
    write_photos({name: [MARKUP]})
    page = visit()
    assert search(page, "script") == [MARKUP]
    expect(page.locator("#place")).to_have_text(name)
    assert page.locator("img").count() == 2  # the crop and the photo
    assert page.locator("#original").evaluate("(link) => link.protocol") == "file:"


def test_a_long_list_is_shown_a_page_at_a_time(visit):
    write_photos({"a.png": [f"word{number}" for number in range(150)]})
    page = visit()
    expect(page.locator(".hit")).to_have_count(100)
    page.locator("#more").scroll_into_view_if_needed()
    expect(page.locator(".hit")).to_have_count(150)


@pytest.mark.parametrize("start", [0, 5])
def test_a_click_jumps_to_the_frame_that_has_the_word(visit, start):
    """Each frame's grey tells its number, and the frames come at uneven times."""
    times = [start + index / 25 + (index > 10) for index in range(20)]
    write_video(Path("clip.mkv"), [Frame(n, time, grey(12 * n)) for n, time in enumerate(times)])
    frames = {"first": 0, "brief": 13, MARKUP: 16, "last": 19}
    tracks = [Track(n, text, 0.9, [TrackBox(n, times[n], BOX)]) for text, n in frames.items()]
    VideoResult("clip.mkv", 160, 90, tracks, 20, "It <b>broke</b>.").save("report.html")
    page = visit()
    expect(page.locator("#fault")).to_have_text("It <b>broke</b>.")
    video = page.locator("video")
    for text, frame in reversed(frames.items()):
        assert search(page, text[:5]) == [text]
        assert grey_of(page.locator(".hit img")) == pytest.approx(12 * frame, abs=5)
        expect(page.locator(".hit")).to_contain_text(f"0:0{times[frame] - start:.1f}")
        page.locator(".hit").click()
        expect(video).to_have_js_property("seeking", False)
        expect(video).to_have_js_property("readyState", 4)
        assert video.evaluate(GREY_AT_CENTRE) == pytest.approx(12 * frame, abs=5)
        assert page.locator("polygon").all_text_contents() == [text]
    page.get_by_role("button", name="Play").click()
    expect(video).to_have_js_property("ended", True)


def test_a_report_with_no_text_says_so_even_if_its_video_was_gone(visit):
    VideoResult("gone.mp4", 160, 90, []).save("report.html")
    expect(visit().locator("#count")).to_have_text("No text was found")
