"""How many cores this job has, which on a cluster or in a container is not the machine's."""

import contextlib
import math
import os
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")
"""A container's processor time, as "150000 100000" for one and a half cores, or "max 100000"."""


def job_cores() -> int:
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [pinned or 1]
    with contextlib.suppress(KeyError):  # A cluster need not pin its tasks.
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    with contextlib.suppress(OSError, ValueError):
        time, period = map(int, _QUOTA.read_text().split())
        limits.append(math.ceil(time / period))
    return min(limits)
