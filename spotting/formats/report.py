"""The searchable report: one HTML file with its script, style, pictures and video inside.

The page is fixed. Results follow it as records of JSON, which its script only ever shows as text.
"""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, TextIO

import numpy as np

from spotting.formats.files import replacing_text
from spotting.formats.rows import json_text


class Report:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def add(self, kind: str, record: Any, **media: str) -> None:
        """`media` are base64 or data URLs. The page leaves them unread until they are shown."""
        attributes = "".join(f' data-{name}="{value}"' for name, value in media.items())
        text = json_text(record).replace("<", "\\u003c")
        self._file.write(
            f'<script type="application/json" class="{kind}"{attributes}>{text}</script>\n'
        )


def whole_pixels(polygon: np.ndarray) -> list[int]:
    return polygon.round().astype(int).ravel().tolist()


def _asset(name: str) -> str:
    return files("spotting.formats").joinpath(name).read_text(encoding="utf-8")


@contextmanager
def open_report(path: Path) -> Iterator[Report]:
    script = _asset("report_viewer.js") + _asset("report_search.js")
    page = Template(_asset("report.html")).substitute(
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    before, after = page.split("<!-- records -->\n")
    with replacing_text(path) as file:
        file.write(before)
        yield Report(file)
        file.write(after)
