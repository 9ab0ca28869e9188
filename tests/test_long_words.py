"""Words that are longer than a small detector knows."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from spotting import Spotter
from spotting.geometry.ink import Run, follow_ink, stand_clear
from spotting.geometry.ribbons import rectangle
from spotting.runtime.engines import load_engine
from spotting.runtime.long_words import join_pieces
from spotting.runtime.words import Candidate, choose_words
from spotting.text.decoding import Reading

NO_PROBS = np.zeros((0, 1))
ADDRESS = "www.cornerbakery.com/menu/bread-and-cakes/today"
CODE = "7KD42-MX93A-H6TR8-E5NB2-W4PZ7-3CFY9"
SIZE, LEFT, TOP = 30, 60, 300
FACE = ImageFont.load_default(SIZE)


def written(*lines, underlined=False):
    page = Image.new("RGB", (1200, 700), (225, 230, 235))
    for row, line in enumerate(lines):
        ImageDraw.Draw(page).text((LEFT, TOP + 40 * row), line, (40, 30, 30), FACE)
    if underlined:
        ImageDraw.Draw(page).line((LEFT, TOP + 33, 1100, TOP + 33), (40, 30, 30), 2)
    return np.array(page)


def run_of(part, line):
    start = LEFT + FACE.getlength(line[: line.index(part)]) + 1j * (TOP + 0.62 * SIZE)
    return Run(start, start + FACE.getlength(part), 0.95 * SIZE)


def piece_of(part, line):
    return Candidate(run_of(part, line).quad(), 0.9, Reading(part, 0.9, NO_PROBS), None)


@pytest.mark.parametrize("degrees, inverted, underlined", [(0, 0, 0), (9, 1, 0), (-6, 0, 1)])
@pytest.mark.parametrize("part", ["www.c", "menu", "today"])
def test_ink_is_followed_to_the_spaces_and_no_further(part, degrees, inverted, underlined):
    line = f"Visit {ADDRESS} or call"
    turn = cv2.getRotationMatrix2D((600, 350), degrees, 1)
    page = written(line, "in the line below it there are other words", underlined=underlined)
    page = cv2.warpAffine(page, turn, (1200, 700), borderMode=cv2.BORDER_REPLICATE)
    piece, whole = (
        Run.of_quad(cv2.transform(run_of(text, line).quad()[None], turn)[0])
        for text in (part, ADDRESS)
    )
    found = follow_ink(
        255 - page if inverted else page,
        piece,
        SIZE / 2,
        np.array([piece.start, piece.end, whole.start, whole.end]),
    )
    assert abs(found.start - whole.start) < 7 and abs(found.end - whole.end) < 7


@pytest.mark.parametrize(
    "text, confidence, joins",
    [(ADDRESS, 0.2, True), (ADDRESS, 1e-6, False), ("x" * 40, 1, False), (ADDRESS[:20], 1, False)],
)
def test_pieces_give_way_only_to_a_reading_that_bears_them_out(text, confidence, joins):
    line = f"Visit {ADDRESS}"
    pieces = [piece_of(part, line) for part in ("Visit", "bakery", "cakes")]

    def read(quad):
        return Candidate(quad, 0, Reading(text, confidence, NO_PROBS), None)

    texts = [word.reading.text for word in join_pieces(written(line), pieces, read)]
    assert texts == (["Visit", ADDRESS] if joins else ["Visit", "bakery", "cakes"])


def test_only_a_word_with_room_at_both_ends_stands_clear():
    line = f"Visit  Paris  {ADDRESS}"
    runs = [run_of(part, line) for part in ("Visit", "Paris", "www.c", "menu", "today")]
    assert stand_clear(written(line), runs).tolist() == [True, True, False, False, False]


def test_two_words_with_a_speck_between_them_stay_apart():
    line = "TECHNOLOGICAL.DIAGNOSIS"
    pieces = [piece_of(part, line) for part in line.split(".")]
    assert join_pieces(written(line), pieces, lambda _: piece_of(line, line)) == pieces


def test_a_piece_on_blank_ground_or_off_the_picture_is_left_alone():
    pieces = [piece_of("bakery", ADDRESS)]
    for picture in (written(), np.zeros((1, 1, 3), np.uint8), np.zeros((3, 40000, 3), np.uint8)):
        assert join_pieces(picture, pieces, pytest.fail) == pieces


@pytest.fixture(scope="module", params=["commuspotter-s", "glotsformer-s"])
def spotter(request):
    return Spotter(request.param)


@pytest.mark.parametrize("word", [ADDRESS, CODE])
def test_a_long_word_comes_out_whole_and_its_neighbours_apart(spotter, word):
    plain = "Fresh bread delivered every morning before seven"
    words = spotter.read(written(f"Enter {word} here", plain)).words
    *others, longest = sorted((word.text for word in words), key=len)
    assert Levenshtein.distance(longest.lower(), word.lower()) <= 3
    assert sorted(others) == sorted(["Enter", "here", *plain.split()])


def test_a_long_word_may_run_sideways(spotter):
    (word,) = spotter.read(np.rot90(written(ADDRESS))).words
    assert Levenshtein.distance(word.text.lower(), ADDRESS) <= 3


@pytest.mark.parametrize(
    "score, expected", [(0.85, ["every", "morning"]), (0.98, ["everymorning"])]
)
def test_two_words_beat_their_union_only_if_far_surer(score, expected):
    line = "every morning"
    parts = [replace(piece_of(part, line), detection_score=0.99) for part in line.split()]
    union = Candidate(
        run_of(line, line).quad(), score, Reading("everymorning", 0.9, NO_PROBS), None
    )
    spec = replace(load_engine("glotsformer-s").spec, associates=False)
    spots = choose_words([union, *parts], spec, (1200, 700))
    assert sorted(reading.text for reading in spots.readings) == expected


@pytest.mark.parametrize("bars, others, left", [(4, 0, 4), (9, 1, 1), (7, 7, 14)])
def test_bars_are_words_unless_there_is_little_else(bars, others, left):
    words = [
        Candidate(
            rectangle(0, 30 * row, 40, 30 * row + 20), 0.9, Reading(text, 0.9, NO_PROBS), None
        )
        for row, text in enumerate(["II"] * bars + ["Stage"] * others)
    ]
    spec = replace(load_engine("glotsformer-s").spec, associates=False)
    assert len(choose_words(words, spec, (1200, 700)).readings) == left
