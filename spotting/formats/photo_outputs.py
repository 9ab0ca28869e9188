"""Files of photo results, which are written a photo at a time."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from spotting.formats import rows
from spotting.formats.files import format_of, replacing_text
from spotting.results import PhotoResult

SUFFIXES = (".jsonl", ".json", ".csv", ".txt", ".zip", ".html")
Write = Callable[[PhotoResult], object]


def photo_output(path: Path, photos: int = 1, named: bool = False) -> AbstractContextManager[Write]:
    """The file is complete once the block ends. `photos` is about how many will come, and `named`
    puts the photo's name before each line of plain text."""
    match format_of(path, SUFFIXES):
        case ".jsonl":
            return _appending(path, "", lambda result: rows.json_text(result.to_dict()) + "\n")
        case ".txt":
            return _appending(path, "", lambda result: plain_text(result, named))
        case ".csv":
            header = rows.csv_header("file", "line", "text", "score", *rows.PLACE_COLUMNS)
            return _appending(path, header, _csv_rows)
        case ".json":
            return _json_array(path)
        case ".zip":
            return _submission(path)
    from spotting.formats.report_photos import photo_report

    return photo_report(path, photos)


def plain_text(result: PhotoResult, named: bool) -> str:
    name = [result.file] if named else []
    return "".join(rows.text_row(*name, line.text) for line in result.lines)


def _csv_rows(result: PhotoResult) -> str:
    return rows.csv_rows(
        [result.file, word.line, word.text, round(word.score, 4), *rows.place_cells(word.polygon)]
        for line in result.lines
        for word in line.words
    )


@contextmanager
def _appending(path: Path, header: str, record: Callable[[PhotoResult], str]) -> Iterator[Write]:
    """Whole after every photo, so another program can follow it, and a crash loses nothing."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        yield lambda result: print(record(result), end="", file=file, flush=True)


@contextmanager
def _json_array(path: Path) -> Iterator[Write]:
    with replacing_text(path) as file, rows.json_array(file) as add:
        yield lambda result: add(result.to_dict())


@contextmanager
def _submission(path: Path) -> Iterator[Write]:
    from spotting.formats.spool import spool
    from spotting.formats.submissions import write_photo_submission

    stems = UniqueStems()
    with spool() as results:
        yield lambda result: results.append(
            replace(result, file=f"{stems.take(Path(result.file or 'img_1'))}.jpg")
        )
        write_photo_submission(path, results)


class UniqueStems:
    """Numbers the names that a file system could take for the same: a, A-2, a-3."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, image: Path) -> str:
        # Short enough for the file system once a number and a suffix are added.
        stem = image.stem.encode(errors="replace")[:220].decode(errors="ignore")
        while True:
            key = unicodedata.normalize("NFC", stem).casefold()
            self._uses[key] += 1
            if self._uses[key] == 1:
                return stem
            stem += f"-{self._uses[key]}"
