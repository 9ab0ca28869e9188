import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any


class Spool[Item](Sequence[Item]):
    """A list that is kept in a file, so that memory stays flat however long it grows."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: list[int] = []

    def append(self, item: Item) -> None:
        place = self._file.seek(0, SEEK_END)
        pickle.dump(item, self._file)
        self._places.append(place)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        self._file.seek(self._places[index])
        return pickle.load(self._file)


@contextmanager
def spool() -> Iterator[Spool[Any]]:
    with TemporaryFile() as file:
        yield Spool(file)
