"""The report for photos."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import numpy as np

from spotting.formats.crops import crop_url, data_url, reduced
from spotting.formats.notebook import picture_of
from spotting.formats.report import open_report, whole_pixels
from spotting.results import PhotoResult

_SIDES = 320, 1600  # the least and most pixels along a photo's longer side
_ALL_SIDES = 22_000  # a side is this over the root of the number of photos, to bound the file


@contextmanager
def photo_report(path: Path, photos: int) -> Iterator[Callable[[PhotoResult], None]]:
    side = int(np.clip(_ALL_SIDES / max(1, photos) ** 0.5, *_SIDES))

    def add(result: PhotoResult) -> None:
        record: dict[str, object] = {"file": result.file or "", "words": []}
        if not result.words:  # nothing leads to its picture
            report.add("photo", record)
            return
        picture = picture_of(result)
        record["size"] = result.width, result.height
        record["link"] = result.file and _link(Path(result.file), path)
        record["words"] = [
            {
                "text": word.text,
                "score": round(word.score, 2),
                "line": word.line,
                "polygon": whole_pixels(word.polygon),
                "crop": crop_url(picture, word.polygon),
            }
            for line in result.lines
            for word in line.words
        ]
        report.add("photo", record, picture=data_url(reduced(picture, side), ".jpg", 60))

    with open_report(path) as report:
        yield add


def _link(photo: Path, report: Path) -> str:
    """Relative, so that it still works when the report moves together with its photos."""
    if photo.absolute().anchor != report.absolute().anchor:
        return photo.absolute().as_uri()
    return quote(os.fsencode(Path(os.path.relpath(photo, report.parent)).as_posix()))
