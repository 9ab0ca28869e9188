import numpy as np
import pytest

from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.metrics.stills import Counts, count_matches, summarise, texts_agree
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
