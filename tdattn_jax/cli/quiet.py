"""Keeps other libraries' messages out of the command's output. The library mutes nothing."""

import logging
import os


def quiet_libraries() -> None:
    """Call it before TensorFlow is imported. The user's own environment wins."""
    from absl.logging import get_absl_logger

    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # It announces itself at any log level.
    # Orbax also logs each error that it raises. A level set here would not last into training.
    get_absl_logger().addFilter(_is_critical)


def _is_critical(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.CRITICAL
