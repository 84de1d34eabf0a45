"""Turning Ctrl-C, SIGTERM and a closed terminal into a request to stop. For commands only."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_on_signals(
    stop: threading.Event, leave: threading.Event | None = None
) -> Iterator[threading.Event]:
    """The first signal sets `stop`. A second Ctrl-C interrupts as usual.

    A signal that asks the whole process to end, as Ctrl-C does not, also sets `leave`.
    """

    def handle(number: int, _frame: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        if leave and number != signal.SIGINT:
            leave.set()
        stop.set()

    numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and under nohup it is to stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
