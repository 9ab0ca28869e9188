import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from spotting.errors import InputError, SpottingError

VIDEO_SUFFIXES = (".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm", ".wmv")
# Control characters, line separators, marks that reorder text, and a name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write that becomes `path` on success, so that a failure loses no earlier file."""
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}.{path.name[-50:]}")
    try:
        yield draft
        if target.exists():  # a private file stays private
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def decode_text(content: bytes, name: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


@contextmanager
def replacing_text(path: Path) -> Iterator[TextIO]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def printable(text: str) -> str:
    """One line that can't command a terminal. The escapes are JSON's, so JSON stays valid."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def warn(fault: object) -> None:
    """Logs what a run can go on without."""
    logging.getLogger("spotting").warning(printable(str(fault)))


def format_of(path: Path, suffixes: Sequence[str], option: str = "") -> str:
    if path.suffix.lower() not in suffixes:
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise SpottingError(f"{option} {path}: the name must end in {choices}.".lstrip())
    return path.suffix.lower()
