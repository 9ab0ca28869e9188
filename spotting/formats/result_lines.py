"""Result files with a word a line: `x1,y1,x2,y2,...`, then perhaps a confidence and the text."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.files import decode_text
from spotting.results import Word

_PAIRS = re.compile(r"(?:(?:\s*-?\d{1,9}(?:\.\d*)?(?:e-\d+)?\s*,){2})+")
_CONFIDENCE = re.compile(r"\s*[01]\.\d+\s*,")
_ADELAIDET_MARK = "####"
_USUAL_SHARE = 0.9

_Line = tuple[list[str], str]  # coordinates, and all that follows them


def read_result_lines(files: Sequence[File]) -> list[list[Word]]:
    """The words of each file. A line can be ambiguous, as `...,1,000,000` is, so the form that
    the set as a whole has decides."""
    texts = [decode_text(file.read_bytes(), file) for file in files]
    bare = not any(re.search(r"[^-\d.,\s]", text) for text in texts)  # as detectors write
    sheets = [_split(file, text, bare) for file, text in zip(files, texts, strict=True)]
    lines = [line for sheet in sheets for line in sheet]
    sizes = Counter(len(numbers) for numbers, rest in lines if not rest.isdigit())
    usual = next((size for size, n in sizes.items() if n >= _USUAL_SHARE * sizes.total()), None)
    marked = all(rest.startswith(_ADELAIDET_MARK) for _, rest in lines)
    scored = all(_CONFIDENCE.match(rest) for _, rest in lines if not rest[-1:].isdigit())
    scored &= any(_CONFIDENCE.match(rest) for _, rest in lines)

    def word(numbers: list[str], rest: str) -> Word:
        text = rest.partition(",")[2] if scored else rest
        text = text.removeprefix(_ADELAIDET_MARK) if marked else text
        return Word(unquote(text.strip()), 1.0, np.array(numbers, np.float32).reshape(-1, 2))

    return [[word(*_shortened(line, usual)) for line in sheet] for sheet in sheets]


def _split(file: File, text: str, bare: bool) -> list[_Line]:
    lines = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip(", \t"):
            continue
        pairs = _PAIRS.match(line + "," if bare else line)
        numbers = pairs[0].split(",")[:-1] if pairs else []
        if not pairs or len(numbers) < 6:
            raise InputError(
                f"{file}, line {number}: expected three or more x,y points and then any text, "
                f"separated by commas, but found {line.strip()[:100]!r}"
            )
        lines.append((numbers, line[pairs.end() :].strip()))
    return lines


def _shortened(line: _Line, size: int | None) -> _Line:
    """Gives back to a numeric word the numbers that were taken for points."""
    numbers, rest = line
    if size and len(numbers) > size and rest[:1].isdigit():
        return numbers[:size], ",".join([*numbers[size:], rest])
    return line


def unquote(text: str) -> str:
    if len(text) > 2 and text[0] == text[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return text
