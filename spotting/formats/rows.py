"""Lines of JSON, CSV and plain text, in which a word or a file's name can only ever be text."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import chain, repeat
from typing import Any, TextIO

import numpy as np

from spotting.formats.files import printable

PLACE_COLUMNS = ("left", "top", "right", "bottom", "polygon")
# Where lists are written with semicolons, a spreadsheet starts a cell after each of them too.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])')


def json_text(value: Any) -> str:
    return printable(json.dumps(value, ensure_ascii=False))


@contextmanager
def json_array(file: TextIO) -> Iterator[Callable[[Any], object]]:
    """Gives a function that adds an element, on a line of its own."""
    separators = chain(["\n"], repeat(",\n"))
    file.write("[")
    yield lambda value: file.write(next(separators) + json_text(value))
    file.write("\n]\n")


def text_row(*fields: object) -> str:
    return "\t".join(printable(str(field)) for field in fields) + "\n"


def csv_header(*names: str) -> str:
    return "\ufeff" + csv_rows([names])  # without the mark, Excel garbles all but ASCII


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """A cell that would be a formula gets an apostrophe in front."""
    text = StringIO()
    csv.writer(text).writerows(
        [_FORMULA_START.sub(r"\1'", printable(c)) if isinstance(c, str) else c for c in row]
        for row in rows
    )
    return text.getvalue()


def place_cells(polygon: np.ndarray) -> list[object]:
    points = polygon.astype(float).round(1)
    outline = " ".join(map(str, points.ravel().tolist()))
    return [*points.min(0).tolist(), *points.max(0).tolist(), outline]
