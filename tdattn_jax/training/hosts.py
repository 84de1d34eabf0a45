"""Joining the processes of a job on several hosts, and giving each its GPUs."""

import os
import re

import jax

from tdattn_jax.system.errors import UserError

_HEARTBEAT_S = 40
"""A host that is silent for this long is dead, and the others exit."""


def join_hosts(coordinator: str | None, count: int | None, index: int | None) -> None:
    """Joins the named hosts, or those that SLURM, Open MPI or Cloud TPU started. Call it first."""
    named, variables = [value is not None for value in (coordinator, count, index)], os.environ
    tasks = (variables.get(name, "1") for name in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"))
    tpu_hosts = variables.get("TPU_PROCESS_ADDRESSES") or variables.get("TPU_WORKER_HOSTNAMES", "")
    launched = any(value != "1" for value in tasks) or "," in tpu_hosts
    if count == 1 or not (any(named) or launched):  # JAX would look for others for minutes.
        return
    on_tpu = variables.get("JAX_PLATFORMS", "").startswith("tpu")  # JAX finds what is not named.
    if not (launched or on_tpu or (all(named) and (index or 0) < (count or 0))):
        raise UserError(
            "Give --coordinator HOST:PORT, --num-processes N and --process-id (0 to N-1) together."
        )

    jax.config.update("jax_enable_preemption_service", False)  # The trainer handles SIGTERM.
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
    """This task's share of the GPUs that it sees: empty for all, and None to leave it to JAX.

    JAX gives the n-th task on a node the n-th GPU alone. That leaves GPUs idle where there are
    fewer tasks, and fails where each task sees only its own.
    """
    if not (place := _place_on_node()) or "JAX_LOCAL_DEVICE_IDS" in os.environ:
        return None
    (task, tasks), visible = place, os.environ.get("CUDA_VISIBLE_DEVICES")
    if not visible:
        return [] if tasks == 1 else None
    gpus = len(visible.split(","))
    if gpus in (1, int(os.environ.get("SLURM_GPUS_PER_TASK", "1").rpartition(":")[2])):
        return []  # The launcher has already divided them.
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
