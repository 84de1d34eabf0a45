"""Taking turns, and printing medians with their spread."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.worker import gigabytes
from tdattn_jax.system.cores import job_cores

Reading = dict[str, float]
Contender = Callable[[], Reading]
ROUND_S = 2
_BUILT_IN = Path(__file__).parents[1] / "tdattn_jax" / "runs" / "built_in"
_DESCRIBE = """
import json, numpy, sys
from tdattn_jax.layers.precision import fastest_operands
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import Devices
try:
    local, precision = Devices.find().local, numpy.dtype(fastest_operands()).name
except UserError as error:
    sys.exit(f"error: {error}")
print(json.dumps([local[0].platform, local[0].device_kind, len(local), precision]))
"""


class Machine(NamedTuple):
    platform: str
    kind: str
    devices: int
    precision: str
    """The faster one, which is bfloat16 only where there are instructions for it."""

    @classmethod
    def find(cls) -> "Machine":
        """Another process looks, so that this one holds no accelerator."""
        ended = subprocess.run([sys.executable, "-c", _DESCRIBE], stdout=subprocess.PIPE)
        if ended.returncode:
            sys.exit(2)
        return cls(*json.loads(ended.stdout))

    @property
    def precisions(self) -> list[str]:
        """Those that are worth timing."""
        return list(dict.fromkeys(("float32", self.precision)))

    def __str__(self) -> str:
        return f"{self.devices} × {self.kind}, {job_cores()} cores; predicts in {self.precision}."


def built_in_runs(trained: bool = False) -> list[str]:
    files = _BUILT_IN.glob("*/*.safetensors" if trained else "*/run.json")
    return sorted(file.parent.name for file in files)


def worker_command(name: str, *arguments: object) -> list[str]:
    """`name` is a function of `ours` or `peers`. PyTorch may have an environment of its own."""
    python = name.startswith("peers.") and os.environ.get("TORCH_PYTHON")
    return [python or sys.executable, "-m", "benchmarks.worker", json.dumps([name, *arguments])]


@contextmanager
def worker(name: str, *arguments: object) -> Iterator[Contender]:
    """It stays warm, and idle, between its rounds."""
    command = worker_command(name, *arguments)
    settings = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=settings) as process:

        def one_round() -> Reading:
            assert process.stdin and process.stdout
            print(ROUND_S, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError(f"The worker for {name}{arguments} did not start.")
        yield one_round


def command(*arguments: object) -> Reading:
    """The seconds and the peak memory of `tdattn ...`, start-up included."""
    return timed([sys.executable, "-m", "tdattn_jax", *map(str, arguments)])


def timed(line: Sequence[str]) -> Reading:
    start = time.perf_counter()
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = process.stderr and process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors)
    return {"value": time.perf_counter() - start, "gb": gigabytes(usage)}


def with_workers(
    specs: Mapping[str, Sequence[Any]], rounds: int, others: Mapping[str, Contender] = {}
) -> dict[str, list[Reading]]:
    """The readings of a worker for each of `specs`, and of the `others`, taken in turns."""
    with ExitStack() as held:
        workers = {name: held.enter_context(worker(*spec)) for name, spec in specs.items()}
        return alternate({**workers, **others}, rounds)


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
    if memory := max(reading.get("gb", 0) for reading in readings):
        parts.append(f"{memory:.1f} GB")
    print(f"{name:46} {'; '.join(parts)}", flush=True)
