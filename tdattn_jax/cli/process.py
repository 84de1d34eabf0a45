"""Settings for a process that is ours alone. Importing the package changes none of them."""

import atexit
import gc
import importlib.metadata
import importlib.util
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, TextIO

import platformdirs

from tdattn_jax.media.addresses import secrets_in
from tdattn_jax.system.heap import keep_heap

_CPU_FLAGS = (
    "--xla_cpu_scheduler_type=CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
    "--xla_disable_hlo_passes=cse_barrier_expander",  # It would undo rematerialisation.
)


def restart_with_huge_pages() -> None:
    """They make fresh memory several times quicker. glibc reads the setting only at start-up."""
    if sys.platform == "linux" and "GLIBC_TUNABLES" not in os.environ:
        os.environ["GLIBC_TUNABLES"] = f"glibc.malloc.hugetlb=1:glibc.malloc.top_pad={2**24}"
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def set_up_process() -> None:
    set_up_environment()
    set_up_output()
    keep_heap()
    gc.set_threshold(100_000)  # Imports and tracing make many objects, and little garbage.
    atexit.register(gc.freeze)  # Or exiting would search them all once more.


def set_up_output() -> None:
    # We have our own limit on a picture's size, and our own warning of a missing font.
    warnings.filterwarnings("ignore", r"Image size \(\d+ pixels\) exceeds limit")
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A path that is printed need not be UTF-8.
        sys.stdout.reconfigure(errors="surrogateescape")
    if secrets := [secret for argument in sys.argv[1:] for secret in _secrets_of(argument)]:
        sys.stderr = _Redacted(sys.stderr, secrets)


def _secrets_of(argument: str) -> list[str]:
    value = argument.partition("=")[2] if argument.startswith("--") else argument
    return [] if os.path.lexists(value) else secrets_in(value)


class _Redacted:
    """Hides an address's password wherever on the command line it was put, whoever repeats it."""

    def __init__(self, stream: TextIO, secrets: Sequence[str]) -> None:
        spellings = {spelling for secret in secrets for spelling in (secret, repr(secret)[1:-1])}
        self._stream, self._secrets = stream, sorted(spellings, key=len, reverse=True)

    def write(self, text: str) -> int:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def set_up_environment() -> None:
    """Call it before JAX is imported. The user's own environment wins."""
    cache = platformdirs.user_cache_path("tdattn-jax")
    defaults = {
        "TDATTN_TRACE_CACHE": str(cache / "traced"),
        "JAX_COMPILATION_CACHE_DIR": str(cache / "compiled"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's products are small, and its waiting threads spin.
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "OPENCV_LOG_LEVEL": "SILENT",  # It would repeat our message about a camera.
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_VERBOSITY": "error",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ENABLE_RUNTIME_UPTIME_TELEMETRY": "0",  # JAX would turn it on for a TPU.
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
    accelerated = any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))
    # An unknown flag aborts the process.
    known = importlib.metadata.version("jaxlib").startswith(("0.10.", "0.11."))
    if known and (os.environ.get("JAX_PLATFORMS") == "cpu" or not accelerated):
        defaults["XLA_FLAGS"] = " ".join(_CPU_FLAGS)
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
