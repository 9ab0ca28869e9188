"""Label files with a word a line: `x1,y1,x2,y2,...,text`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spotting.errors import InputError
from spotting.formats.files import decode_text

DONT_CARE = "###"
_NUMBER = re.compile(r"\s*-?\d+(\.\d+)?\s*")


@dataclass(frozen=True)
class Label:
    polygon: np.ndarray  # (K, 2), as labelled
    text: str
    char_boxes: np.ndarray | None = None  # (len(text), 4, 2)
    track_id: int | None = None

    @property
    def cared_for(self) -> bool:
        return self.text != DONT_CARE


def read_labels(path: Path, points: int | None = None) -> list[Label]:
    """With `points` unset a polygon takes every pair of numbers that leaves some text after it."""
    lines = re.split(r"\r\n?|\n", decode_text(path.read_bytes(), path))
    labels = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fields = line.split(",")
        numeric = next(
            (i for i, field in enumerate(fields[:-1]) if not _NUMBER.fullmatch(field)),
            len(fields) - 1,
        )
        count = 2 * (points or max(numeric // 2, 1))
        if numeric < count:
            raise InputError(
                f"{path}, line {number}: expected {count} numbers and then the text, "
                f"separated by commas, but found {line.strip()!r}"
            )
        polygon = np.array(fields[:count], np.float32).reshape(-1, 2)
        labels.append(Label(polygon, _unquote(",".join(fields[count:]).strip())))
    return labels


def _unquote(text: str) -> str:
    if len(text) > 2 and text[0] == text[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return text
