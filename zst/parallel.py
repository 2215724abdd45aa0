"""Work on several blocks at once, in order and in flat memory."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """`map` on `jobs` threads. A result comes out when it is ready, even while the next item is awaited."""
    if jobs == 1:
        yield from map(work, items)
        return
    pending: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(2 * jobs)
    pool = ThreadPoolExecutor(jobs)

    def feed() -> None:
        try:
            for item in items:
                pending.put(pool.submit(work, item))
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (outcome := pending.get()) is not None:
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome.result()
    finally:
        pool.shutdown(cancel_futures=True)
