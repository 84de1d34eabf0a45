"""Overlapping the stages of a job."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def prefetch(items: Iterable[T], depth: int) -> Iterator[T]:
    """The same items, made in another thread from now on, at most `depth` ahead of their use."""
    source, end, thread = iter(items), object(), ThreadPoolExecutor(1)
    pending: Any = deque(thread.submit(next, source, end) for _ in range(depth))

    def results() -> Iterator[T]:
        try:
            while (item := pending.popleft().result()) is not end:
                pending.append(thread.submit(next, source, end))
                yield item
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    return results()
