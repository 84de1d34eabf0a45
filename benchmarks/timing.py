"""Taking turns, and printing medians with their spread."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

Reading = dict[str, float]
Contender = Callable[[], Reading]


@contextmanager
def worker(*arguments: object) -> Iterator[Contender]:
    """It stays warm, and idle, between its rounds."""
    command = [sys.executable, "-m", "benchmarks.worker", json.dumps(arguments)]
    settings = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=settings) as process:

        def one_round() -> Reading:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError(f"The worker for {arguments} did not start.")
        yield one_round


def command(*arguments: object) -> Reading:
    """The seconds and the peak memory of `tdattn ...`, start-up included."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "tdattn_jax", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = process.stderr and process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors)
    return {"value": time.perf_counter() - start, "gb": usage.ru_maxrss / 1e6}


def alternate(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[Reading]]:
    """A machine's speed drifts, so only neighbouring rounds can be compared."""
    readings: dict[str, list[Reading]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            readings[name].append(contender())
    return readings


def spread(values: Sequence[float]) -> str:
    middle = (
        f"{statistics.median(values):.3g}"
        if max(values) < 1000
        else f"{statistics.median(values):.0f}"
    )
    return f"{middle} ({min(values):.4g}–{max(values):.4g})" if len(values) > 1 else middle


def show(
    name: str,
    readings: Sequence[Reading],
    unit: str,
    peers: Mapping[str, Sequence[Reading]] | None = None,
) -> None:
    parts = [spread([float(format(r["value"], ".3g")) for r in readings]) + f" {unit}"]
    for peer, theirs in (peers or {}).items():
        ratios = [round(a["value"] / b["value"], 2) for a, b in zip(readings, theirs, strict=True)]
        parts.append(f"{spread(ratios)}× {peer}")
    if shares := [reading["of_peak"] for reading in readings if reading.get("of_peak")]:
        parts.append(f"{statistics.median(shares):.0%} of the matrix-product peak")
    if memory := max(reading.get("gb", 0) for reading in readings):
        parts.append(f"{memory:.1f} GB")
    print(f"{name:46} {'; '.join(parts)}", flush=True)
