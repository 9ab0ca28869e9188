"""Long runs: a progress bar, and a Ctrl-C that stops between results, never within one."""

import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from itertools import takewhile
from types import FrameType
from typing import Any, Self

INTERRUPTED = 130  # the exit code
_PATIENCE = 3  # this many presses stop at once


def with_bar[Item](
    items: Iterable[Item], total: int | None, unit: str, title: str | None = None
) -> Iterable[Item]:
    """Only a terminal gets a bar, so that logs stay clean."""
    if total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # slow to import

    return tqdm(
        items, title, total, leave=False, unit=f" {unit}", dynamic_ncols=True, smoothing=0.1
    )


class Interrupts:
    """While it is entered, Ctrl-C and SIGTERM end the input, so the work on it ends in order."""

    def __init__(self) -> None:
        self.count = 0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.count += 1
        if self.count >= _PATIENCE:
            raise KeyboardInterrupt

    def until_next[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, up to the next interrupt."""
        before = self.count
        return takewhile(lambda _: self.count == before, items)
