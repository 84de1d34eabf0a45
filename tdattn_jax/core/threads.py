"""Overlapping the stages of a job."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def ahead(items: Iterable[T], depth: int) -> Iterator[T]:
    """The same items, computed in another thread at most `depth` ahead of their use."""
    source, end = iter(items), object()
    with ThreadPoolExecutor(1) as thread:
        pending: Any = deque(thread.submit(next, source, end) for _ in range(depth))
        while (item := pending.popleft().result()) is not end:
            pending.append(thread.submit(next, source, end))
            yield item
