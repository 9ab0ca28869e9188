"""SynthText's `gt.mat`, unpacked once into flat files that every process maps and shares."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spotting.errors import InputError
from spotting.formats.files import replacing
from spotting.formats.labels import Label
from spotting.formats.records import Record

# A variable of gt.mat, and the type of its flat file's rows.
_COLUMNS: dict[str, Any] = {
    "imnames": np.uint8,
    "txt": np.uint8,
    "wordBB": np.dtype((np.float32, (4, 2))),
    "charBB": np.dtype((np.float32, (4, 2))),
}
_ENDS = "ends.npy"  # (columns, photos); written last, so that its presence means all is there


def unpack(mat: Path, cache: Path) -> None:
    """Does nothing if `cache` is complete. One variable is in memory at a time."""
    if (cache / _ENDS).exists():
        return
    cache.mkdir(parents=True, exist_ok=True)
    ends = [_write_column(_load(mat, column), column, cache) for column in _COLUMNS]
    if len(set(map(len, ends))) > 1:
        raise InputError(f"In {mat}, {', '.join(_COLUMNS)} differ in length.")
    with replacing(cache / _ENDS) as draft, draft.open("wb") as file:
        np.save(file, np.array(ends))


def _load(mat: Path, column: str) -> np.ndarray:
    from scipy.io import loadmat  # slow to import

    try:
        return loadmat(mat, variable_names=[column])[column].ravel()
    except Exception as error:  # SciPy meets a damaged file with almost any error
        raise InputError(f"Can't read SynthText's {column} from {mat}: {error!r}") from error


def _write_column(cells: Iterable[np.ndarray], column: str, cache: Path) -> np.ndarray:
    lengths = []
    with (cache / column).open("wb") as file:
        for cell in cells:
            if column.endswith("BB"):  # (2, 4, N), or (2, 4) for one box
                content = cell.T.astype(np.float32).tobytes()
            else:
                content = " ".join(cell.ravel().tolist()).encode()
            lengths.append(file.write(content) // np.dtype(_COLUMNS[column]).itemsize)
    return np.cumsum([0, *lengths])


class SynthText(Sequence[Record]):
    """Each record is made when it is asked for."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self._folder, self._cache = folder, cache
        self._ends = np.load(cache / _ENDS, "r")
        self._columns = [np.memmap(cache / name, rows, "r") for name, rows in _COLUMNS.items()]

    def __reduce__(self) -> tuple[type, tuple[Path, Path]]:
        return SynthText, (self._folder, self._cache)  # a new process maps the files again

    def __len__(self) -> int:
        return self._ends.shape[1] - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[i] for i in chosen]
        spans = self._ends[:, chosen : chosen + 2].tolist()
        name, text, word_boxes, char_boxes = (
            np.array(column[start:end])
            for column, (start, end) in zip(self._columns, spans, strict=True)
        )
        path = self._folder / name.tobytes().decode()
        words = text.tobytes().decode().split()
        if len(words) != len(word_boxes):  # which box has which word is unknown
            words = [""] * len(word_boxes)
        ends = np.cumsum([len(word) for word in words])
        known = words and ends[-1] == len(char_boxes)
        characters = np.split(char_boxes, ends[:-1]) if known else [None] * len(words)
        return {
            "file_name": str(path),
            "image_id": path.stem,
            "labels": list(map(Label, word_boxes, words, characters)),
            "as_stored": True,
        }
