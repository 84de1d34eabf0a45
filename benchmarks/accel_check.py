"""Checks an accelerator against the CPU, and prints a table. It needs no data and no TensorFlow.

Each model runs in a process of its own, so that a crash or a hang costs only its rows.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.timing import ROUND_S, Machine, built_in_runs, worker_command
from tdattn_jax.cli.process import set_up_environment
from tdattn_jax.configs.loading import PRESETS
from tdattn_jax.system.cores import job_cores

DETECTOR, TEXT_ENCODER = "detector", "text-encoder"
PASSED, FAILED, MEASURED, NOT_RUN = "ok", "FAILED", "", "not run"
_SIDE_BY_SIDE = 4
"""Checks that share a GPU. Most of their time is compiling."""
_CLIPS = {"objects-paper": (4, 8), "gaze-paper": (2, 5)}
"""The clips and frames of a timed step, which fit a GPU of 16 GB."""


class Row(NamedTuple):
    check: str
    result: str
    verdict: str


def models() -> list[str]:
    """The slowest first."""
    presets = sorted(PRESETS, key=lambda name: name not in _CLIPS)
    return [*presets, *built_in_runs(trained=True), DETECTOR, TEXT_ENCODER]


def main() -> None:
    parser = argparse.ArgumentParser("make accel-check ARGS=", description=__doc__)
    parser.add_argument("--only", action="append", choices=models(), help="default: all")
    parser.add_argument("--minutes", type=float, default=7.5, help="after which it stops")
    options = parser.parse_args()
    names, start = options.only or models(), time.monotonic()
    deadline = start + 60 * options.minutes

    set_up_environment()
    machine = Machine.find()
    print(f"{machine}\n", flush=True)
    platforms = os.environ.get("JAX_PLATFORMS", "cpu")
    if "cpu" not in platforms:
        os.environ["JAX_PLATFORMS"] = f"{platforms},cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

    rows = []
    together = 1 if machine.platform == "tpu" else min(_SIDE_BY_SIDE, job_cores())
    with ThreadPoolExecutor(together) as pool:
        checked = pool.map(functools.partial(_checked, deadline=deadline), names)
        for name, found in zip(names, checked, strict=True):
            rows += [_printed(name, row) for row in found]
    unchecked = sum(row.verdict != PASSED for row in rows)

    papers = [name for name in names if name in _CLIPS]
    for name, row in _speeds(papers, machine, deadline):
        unchecked += _printed(name, row).verdict == FAILED
    outcome = f"{unchecked} checks failed or did not run" if unchecked else "All checks passed"
    print(f"\n{outcome}, in {(time.monotonic() - start) / 60:.1f} minutes.")
    sys.exit(bool(unchecked))


def _printed(name: str, row: Row) -> Row:
    print(f"{name:14} {row.check:42} {row.verdict:8} {row.result}", flush=True)
    return row


def _checked(name: str, deadline: float) -> list[Row]:
    command = [sys.executable, "-m", "benchmarks.agreement", name]
    lines, trouble = _output(command, deadline, JAX_NUM_CPU_DEVICES="2")
    rows = [Row(*json.loads(line)) for line in lines if line.startswith('["')]
    return rows + ([Row("its other checks" if rows else "its checks", *trouble)] if trouble else [])


def _speeds(presets: Sequence[str], machine: Machine, deadline: float) -> Iterator[tuple[str, Row]]:
    """Training steps on an accelerator, and one frame's inference on a CPU. `torch.compile` takes
    longest, so it comes last.
    """
    training, rates = machine.platform != "cpu", {}
    contenders: dict[str, tuple[str, bool] | None] = {f"JAX {machine.precision}": None}
    if machine.platform != "tpu":
        contenders["PyTorch float32"] = "float32", False
    if machine.platform == "gpu":
        contenders[f"torch.compile {machine.precision}"] = machine.precision, True
    for label, peer in contenders.items():
        for preset in presets:
            work = training, *(_CLIPS[preset] if training else (1, 1))
            if peer:
                spec = "peers.network", preset.removesuffix("-paper"), *work, *peer
            else:
                spec = "ours.network", preset, *work, machine.precision
            lines, trouble = _output(worker_command(*spec), deadline, f"{ROUND_S}\n")

            check = f"{'training' if training else 'inference'}, {label}"
            if trouble:  # A peer's trouble says nothing about the accelerator or about us.
                yield preset, Row(check, trouble[0], NOT_RUN if peer else trouble[1])
                continue
            rate = json.loads(lines[-1])["value"]
            if not peer:
                rates[preset] = rate
            ratio = f"; JAX is {rates[preset] / rate:.2f}× that" if peer and preset in rates else ""
            yield preset, Row(check, f"{rate:.4g} frames/s{ratio}", MEASURED)


def _output(
    command: Sequence[str], deadline: float, given: str = "", **variables: str
) -> tuple[list[str], tuple[str, str] | None]:
    """The lines that it printed, and if it did not finish, the reason and a verdict."""
    try:
        ended = subprocess.run(
            command,
            input=given.encode(),
            capture_output=True,
            env=variables | dict(os.environ),
            timeout=max(0, deadline - time.monotonic()),
        )
    except subprocess.TimeoutExpired as late:
        return (late.stdout or b"").decode().splitlines(), ("out of time; see --minutes", NOT_RUN)
    said = ended.stderr.decode(errors="replace").strip().splitlines()
    errors = [line for line in said if "Error" in line] or said or [f"status {ended.returncode}"]
    trouble = (errors[-1][:400], FAILED) if ended.returncode else None
    return ended.stdout.decode().splitlines(), trouble


if __name__ == "__main__":
    main()
