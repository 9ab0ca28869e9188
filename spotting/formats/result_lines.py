"""Result files with a word a line: `x1,y1,x2,y2,...`, then perhaps a confidence and the text."""

import re
from collections.abc import Sequence

from spotting.formats.archives import File
from spotting.formats.labels import (
    as_points,
    numbered_lines,
    read_labels,
    read_text,
    reading,
    refuse,
    shows_polygons,
)
from spotting.results import Word

_CONFIDENCE = re.compile(r"(0(\.\d+)?|1(\.0+)?|\d(\.\d+)?e-\d+)\s*,\s*")


def read_result_lines(files: Sequence[File]) -> list[list[Word]]:
    """The words of each file, in its order. A line alone can be ambiguous, as one that ends in
    `1,000,000` is, so the form that the set as a whole has decides."""
    texts = [read_text(file) for file in files]
    if not any(re.search(r"[^-\d.,\s]", text) for text in texts):
        rows = [line.split(",") for text in texts for _, line in numbered_lines(text)]
        if all(len(row) % 2 == 0 for row in rows):
            return list(map(_outlines, files, texts))
    points = None if any(map(shows_polygons, texts)) else 4
    sheets = [read_labels(file, points) for file in files]
    starts = [_CONFIDENCE.match(label.text) for sheet in sheets for label in sheet]
    scored = all(starts) and any("." in start[0] for start in starts if start)
    return [
        [Word(_CONFIDENCE.sub("", x.text, 1) if scored else x.text, 1.0, x.polygon) for x in sheet]
        for sheet in sheets
    ]


def _outlines(file: File, text: str) -> list[Word]:
    """As detectors write them, with no text."""
    words = []
    for place, line in numbered_lines(text):
        with reading(f"{file}, {place}", refuse):
            polygon = as_points(line.split(","))
            if len(polygon) < 3:
                raise ValueError(f"expected three or more x,y points, but found {line!r}")
            words.append(Word("", 1.0, polygon))
    return words
