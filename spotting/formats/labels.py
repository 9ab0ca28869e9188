"""Labelled words, and label files with a word a line: `x1,y1,x2,y2,...,text`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.files import decode_text

DONT_CARE = "###"
UNKNOWN_CHARACTER = "\N{REPLACEMENT CHARACTER}"

Report = Callable[[InputError], None]  # if it returns, reading goes on past the fault

_N = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"\s*{_N}\s*")
# Nearly every line is like this, and can mean only one thing.
_PLAIN = re.compile(r"((?:(?:(?:0|-?[1-9][0-9]{0,5}),){2})+)(###|[^,#\"\s][^,\"]*)")
_BOX = re.compile(rf'({_N})[,\s]+({_N})[,\s]+({_N})[,\s]+({_N})[,\s]+(".*")')
_CHARACTER = re.compile(rf",((?:\s*{_N},){{8}})(.)(?=,|$)")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\D[^,]*)?")


@dataclass(frozen=True)
class Label:
    polygon: np.ndarray  # (K, 2)
    text: str
    char_boxes: np.ndarray | None = None  # (len(text), 4, 2)
    track_id: int | None = None
    place: str = ""  # in its file, such as "line 3"

    @property
    def cared_for(self) -> bool:
        return self.text != DONT_CARE


def refuse(error: InputError) -> None:
    raise error


@contextmanager
def reading(place: str, report: Report) -> Iterator[None]:
    """Gives up one entry of a label file if it is malformed, and says where it is."""
    try:
        yield
    except InputError as error:
        report(error)
    except KeyError as error:
        report(InputError(f"{place}: {error} is missing."))
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        report(InputError(f"{place}: {error}"))


def as_points(coordinates: Any) -> np.ndarray:
    """(K, 2), from pairs or from a flat list."""
    try:
        points = np.array(coordinates, float).reshape(-1, 2)
    except (ValueError, TypeError, OverflowError):
        points = np.empty((0, 2))
    if not (points.size and abs(points).max() < 1e7):
        raise ValueError(f"expected x, y pairs in pixels, but found {str(coordinates)[:80]}")
    return points.astype(np.float32)


def read_text(path: File) -> str:
    return re.sub(r"\r\n?", "\n", decode_text(path.read_bytes(), path))


def numbered_lines(content: str) -> Iterator[tuple[str, str]]:
    """Each line that isn't blank, after its place."""
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", content)), 1)
    return ((f"line {number}", line) for number, line in lines if line.strip(","))


def read_labels(path: File, points: int | None = None, report: Report = refuse) -> list[Label]:
    """With `points` unset a polygon takes every pair of numbers that leaves some text after it."""
    labels = []
    for place, line in numbered_lines(read_text(path)):
        plain = _PLAIN.fullmatch(line)
        # A long line that ends in one character may be a word with its characters' boxes.
        if (
            plain
            and (len(plain[2]) > 1 or line.count(",") <= 24)
            and points in (None, line.count(",") // 2)
        ):
            polygon = np.fromstring(plain[1][:-1], np.float32, sep=",").reshape(-1, 2)
            labels.append(Label(polygon, plain[2], place=place))
            continue
        with reading(f"{path}, {place}", report):
            labels.append(_parse(line, points, place))
    return labels


def shows_polygons(content: str) -> bool:
    """Whether a line is sure to have over four points, and isn't a quad around `1,234,567`."""
    for line in (line for line in content.splitlines() if line.count(",") >= 10):
        fields = line.split(",")
        points = _count_numbers(fields) // 2
        enough = 6 if fields[-1].strip()[:1].isdigit() else 5
        if points >= enough and not _THOUSANDS.fullmatch(",".join(fields[8:])):
            return True
    return False


def _count_numbers(fields: list[str]) -> int:
    words = (i for i, field in enumerate(fields[:-1]) if not _NUMBER.fullmatch(field))
    return next(words, len(fields) - 1)


def _parse(line: str, points: int | None, place: str) -> Label:
    if box := _BOX.fullmatch(line):  # ICDAR 2013
        corners = as_points(box.group(1, 2, 3, 2, 3, 4, 1, 4))
        return Label(corners, _unquote(box[5]), place=place)
    fields = line.split(",")
    numbers = _count_numbers(fields)
    if len(fields) >= 18 and numbers >= 8 and (label := _with_characters(fields, numbers, place)):
        return label
    # AdelaiDet marks where the text starts.
    marked = numbers > 1 and fields[numbers].startswith("####")
    count = 2 * (points or max(numbers // 2, 1))
    while not (points or marked) and count > 8 and re.match(r"0\d", fields[count - 1]):
        count -= 2  # the middle of 1,000,000
    if numbers < count:
        raise ValueError(
            f"expected {count if points else 'pairs of'} numbers and then the text, separated by "
            f"commas, but found {line[:200]!r}"
        )
    text = ",".join(fields[count:]).strip()
    text = text[4:] if marked and count == numbers and len(text) > 4 else text
    return Label(as_points(fields[:count]), _unquote(text), place=place)


def _with_characters(fields: list[str], numbers: int, place: str) -> Label | None:
    """Mask TextSpotter's form: a quad and the word, then a quad and each character."""
    rest = ",".join(fields[8:])
    found = list(_CHARACTER.finditer(rest))
    if not found or not rest.endswith("".join(match[0] for match in found)):
        return None
    word = rest[: found[0].start()].strip()
    if "".join(match[2] for match in found).lower() == word.lower():
        boxes = as_points([match[1].split(",")[:8] for match in found]).reshape(-1, 4, 2)
        return Label(as_points(fields[:8]), word, boxes, place=place)
    return Label(as_points(fields[:8]), word, place=place) if numbers == 8 else None


def _unquote(text: str) -> str:
    if len(text) > 2 and text[0] == text[-1] == '"':
        return re.sub(r'\\(["\\])|"(")', r"\1\2", text[1:-1])
    return text
