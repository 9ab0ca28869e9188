import numpy as np
import pytest

from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.metrics.photo_sets import score_photos
from spotting.metrics.stills import Counts, Rules, count_matches, summarise
from spotting.metrics.texts import dictionary_word, texts_agree
from spotting.results import Word


def label(text, left=0, right=100):
    return Label(rectangle(left, 0, right, 10), text)


def word(text, left=0, right=100):
    return Word(text, 1.0, rectangle(left, 0, right, 10))


@pytest.mark.parametrize(
    "truth, prediction, agree",
    [
        ("Exit", "EXIT", True),
        ("(Exit)", "exit", True),
        ("(Exit)", "exit)", True),
        ("Exit", "Exit!", False),
        ("Exit!!", "Exit", False),
        ("Joe's", "Joes", False),
        ("$5", "5", False),
    ],
)
def test_which_texts_agree(truth, prediction, agree):
    assert texts_agree(truth, prediction) == agree


def test_overlap_must_be_strictly_over_half():
    assert count_matches([label("a")], [word("a", 0, 50)]) == Counts(1, 1, 0, 0)
    assert count_matches([label("a")], [word("a", 0, 51)]) == Counts(1, 1, 1, 1)


def test_the_first_prediction_uses_up_the_word_even_if_misread():
    assert count_matches([label("a")], [word("b", 0, 70), word("a")]) == Counts(1, 2, 1, 0)


def test_a_prediction_is_forgiven_only_inside_one_dont_care_word():
    halves = [label("###", 0, 50), label("###", 50, 100)]
    assert count_matches(halves, [word("a", 10, 30), word("b")]) == Counts(0, 1, 0, 0)


def test_dont_care_comes_before_matching():
    assert count_matches([label("a"), label("###")], [word("a")]) == Counts(1, 0, 0, 0)


def test_empty_and_degenerate_input():
    point = Label(np.array([[5.0, 5.0]]), "###")
    bow_tie = Word("a", 1.0, rectangle(0, 0, 100, 10)[[0, 2, 1, 3]])
    assert count_matches([], []) == Counts()
    assert count_matches([point, label("a")], [bow_tie]) == Counts(1, 1, 0, 0)
    assert summarise([])["detection"]["F"] == 0


def test_counts_are_pooled_over_photos():
    scores = summarise([Counts(1, 1, 1, 1), Counts(9, 4, 3, 1)])
    assert scores["detection"] == pytest.approx({"precision": 80, "recall": 40, "F": 160 / 3})
    assert scores["end_to_end"] == pytest.approx({"precision": 40, "recall": 20, "F": 80 / 3})


@pytest.mark.parametrize(
    "truth, expected",
    [
        ("Joe's", "Joe"),
        ("-(Café)", "Café"),
        ("HI-TEC", "HI-TEC"),
        ("Ωμέγα", "Ωμέγα"),
        ("It's", "###"),
        ("B52s", "###"),
        ("and/or", "###"),
        ("axb×", "###"),
        ("###", "###"),
    ],
)
def test_what_word_spotting_expects(truth, expected):
    assert dictionary_word(truth) == expected


def test_word_spotting_forgives_predictions_on_other_words():
    truth = {"a": [label("Joe's"), label("24", 200, 300)]}
    found = {"a": [word("joe"), word("wrong", 200, 300)]}
    assert score_photos("word-spotting", truth, found)["F"] == 100
    assert score_photos("end-to-end", truth, found)["F"] == 0
    assert score_photos("detection", truth, found)["matches"] == 2


@pytest.mark.parametrize(
    "truth, prediction, read",
    [("Joe's", "JOES!", 1), ("$5", "5", 1), ("Cafe\u0301", "café", 1), ("Café", "Cafe", 0)],
)
def test_comparing_letters_and_digits_alone(truth, prediction, read):
    rules = Rules(letters_and_digits=True)
    assert count_matches([label(truth)], [word(prediction)], rules).read == read


def test_loose_position_needs_one_centre_inside_the_other():
    def read(left, right):
        return count_matches([label("a")], [word("a", left, right)], Rules(loose=True)).read

    assert [read(80, 110), read(40, 400), read(90, 400)] == [1, 1, 0]


def test_a_loose_neighbour_does_not_use_up_a_word():
    labels, words = [label("a"), label("b", 100, 200)], [word("b", 0, 300), word("a", 0, 30)]
    assert count_matches(labels, words, Rules(loose=True)) == Counts(2, 2, 2, 2)


def test_exactly_half_is_not_forgiven_whatever_the_rounding():
    dont_care = Label(rectangle(547, 123, 565, 141), "###")
    half_inside = Word("a", 1.0, np.array([[567, 123], [531, 124], [532, 137], [568, 136]]))
    assert count_matches([dont_care], [half_inside]).predictions == 1


@pytest.mark.parametrize(
    "labels, words, precision, recall",
    [
        ([(0, 100)], [(0, 75)], 100, 100),
        ([(0, 100)], [(0, 70)], 0, 0),
        ([(0, 100)], [(0, 40), (50, 100)], 80, 80),
        ([(0, 100)], [(0, 30), (70, 100)], 0, 0),
        ([(0, 40), (50, 100), (200, 300)], [(0, 100)], 80, 160 / 3),
        ([(0, 100)], [(0, 70), (90, 300)], 50, 100),
        ([(0, 100)], [], 0, 0),
        ([], [(0, 100)], 0, 0),
    ],
    ids=["whole", "short", "split", "gappy", "merged", "one piece", "none", "no words"],
)
def test_deteval(labels, words, precision, recall):
    truth = {"a": [label("a", *span) for span in labels] + [label("###", 500, 600)]}
    found = {"a": [word("", *span) for span in words] + [word("", 500, 590)]}
    scores = score_photos("deteval", truth, found)
    assert (scores["precision"], scores["recall"]) == pytest.approx((precision, recall))
