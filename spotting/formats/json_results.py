"""The parts that JSON result files share."""

import json
from pathlib import Path
from typing import Any

from spotting.formats.archives import File
from spotting.formats.files import replacing_text
from spotting.formats.labels import read_text, reading, refuse


def read_json(file: File) -> Any:
    with reading(f"{file} is not valid JSON", refuse):
        return json.loads(read_text(file))


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    with replacing_text(path) as file:
        print(json.dumps(content, indent=indent), file=file)


def as_text(value: Any) -> str:
    return "" if value is None else str(value)
