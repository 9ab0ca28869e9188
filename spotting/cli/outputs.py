"""Where the commands write. Every check comes before the work starts."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from spotting.errors import SpottingError
from spotting.formats.files import format_of, printable


def say(text: str, file: TextIO | None = None) -> None:
    """Writes at once, to standard output by default, and keeps clear of any progress bar."""
    bars = sys.modules.get("tqdm")
    with bars.tqdm.external_write_mode(file) if bars else nullcontext():
        print(text, end="", file=file, flush=True)


def report(error: Exception | str) -> None:
    if isinstance(error, OSError) and error.filename and error.strerror:
        error = f"{error.filename}: {error.strerror}"
    lines = map(printable, str(error).split("\n"))
    say("spotting: " + "\n  ".join(lines) + "\n", sys.stderr)


def require_suffix(path: Path | None, option: str, suffixes: Sequence[str]) -> None:
    if path:
        format_of(path, suffixes, option)


def _identity(path: Path) -> tuple[int, int] | str:
    """The same for all of a file's names, and its links."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def prepare(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Makes the outputs' folders. Refuses an output that can't be written, or that is an input or
    another output under any name."""
    taken = dict.fromkeys(map(_identity, inputs), "an input")
    folders = set()
    for output in filter(None, outputs):
        if output.is_dir():
            raise SpottingError(f"{output} is a folder. Name a file.")
        if use := taken.get(identity := _identity(output)):
            raise SpottingError(f"{output} is also {use}. Choose another place to write.")
        if output.exists() and not (output.is_file() and os.access(output, os.W_OK)):
            raise SpottingError(f"{output} is not a file that you can write.")
        taken[identity] = "another output"
        folders.add(output.parent)
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except OSError as error:
            raise SpottingError(f"{folder} is not a folder that you can write in.") from error
