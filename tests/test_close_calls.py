import string

import numpy as np
import pytest

from spotting.text.alphabet import Alphabet
from spotting.text.close_calls import settle
from spotting.text.decoding import Reading
from spotting.text.letter_model import LetterModel, plain_letters
from spotting.tracking.reading import PooledProbabilities

ALPHABET = Alphabet()


def reading(text, alphabet=ALPHABET, doubts=None):
    """`doubts` gives a place its other character, or "" for none, and that one's probability."""
    probs = np.eye(alphabet.num_classes, dtype=np.float32)[alphabet.encode(text)]
    for place, (other, chance) in (doubts or {}).items():
        probs[place] *= 1 - chance
        probs[place, (alphabet.encode(other) or [0])[0]] += chance
    return Reading(text, float(probs.max(1).prod()), probs)


def settled(text, doubts, weight=0.6):
    return settle([(1, reading(text, doubts=doubts))], ALPHABET, weight)


@pytest.mark.parametrize(
    ("text", "doubts", "expected"),
    [
        ("Airpont", {5: ("r", 0.4)}, "Airport"),
        ("HOTFL", {3: ("E", 0.3)}, "HOTEL"),
        ("M0NDAY", {1: ("O", 0.4)}, "MONDAY"),
        ("2O19", {1: ("0", 0.4)}, "2019"),
        ("Streiet", {4: ("", 0.4)}, "Street"),
        ("Airpont", {5: ("r", 0.05)}, "Airpont"),
        ("XK7Q2B", {2: ("T", 0.4)}, "XK7Q2B"),
        ("ZQXJ", {1: ("O", 0.4)}, "ZQXJ"),
        ("café", {3: ("e", 0.4)}, "café"),
        ("I", {0: ("", 0.45)}, "I"),
    ],
)
def test_only_a_close_call_goes_to_the_spelling_that_is_like_language(text, doubts, expected):
    result = settled(text, doubts)
    assert result.text == expected
    assert len(result.char_probs) == len(expected)
    assert result.confidence == reading(text, doubts=doubts).confidence
    assert settled(text, doubts, weight=0).text == text


def test_a_sure_reading_is_copied_whatever_it_says():
    rng = np.random.default_rng(0)
    for _ in range(200):
        text = "".join(rng.choice(list(ALPHABET.characters), rng.integers(1, 40)))
        doubts = {n: (rng.choice(list(string.ascii_letters)), 0.08) for n in range(len(text))}
        assert settled(text, doubts, weight=10).text == text


def test_another_script_is_left_as_it_is_read():
    cyrillic = Alphabet("дмоы")
    word = reading("дом", cyrillic, {1: ("ы", 0.45)})
    assert settle([(1, word)], cyrillic, 0.6).text == "дом"


@pytest.mark.parametrize(("frames", "expected"), [(2, "Furniture"), (30, "Fumiture")])
def test_a_track_takes_a_likelier_spelling_only_if_enough_frames_give_it(frames, expected):
    pooled = PooledProbabilities(ALPHABET, 0.6)
    for text in ["Fumiture"] * frames + ["Furniture", ""]:
        pooled.add(reading(text), 10)
    assert pooled.result().text == expected


def test_a_fitted_letter_model_shares_out_each_chance_and_prefers_what_it_saw():
    model = LetterModel.fit({"street": 50, "stream": 5})
    assert np.exp(-0.25 * model.costs).sum(1) == pytest.approx(1, abs=0.15)
    chances = [model.log_chance(word) for word in ("street", "stream", "streat", "qzxjvk")]
    assert chances == sorted(chances, reverse=True)
    assert list(map(plain_letters, ["Café", "Straße", "a1", "дом"])) == ["cafe", "strasse", "", ""]
