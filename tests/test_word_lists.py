"""Word lists for synthetic text, as people save them."""

import pickle
import unicodedata

import numpy as np
import pytest

from spotting.errors import SpottingError
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.texts import TextSampler, read_words
from spotting.text.alphabet import Alphabet


def test_a_list_reads_the_same_however_it_was_saved(tmp_path):
    text = unicodedata.normalize("NFD", "чай\r\n\r\nёлка \r\n")
    (tmp_path / "WORDS.TXT").write_text(text, encoding="utf-8-sig")
    (tmp_path / "._WORDS.TXT").write_bytes(b"\0\5\26\7\xff")
    assert list(read_words(tmp_path)) == ["чай", "ёлка"]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("words.txt", "чай".encode("cp1251"), "words.txt is not UTF-8"),
        ("words.json", b'["tea",', "words.json is not JSON"),
        ("words.txt", b"tea", "can be written in MODEL.ALPHABET"),
        (None, None, "no folder of word lists"),
    ],
)
def test_an_unusable_list_says_why(name, content, message, tmp_path):
    if name:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SpottingError, match=message):
        TextSampler.from_folder(Alphabet("чай"), tmp_path if name else tmp_path / "missing")


def test_fonts_can_be_sent_to_a_spawned_loading_process():
    fonts = pickle.loads(pickle.dumps(FontLibrary()))
    assert fonts.draw(np.random.default_rng(0)).can_write("tea")
