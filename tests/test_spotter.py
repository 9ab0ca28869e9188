"""The shipped models through `Spotter`, with default settings."""

import pickle
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from spotting import Spotter, SpottingError
from spotting.cli.commands.demo import film, shop_front
from spotting.errors import InputError
from spotting.formats.video import write_video
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import spot
from spotting.runtime.workers import map_in_order

DEMO_TEXT = "Corner Bakery\nOPEN\nFresh bread\nCoffee $2.50"


@pytest.fixture(scope="module", params=["commuspotter-s", "glotsformer-s"])
def spotter(request):
    return Spotter(request.param)


def written(text, size, shape, place):
    image = np.full((*shape, 3), 225, np.uint8)
    cv2.putText(image, text, place, (40, 30, 30), cv2.FontFace("sans"), size, 500)
    return image


def test_every_kind_of_source_gives_the_same_words(spotter, tmp_path):
    bgr = shop_front()
    picture, path = Image.fromarray(bgr[..., ::-1]), tmp_path / "a.png"
    picture.save(path)
    results = list(spotter.read_all([path, str(path), path.read_bytes(), picture, bgr]))
    assert [result.text for result in results] == [DEMO_TEXT] * 5
    assert [result.file for result in results] == [str(path)] * 2 + [None] * 3


def test_a_sign_that_fills_the_frame_is_read(spotter):
    assert spotter.read(written("STOP", 1100, (1500, 3000), (90, 1150))).text == "STOP"


def test_small_print_in_a_large_photo_is_read_once_wherever_it_is(spotter):
    photo = np.full((3000, 4000, 3), 225, np.uint8)
    for number in range(12):  # a diagonal, which crosses the tiles' seams
        line = written("Best before", 20, (40, 130), (5, 28))
        photo[230 * number :, 325 * number :][:40, :130] = line
    assert [word.text for word in spotter.read(photo).words] == ["Best", "before"] * 12


def test_a_page_reads_alike_with_its_tiles_on_one_core_or_several():
    page = np.full((200, 2900, 3), 255, np.uint8)
    texts = [["garden", "market", "station"][(n + n // 23) % 3] for n in range(4 * 23)]
    for n, text in enumerate(texts):
        corner = (20 + n % 23 * 123 + n // 23 * 17, 40 + n // 23 * 45)
        cv2.putText(page, text, corner, (0, 0, 0), cv2.FontFace("sans"), 22)
    for threads in (1, 3):
        assert sorted(word.text for word in Spotter(threads=threads).read(page).words) == sorted(
            texts
        )


def test_a_tiny_cropped_word_is_read(spotter):
    assert spotter.read(written("Exit", 16, (14, 34), (1, 13))).text == "Exit"


def test_a_crop_that_no_detector_finds_is_judged_by_its_reading():
    engine = load_engine("commuspotter-s")
    engine.spec = replace(engine.spec, min_score=1.5)
    spots = spot(written("Market", 30, (34, 104), (3, 27)), engine)
    (word,), (reading,) = spots.words(), spots.readings
    assert (word.text, word.score) == ("Market", pytest.approx(reading.confidence, abs=0.001))


def test_digits_are_read_the_same_way_up_as_their_neighbour(spotter):
    sign = np.rot90(written("Platform 900", 40, (300, 400), (60, 160)), 2)
    assert {word.text for word in spotter.read(sign).words} == {"Platform", "900"}


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turned_words_are_read(spotter, turns):
    sign = np.rot90(written("Market", 50, (300, 400), (100, 160)), turns)
    assert spotter.read(sign).text == "Market"


def test_a_long_address_comes_out_whole():
    address = "www.cornerbakery.com/menu"
    assert Spotter().read(written(address, 34, (300, 900), (30, 160))).text == address


def test_pictures_without_text_have_no_words(spotter):
    rng = np.random.default_rng(0)
    for shape in ((1, 1), (2, 900), (40, 120), (500, 700)):
        for grain in (2, 12, 60):
            noise = rng.integers(0, 255, (grain, grain, 3), np.uint8)
            assert spotter.read(cv2.resize(noise, shape[::-1])).words == []


def test_a_bad_image_in_a_batch_gives_its_error_in_its_place():
    first, broken, last = Spotter().read_all([shop_front(), b"no picture", shop_front()])
    assert first.text == last.text == DEMO_TEXT and isinstance(broken, InputError)
    with pytest.raises(SpottingError, match="list"):
        Spotter().read_all("a.jpg")


def test_a_spotter_that_has_been_used_can_go_to_another_process():
    spotter = Spotter(lexicon=["OVEN"], threads=1)
    text = spotter.read(shop_front()).text
    assert "OVEN" in text and pickle.loads(pickle.dumps(spotter)).read(shop_front()).text == text


def test_key_frames_give_the_tracks_that_every_frame_gives(spotter, tmp_path):
    write_video(tmp_path / "a.mp4", film(shop_front(), 14))
    quick, thorough = (
        {track.text: track for track in spotter.track(tmp_path / "a.mp4", every).tracks}
        for every in (False, True)
    )
    assert set(quick) == set(thorough) == set(DEMO_TEXT.split())
    for text, track in quick.items():
        centres = [[box.polygon.mean(0) for box in t.boxes] for t in (track, thorough[text])]
        np.testing.assert_allclose(*centres, atol=4)


def test_workers_keep_order_and_stay_only_a_little_ahead():
    taken = []

    def numbers():
        for number in range(50):
            taken.append(number)
            yield number
        raise InputError("the end")

    results = map_in_order(lambda n: time.sleep(0.002 * (n % 3)) or n, numbers(), 2)
    for expected in range(50):
        assert next(results) == expected and len(taken) <= expected + 6
    with pytest.raises(InputError):
        next(results)
