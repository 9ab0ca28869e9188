import numpy as np
import pytest

from spotting.errors import SpottingError
from spotting.text.allow_list import AllowList
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading, decode, decode_columns, decode_sequences

AB = Alphabet("ab")


def probs(*rows):
    return np.array(rows, np.float32)


def read(decoder, rows):
    """Between two other words, which must not affect it."""
    return decoder(np.stack([rows[::-1], rows, np.roll(rows, 1, 1)]), AB)[1]


def test_default_alphabet_is_cased_with_punctuation_and_accents():
    alphabet = Alphabet()
    for text in ("Café", "STRAßE", "¥100,000!", "Œuvre", "año", "www.a-b.com/~x?y=1"):
        assert alphabet.decode(alphabet.encode(text)) == text


def test_decomposed_accents_encode_like_composed_ones():
    assert Alphabet().encode("Cafe\u0301") == Alphabet().encode("Café") != []


def test_a_word_with_an_unknown_character_has_no_classes():
    assert AB.encode("abc") == []


def test_a_repeated_character_is_named():
    with pytest.raises(ValueError, match="'a'"):
        Alphabet("aba")


def test_columns_collapse_runs_and_keep_doubled_letters():
    columns = probs([0.4, 0.6, 0], [0.1, 0.9, 0], [1, 0, 0], [0.2, 0.8, 0], [0, 0, 1])
    reading = read(decode_columns, columns)
    assert reading.text == "aab"
    assert reading.confidence == pytest.approx(0.9 * 0.8)
    np.testing.assert_array_equal(reading.char_probs, columns[[1, 3, 4]])


def test_a_gap_lowers_confidence_only_if_it_may_hide_another_character():
    assert read(decode_columns, probs([0, 1, 0], [0.6, 0.4, 0])).confidence == 1
    assert read(decode_columns, probs([0, 1, 0], [0.6, 0, 0.4])).confidence == pytest.approx(0.6)


def test_a_sequence_stops_at_its_end_mark():
    reading = read(decode_sequences, probs([0, 0.5, 0.4], [0, 1, 0], [0.8, 0, 0.2], [0, 0, 1]))
    assert (reading.text, reading.confidence) == ("aa", pytest.approx(0.4))


def test_a_sequence_that_was_cut_short_is_not_trusted():
    assert read(decode_sequences, probs([0, 1, 0], [0, 1, 0])).confidence == 0


def test_a_much_surer_character_map_wins_unless_it_is_empty():
    sequence = probs([0.2, 0.5, 0.3], [1, 0, 0])
    columns = [probs([0.1, 0, 0.9]), probs([0.4, 0, 0.6]), probs([1, 0, 0])]
    outputs = {"sequence_probs": np.stack([sequence] * 3), "column_probs": np.stack(columns)}
    assert [reading.text for reading in decode(outputs, AB)] == ["b", "a", "a"]


def test_a_character_map_that_wavers_between_cases_gives_one_letter():
    columns, alphabet = probs([0, 0.9, 0.1], [0, 0.2, 0.8])[None], Alphabet("Cc")
    outputs = {"sequence_probs": probs([0.3, 0.3, 0.4], [0.4, 0.3, 0.3])[None]}
    assert decode({**outputs, "column_probs": columns}, alphabet)[0].text == "C"
    assert decode({"column_probs": columns}, alphabet)[0].text == "Cc"


def test_a_decoder_that_sees_no_word_casts_doubt_on_the_character_map():
    outputs = {"sequence_probs": probs([0.9, 0.1, 0])[None], "column_probs": probs([0, 1, 0])[None]}
    assert decode(outputs, AB)[0].confidence == pytest.approx(0.1)


def test_an_allow_list_swaps_lookalikes_and_drops_the_rest():
    a, almost_b, b = [0, 1, 0], [0, 0.9, 0.1], [0, 0, 1]
    only_b = AllowList("b", AB)
    assert only_b.restrict(Reading("aab", 1, probs(a, almost_b, b))).text == "bb"
    assert only_b.restrict(Reading("aab", 1, probs(a, a, b))).text == ""
    with pytest.raises(SpottingError, match="'c'"):
        AllowList("a c", AB)
