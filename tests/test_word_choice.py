"""Rules that choose among readings, on made-up candidates."""

from dataclasses import replace

import numpy as np
import pytest

from spotting.geometry.ribbons import are_neighbours, rectangle, upside_down
from spotting.runtime.crops import read_as_one_word
from spotting.runtime.engines import load_engine
from spotting.runtime.short_words import vouch_for_short_words
from spotting.runtime.upside_down import worth_turning
from spotting.runtime.words import Candidate, choose_words, strength
from spotting.text.decoding import Reading

SPEC = replace(load_engine("glotsformer-s").spec, min_score=0.65, suspicion=1.5, refines=True)


def word(text, left=0, right=84, bottom=20, confidence=0.9, score=0.9, **fields):
    reading = Reading(text, confidence, np.zeros((0, 1)))
    return Candidate(rectangle(left, 0, right, bottom), score, reading, None, **fields)


@pytest.mark.parametrize(
    "odd", [word("I", right=10), word("Market", right=300), word("Market", sure_of_ends=0.4)]
)
def test_an_odd_word_needs_a_surer_detection(odd):
    assert strength(odd, SPEC) < SPEC.min_score < strength(replace(odd, detection_score=0.99), SPEC)
    trusting = replace(SPEC, suspicion=0)
    assert strength(odd, trusting) == pytest.approx(strength(word("Market"), SPEC))


@pytest.mark.parametrize(
    "seven, kept",
    [(word("7", 92, 106), True), (word("7", 300, 314), False), (word("7", 92, 99, 10), False)],
)
def test_a_short_word_is_trusted_beside_a_longer_one_of_its_size(seven, kept):
    words = vouch_for_short_words([word("Market", score=0.99), seven])
    assert (strength(words[1], SPEC) >= SPEC.min_score) == kept


def test_a_line_with_short_words_at_its_ends_is_not_taken_for_one_word():
    parts = [word("sale", 20, 76, score=0.999), word("Street", 84, 168, score=0.999)]
    line = word("5saleStreet2", 0, 188, score=0.98)
    spots = choose_words([line, *parts], replace(SPEC, associates=False), (200, 20))
    assert sorted(reading.text for reading in spots.readings) == ["Street", "sale"]


@pytest.mark.parametrize(
    "found, whole, expected",
    [
        ([], word("Market", confidence=0.4), ["Market"]),
        ([], word("M", confidence=0.8), []),
        ([word("Mark", right=56)], word("Market", confidence=0.6), ["Market"]),
        ([word("Market")], word("Morket", confidence=0.6), ["Market"]),
        ([word("Mark", right=28, bottom=10)], word("Market"), ["Mark"]),
        (
            [word("New", 0, 40, score=1), word("York", 44, score=1)],
            word("NewYork"),
            ["New", "York"],
        ),
    ],
)
def test_a_crops_whole_reading_replaces_a_piece_but_never_two_words(found, whole, expected):
    kept = read_as_one_word(found, (84, 22), lambda quad, refined: whole, SPEC)
    assert [candidate.reading.text for candidate in kept] == expected


def test_neighbours_share_a_line_and_are_close():
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    places = [(70, 0, 100, 20), (-50, 2, -8, 22), (120, 0, 150, 20), (70, 25, 100, 45)]
    others = np.array([rectangle(*place) for place in places]) @ turn
    first = rectangle(0, 0, 60, 20)[None] @ turn
    for either_way in (first, upside_down(first)):
        assert are_neighbours(others, either_way)[:, 0].tolist() == [True, True, False, False]
    assert are_neighbours(others[:0], first).shape == (0, 1)


@pytest.mark.parametrize("score", [0.3, 0.5, 0.6, 0.69, 0.9])
@pytest.mark.parametrize("sure_of_ends", [0.3, 0.8, 1])
def test_a_doubtful_word_is_turned_if_a_reading_could_save_it(score, sure_of_ends):
    found = {"score": score, "sure_of_ends": sure_of_ends}
    saved = strength(word("Market", confidence=1, **found), SPEC) >= SPEC.min_score
    assert worth_turning(word("?e", confidence=0.1, **found), SPEC) == (saved or score == 0.9)


def test_a_doubtful_crop_is_turned_though_it_was_not_detected():
    assert worth_turning(word("?e", confidence=0.1, score=0), SPEC)
