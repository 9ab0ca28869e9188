"""Total-Text's official label files, as text and as MATLAB tables."""

import re
from io import BytesIO
from typing import Any

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.labels import (
    DONT_CARE,
    Label,
    Report,
    as_points,
    read_text,
    reading,
)

START = re.compile(r"\bx:\s*\[\[")
# Released records wrap over lines, and a few lack an orientation or their last bracket.
_RECORD = re.compile(
    r"x:\s*\[\[([^]]*)\]\],\s*y:\s*\[\[([^]]*)\]\],\s*(?:ornt:[^]]*\],\s*)?"
    r"""transcriptions:\s*\[(?:u?(['"])(.*)\3)?\s*\]?"""
)


def read_official_text(path: File, report: Report) -> list[Label]:
    content = read_text(path)
    starts = [match.start() for match in START.finditer(content)]
    labels = []
    for start, end in zip(starts, [*starts[1:], len(content)], strict=True):
        line = content.count("\n", 0, start) + 1
        place = f"line {line}"
        with reading(f"{path}, {place}", report):
            record = _RECORD.fullmatch(content[start:end].strip())
            if not record:
                raise ValueError("expected x: [[...]], y: [[...]], ornt: [], transcriptions: []")
            escaped = (record[4] or "").encode("latin-1", "backslashreplace")
            xs, ys = (record[axis].replace(",", " ").split() for axis in (1, 2))
            labels.append(_label(xs, ys, escaped.decode("unicode_escape"), place))
    return labels


def read_official_mat(path: File, report: Report) -> list[Label]:
    from scipy.io import loadmat  # slow to import

    try:
        tables = loadmat(BytesIO(path.read_bytes()), variable_names=["polygt", "gt"])
        rows = tables["polygt" if "polygt" in tables else "gt"]
    except Exception as error:  # SciPy meets a damaged file with almost any error
        raise InputError(f"{path} is not a MATLAB file with Total-Text's `polygt`.") from error
    labels = []
    for number, row in enumerate(rows, 1):
        with reading(f"{path}, row {number}", report):
            text = "".join(row[4].ravel())
            labels.append(_label(row[1].ravel(), row[3].ravel(), text, f"row {number}"))
    return labels


def _label(xs: Any, ys: Any, text: str, place: str) -> Label:
    if len(xs) != len(ys):
        raise ValueError(f"there are {len(xs)} x values and {len(ys)} y values.")
    points = as_points(list(zip(xs, ys, strict=True)))
    return Label(points, DONT_CARE if text.strip() in ("", "#") else text, place=place)
