"""Where the commands write. Every check comes before the work starts."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from spotting.errors import SpottingError

MODEL_HELP = "a shipped model's name, an exported folder, a YAML config or a .pth checkpoint"


def report(error: Exception) -> None:
    print(f"spotting: {error}", file=sys.stderr)


def require_suffix(path: Path | None, option: str, suffixes: Sequence[str]) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise SpottingError(f"{option} {path}: the name must end in {' or '.join(suffixes)}.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def prepare(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Makes the outputs' folders, and refuses an output that is an input under any name."""
    taken = {_identity(path) for path in inputs if path.exists()}
    for output in filter(None, outputs):
        if output.is_dir():
            raise SpottingError(f"{output} is a folder. Name a file.")
        if output.exists() and _identity(output) in taken:
            raise SpottingError(f"{output} is also an input. Choose another place to write.")
        output.parent.mkdir(parents=True, exist_ok=True)


def drawing_paths(images: Sequence[Path], folder: Path) -> list[Path]:
    """`name.words.jpg` for each image, numbered where two images share a name."""
    paths, taken = [], set()
    for image in images:
        stem, copy = image.stem, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{image.stem}-{copy}"
        taken.add(stem.casefold())
        paths.append(folder / f"{stem}.words.jpg")
    return paths
