from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Keeps only a little ahead of its reader. If `items` raises, earlier results come first."""
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[Result]] = deque()

    def submit() -> Iterator[Future[Result]]:
        try:
            for item in items:
                waiting.append(pool.submit(function, item))
                while waiting and (len(waiting) > 2 * workers or waiting[0].done()):
                    yield waiting.popleft()
        except Exception:
            yield from waiting
            raise
        yield from waiting

    try:
        for future in submit():
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
