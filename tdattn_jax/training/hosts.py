"""Joining the processes of a job on several hosts, and giving each its GPUs."""

import os
import re

import jax

from tdattn_jax.system.errors import UserError

_HEARTBEAT_S = 40
"""A host that is silent for this long is dead, and the others exit."""


def join_hosts(
    coordinator: str | None = None, count: int | None = None, index: int | None = None
) -> None:
    """Joins the named hosts, or those that SLURM, Open MPI or Cloud TPU started. Call it first."""
    named = [value is not None for value in (coordinator, count, index)]
    tasks = (os.environ.get(name, "1") for name in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"))
    launched = any(value != "1" for value in tasks)
    if not (any(named) or launched or _is_tpu_slice()):
        return
    if any(named) and not (launched or _on_tpu() or (all(named) and (index or 0) < (count or 0))):
        raise UserError(
            "Give --coordinator HOST:PORT, --num-processes N and --process-id (0 to N-1) together."
        )

    jax.config.update("jax_enable_preemption_service", False)  # The trainer handles SIGTERM.
    # Only the first host writes this cache. Where it is not shared, that host would skip a
    # compilation in which the others wait for its part of XLA's autotuning.
    jax.config.update("jax_enable_compilation_cache", False)
    local = coordinator and coordinator.startswith(("127.", "localhost"))
    try:
        jax.distributed.initialize(
            coordinator,
            count,
            index,
            own_gpus(),
            coordinator_bind_address=coordinator if local else None,
            heartbeat_timeout_seconds=_HEARTBEAT_S,
        )
    except (ValueError, RuntimeError) as error:
        raise UserError(
            f"The hosts could not be joined: {error} Name them with --coordinator, "
            "--num-processes and --process-id."
        ) from None


def own_gpus() -> list[int] | None:
    """This task's share of the GPUs that it can see. None leaves the choice to JAX.

    JAX gives the n-th task on a node the n-th GPU alone. That leaves GPUs idle where there are
    fewer tasks, and fails where each task sees only its own.
    """
    visible, place = os.environ.get("CUDA_VISIBLE_DEVICES"), _place_on_node()
    if not (visible and place) or "JAX_LOCAL_DEVICE_IDS" in os.environ:
        return None
    (task, tasks), gpus = place, len(visible.split(","))
    if gpus == 1 or gpus == int(os.environ.get("SLURM_GPUS_PER_TASK", "0").rpartition(":")[2]):
        return list(range(gpus))  # The launcher has already divided them.
    if gpus % tasks:
        raise UserError(
            f"The {gpus} GPUs of this node cannot be divided among its {tasks} tasks. Start one "
            f"task on each node, or {gpus}."
        )
    return list(range(task * gpus // tasks, (task + 1) * gpus // tasks))


def _place_on_node() -> tuple[int, int] | None:
    """This task's number among those on its node, and how many those are."""
    variables = os.environ
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in variables:
        task, tasks = (variables[f"OMPI_COMM_WORLD_LOCAL_{name}"] for name in ("RANK", "SIZE"))
        return int(task), int(tasks)
    if "SLURM_STEP_TASKS_PER_NODE" in variables:  # "4(x2),1" is two nodes of 4, and one of 1.
        runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", variables["SLURM_STEP_TASKS_PER_NODE"])
        by_node = [int(tasks) for tasks, nodes in runs for _ in range(int(nodes or 1))]
        return int(variables["SLURM_LOCALID"]), by_node[int(variables["SLURM_NODEID"])]
    return None


def _on_tpu() -> bool:
    """JAX puts "tpu" first by itself where it finds the chips."""
    return (jax.config.values["jax_platforms"] or "").startswith("tpu")


def _is_tpu_slice() -> bool:
    """Whether this is one of several TPU hosts. Their runtime knows its peers without JAX's
    coordinator, for which a single host would look for minutes.
    """
    if not _on_tpu():
        return False
    counted = subprocess.run(
        [sys.executable, "-c", "import jax; print(jax.process_count())"], capture_output=True
    )
    return int(counted.stdout or 1) > 1
