from functools import cache

import numpy as np
import pytest

from spotting.errors import InputError
from spotting.text.alphabet import Alphabet
from spotting.text.lexicon import Lexicon
from spotting.text.lexicon_distance import weighted_distances

ALPHABET = Alphabet()


def probs(*positions):
    table = np.zeros((len(positions), ALPHABET.num_classes))
    for row, options in zip(table, positions, strict=True):
        options = {options: 1} if isinstance(options, str) else options
        row[ALPHABET.encode("".join(options))] = list(options.values())
    return table


def from_file(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content.encode())
    return Lexicon.from_file(tmp_path / "words.txt")


@pytest.mark.parametrize(
    "text, word",
    [
        ("bakery", "Bakery"),
        ("Bak3ry!", "Bakery"),
        ("Bak33y", None),
        ("hat", "bat"),
        ("joes", "Joes"),
        ("JOE'S", "Joe's"),
        ("CAFE\u0301", "Café"),
        ("!", None),
        ("", None),
        ("&", "&"),
    ],
)
def test_plain_distance(text, word):
    assert (
        Lexicon(["Bakery", "bat", "cat", "Joe's", "Joes", "Café", "A", "&"]).correct(text) == word
    )


def test_an_empty_lexicon_has_nothing_near():
    assert Lexicon([]).correct("word") is None


def test_the_readers_second_thoughts_choose_between_words():
    lexicon = Lexicon(["bat", "cat"])
    assert lexicon.correct("ha't", probs({"h": 0.9, "C": 0.05}, *"a't"), ALPHABET) == "cat"


def test_doubtful_characters_are_cheap_to_replace():
    doubtful = probs({"0": 0.6, "O": 0.4}, "p", {"3": 0.6, "e": 0.4}, "n")
    assert Lexicon(["Open"]).correct("0p3n") is None
    assert Lexicon(["Open"]).correct("0p3n", doubtful, ALPHABET) == "Open"


def test_a_listed_reading_is_left_alone_though_the_benchmarks_let_an_earlier_word_tie():
    lexicon, first = Lexicon(["bat", "cat"]), {"c": 0.7, "b": 0.3}
    assert lexicon.correct("CAT", probs(first, *"at"), ALPHABET) == "cat"
    assert lexicon.nearest(["cat"], [[first, {"a": 1}, {"t": 1}]]) == [("bat", 0)]


def test_a_letter_that_doubles_in_upper_case():
    assert Lexicon(["STRASSE"]).correct("Strabß", probs(*"Strabß"), ALPHABET) is None
    assert Lexicon(["STRASSE"]).correct("Straßo", probs(*"Straßo"), ALPHABET) == "STRASSE"


def by_definition(text, chances, form):
    sure = [options[letter] for letter, options in zip(text, chances, strict=True)]

    @cache
    def cost(read, done):
        if not (read and done):
            return read + done
        k = read - 1
        return min(
            cost(k, done) + sure[k],
            cost(read, done - 1) + np.mean(sure[k : k + 2]),
            cost(k, done - 1) + max(0, 1 - 5 * chances[k][form[done - 1]] / sure[k]),
        )

    return cost(len(text), len(form))


@pytest.mark.parametrize("seed", range(10))
def test_weighted_distances_follow_the_definition(seed):
    rng = np.random.default_rng(seed)
    table = rng.dirichlet([0.2] * 4, rng.integers(1, 7))
    chances = [dict(zip("ABCЯ", row, strict=True)) for row in table]
    text = "".join(max(options, key=options.get) for options in chances)
    forms = ["".join(rng.choice(list("ABCЯ"), rng.integers(1, 8))) for _ in range(20)]
    expected = [by_definition(text, chances, form) for form in forms]
    assert weighted_distances(text, chances, forms) == pytest.approx(expected)


def test_a_file_as_distributed(tmp_path):
    lexicon = from_file(
        tmp_path, "\ufeff#From a corpus\r\n#@book{x,\r\n\r\n EXIT \r\n# more\r\nOPEN"
    )
    assert (len(lexicon), lexicon.correct("exlt")) == (2, "EXIT")
    assert from_file(tmp_path, "#sale\nexit").correct("sale") == "#sale"


def test_a_pair_list_is_told_from_a_list_of_names(tmp_path):
    assert from_file(tmp_path, "TULLYS TULLY'S\nLIFE LIFE\n").correct("tullys") == "TULLY'S"
    assert from_file(tmp_path, "NEW YORK\nBORA BORA\n").correct("borabora") == "BORA BORA"


def test_a_missing_or_empty_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt"):
        Lexicon.from_file(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="has no words"):
        from_file(tmp_path, "\n")
