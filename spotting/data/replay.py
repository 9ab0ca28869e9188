"""Keeps a GPU busy when the loading processes can't."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from queue import Empty, Full, Queue
from threading import Event, Thread

import torch

from spotting.layers.batches import Batch


class Replay:
    """Gives a fresh batch if one is ready, and otherwise repeats one of the last `size`.

    Those are kept on the device, as are up to as many that wait for their turn.
    """

    def __init__(self, batches: Iterable[Batch], size: int, device: torch.device) -> None:
        self._batches, self._size, self._device = batches, size, device
        self.fresh_batches = 0

    def __iter__(self) -> Iterator[Batch]:
        fresh: Queue[Batch | Exception] = Queue(self._size)
        done = Event()
        Thread(target=self._fetch, args=(iter(self._batches), fresh, done), daemon=True).start()
        return self._draw(fresh, done)

    def _draw(self, fresh: Queue[Batch | Exception], done: Event) -> Iterator[Batch]:
        seen: deque[Batch] = deque(maxlen=self._size)
        try:
            while True:
                try:
                    batch = fresh.get(block=not seen)
                except Empty:
                    yield random.choice(seen)
                    continue
                if isinstance(batch, Exception):
                    raise batch
                seen.append(batch)
                self.fresh_batches += 1
                yield batch
        finally:
            done.set()

    def _fetch(
        self, batches: Iterator[Batch], fresh: Queue[Batch | Exception], done: Event
    ) -> None:
        # On a stream of their own, copies don't hold up the step that is running.
        cuda = self._device.type == "cuda"
        with torch.cuda.stream(torch.cuda.Stream(self._device)) if cuda else nullcontext():
            while not done.is_set():
                item: Batch | Exception
                try:
                    item = next(batches).to(self._device)
                except Exception as error:
                    item = error
                while not done.is_set():
                    with suppress(Full):
                        fresh.put(item, timeout=0.2)
                        break
