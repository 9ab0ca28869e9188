"""A set of files, given as a folder, a zip or the one file."""

import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from spotting.errors import InputError


@dataclass(frozen=True)
class Member:
    """A file from a zip, with as much of `Path` as a reader needs."""

    archive: Path
    inner: PurePosixPath
    content: bytes

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def stem(self) -> str:
        return self.inner.stem

    @property
    def suffix(self) -> str:
        return self.inner.suffix

    def read_bytes(self) -> bytes:
        return self.content

    def __str__(self) -> str:
        return f"{self.archive}/{self.inner}"


File = Path | Member


def files_in(path: Path, suffixes: Collection[str]) -> Sequence[File]:
    """Those with one of the suffixes, at any depth, less the hidden ones that macOS adds."""

    def wanted(name: str) -> bool:
        return not name.startswith(".") and name.lower().endswith(tuple(suffixes))

    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if wanted(file.name) and file.is_file())
    if path.suffix.lower() != ".zip":
        return [path] if path.suffix.lower() in suffixes else []
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name: PurePosixPath(name.replace("\\", "/")) for name in archive.namelist()}
            return [
                Member(path, inner, archive.read(name))
                for name, inner in sorted(names.items())
                if wanted(inner.name)
            ]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Can't read {path} as a zip: {error}") from error
