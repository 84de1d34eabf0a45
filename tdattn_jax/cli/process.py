"""Settings for a process that is ours alone. Importing the package changes none of them."""

import atexit
import gc
import importlib.metadata
import importlib.util
import os
import sys

import platformdirs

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
    keep_heap()
    gc.set_threshold(100_000)  # Imports and tracing make many objects, and little garbage.
    atexit.register(gc.freeze)  # Or exiting would search them all once more.


def set_up_environment() -> None:
    """Call it before JAX is imported. The user's own environment wins."""
    cache = platformdirs.user_cache_path("tdattn-jax")
    defaults = {
        "TDATTN_TRACE_CACHE": str(cache / "traced"),
        "JAX_COMPILATION_CACHE_DIR": str(cache / "compiled"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_VERBOSITY": "error",
        "HF_HUB_DISABLE_TELEMETRY": "1",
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
