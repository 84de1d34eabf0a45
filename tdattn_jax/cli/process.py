"""Settings for a process that is ours alone. Importing the package changes none of them."""

import ctypes
import gc
import os
import platform

import platformdirs

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def set_up_process() -> None:
    set_up_environment()
    keep_heap()
    gc.set_threshold(100_000)  # Imports and tracing make many objects, and little garbage.


def set_up_environment() -> None:
    """Call it before JAX is imported. The user's own environment wins."""
    defaults = {
        "JAX_COMPILATION_CACHE_DIR": str(platformdirs.user_cache_path("tdattn-jax") / "compiled"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_VERBOSITY": "error",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


def keep_heap() -> None:
    """Stops glibc from returning freed memory, which every step would then fault in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
