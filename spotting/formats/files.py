import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spotting.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write that becomes `path` on success, so that a failure loses no earlier file."""
    target = path.resolve()
    draft = target.with_name(f".{os.getpid()}.{path.name[-50:]}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def decode_text(content: bytes, name: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
