"""The package's logger. Only the `tdattn` command gives it a handler."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from tdattn_jax.system.terminal import console

logger = logging.getLogger("tdattn_jax")

around_native_chatter: Callable[[], AbstractContextManager[object]] = nullcontext
"""Entered where native code announces itself with no setting against it. The command hides that."""


class _ConsoleHandler(logging.Handler):
    """Prints above any progress bar, with the level's name before a warning or an error."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        console.print(prefix + record.getMessage())


def log_to_console() -> None:
    logger.handlers, logger.propagate = [_ConsoleHandler()], False
    logger.setLevel(logging.INFO)
