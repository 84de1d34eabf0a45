"""Sharing work that holds Python's lock, such as drawing figures, among several processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from tdattn_jax.system.terminal import with_progress

_MOST_WORKERS = 4
_MOST_WAITING = 300
"""Their arguments take memory. Until there are so many, the caller goes on with its own work."""
Submit = Callable[..., None]


@contextmanager
def workers(worthwhile: bool, description: str) -> Iterator[Submit]:
    """Gives a function that takes a function and its arguments. All are done when the block ends.

    A process takes a second or two to start. Unless that is `worthwhile`, none is used.
    """
    if not worthwhile or (count := min(os.cpu_count() or 1, _MOST_WORKERS)) == 1:
        yield lambda function, *arguments: function(*arguments)
        return

    pending = deque[Future[Any]]()
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent) as pool:

        def submit(function: Callable[..., Any], *arguments: Any) -> None:
            pending.append(pool.submit(function, *arguments))
            if len(pending) > _MOST_WAITING:
                pending.popleft().result()

        try:
            yield submit
            for each in with_progress(pending, description):
                each.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """The parent answers Ctrl-C, and a worker ends with it however it ends."""

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
