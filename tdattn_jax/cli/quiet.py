"""Keeps other libraries' messages out of the command's output. The library mutes nothing."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tdattn_jax.system import logs


def quiet_libraries() -> None:
    """Call it before TensorFlow is imported. The user's own environment wins."""
    from absl.logging import get_absl_logger

    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # It announces itself at any log level.
    # Orbax also logs each error that it raises. A level set here would not last into training.
    get_absl_logger().addFilter(_is_critical)
    logs.around_native_chatter = lambda: muted(2)


@contextmanager
def muted(descriptor: int) -> Iterator[None]:
    """Drops what is written to standard output (1) or error (2), by native code too."""
    kept = os.dup(descriptor)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        os.dup2(kept, descriptor)
        os.close(kept)


def _is_critical(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.CRITICAL
