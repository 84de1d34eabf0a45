"""Settings for a process that is ours alone. Importing the package changes none of them."""

import ctypes
import gc
import importlib.metadata
import importlib.util
import os
import platform
import sys

import platformdirs

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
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
    accelerated = any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))
    known = importlib.metadata.version("jaxlib").startswith("0.10.")  # An unknown flag aborts.
    if known and (os.environ.get("JAX_PLATFORMS") == "cpu" or not accelerated):
        defaults["XLA_FLAGS"] = " ".join(_CPU_FLAGS)
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


def keep_heap() -> None:
    """Stops glibc from returning freed memory, which every step would then fault in again.

    Blocks of over 1 GiB still go back: a hole of that size is soon split, and never fits again.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, -1)
        mallopt(_M_ARENA_MAX, 1)
        for size in (2**25, 2**30):  # Older versions refuse the second.
            mallopt(_M_MMAP_THRESHOLD, size)
