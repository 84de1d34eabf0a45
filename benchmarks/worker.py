"""One network in its own process. For each line that it reads, it runs for that many seconds."""

import importlib
import json
import resource
import sys
import time
from collections.abc import Callable

from tdattn_jax.system.heap import keep_heap

Timed = tuple[Callable[[], object], int]
"""A call that waits for its result, and the frames in it."""


def main() -> None:
    name, *arguments = json.loads(sys.argv[1])
    module, function = name.split(".")
    keep_heap()  # The peers get the allocator's settings too.
    call, frames = getattr(importlib.import_module(f"benchmarks.{module}"), function)(*arguments)
    call()
    print("ready", flush=True)

    for seconds in map(float, sys.stdin):
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            call()
            calls += 1
        memory = gigabytes(resource.getrusage(resource.RUSAGE_SELF))
        print(json.dumps({"value": calls * frames / elapsed, "gb": memory}), flush=True)


def gigabytes(usage: resource.struct_rusage) -> float:
    """The peak memory, which macOS gives in bytes and Linux in kilobytes."""
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


if __name__ == "__main__":
    main()
