"""When a reading counts as right."""

import re

from spotting.formats.labels import DONT_CARE
from spotting.text.lexicon_distance import search_form

_PUNCTUATION = "!?.:,*\"()·[]/'"
_AS_SPACES = str.maketrans(dict.fromkeys(_PUNCTUATION, " "))
_DICTIONARY_WORD = re.compile("[-A-Za-zÀ-ÖØ-öø-ƿǄ-ɿΆ-Ͽ]{3,}")  # Latin and Greek letters
_NOT_IN_VIDEO_WORDS = re.compile("[^0-9A-Z\u4e00-\u9fa5]")


def texts_agree(truth: str, prediction: str) -> bool:
    """Case is ignored, and a prediction may lack one punctuation mark at either end."""
    truth, prediction = truth.upper(), prediction.upper()
    if truth == prediction or not truth:
        return truth == prediction
    starts = {0, int(truth[0] in _PUNCTUATION)}
    ends = {len(truth), len(truth) - (truth[-1] in _PUNCTUATION)}
    return any(prediction == truth[start:end] for start in starts for end in ends)


def letters_and_digits_agree(truth: str, prediction: str) -> bool:
    return search_form(truth) == search_form(prediction)


def dictionary_word(truth: str) -> str:
    """What word spotting expects for a label, which is DONT_CARE unless it is a plain word."""
    word = re.sub(r"'[sS]$", "", truth).strip("-").translate(_AS_SPACES).strip()
    return word if _DICTIONARY_WORD.fullmatch(word) else DONT_CARE


def video_word(truth: str) -> str:
    """What video spotting expects: ASCII letters, digits and CJK ideographs, in upper case."""
    return _NOT_IN_VIDEO_WORDS.sub("", truth.upper())
