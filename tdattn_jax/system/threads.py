"""Overlapping the stages of a job."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_READ_AHEAD_BYTES = 64 * 2**20
"""For each stage: 24 frames of 720p, 2 of 4K, and no photo of over 22 million pixels."""


def prefetch(
    items: Iterable[T], depth: int, size_of: Callable[[T], int] | None = None
) -> Iterator[T]:
    """The same items, made in another thread from now on, at most `depth` ahead of their use.

    Given an item's bytes by `size_of`, it keeps fewer ahead, or none, where they are large.
    """
    source, end, thread = iter(items), object(), ThreadPoolExecutor(1)
    pending: Any = deque(thread.submit(next, source, end) for _ in range(1 if size_of else depth))

    def results() -> Iterator[T]:
        try:
            while (item := pending.popleft().result()) is not end:
                fitting = _READ_AHEAD_BYTES // max(1, size_of(item)) if size_of else depth
                ahead = min(depth, fitting)
                pending.extend(
                    thread.submit(next, source, end) for _ in range(ahead - len(pending))
                )
                yield item
                if not pending:
                    pending.append(thread.submit(next, source, end))
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    return results()
