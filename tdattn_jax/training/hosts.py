"""Joining the processes of a training on several hosts."""

import os

import jax

from tdattn_jax.system.errors import UserError

_HEARTBEAT_S = 40
"""A host that is silent for this long is dead, and the others exit."""


def join_hosts(coordinator: str | None, count: int | None, index: int | None) -> None:
    """Joins the named hosts, or those that SLURM, Open MPI or Cloud TPU started. Call it first."""
    named = [value is not None for value in (coordinator, count, index)]
    tasks = (os.environ.get(name, "1") for name in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"))
    on_tpu = os.environ.get("JAX_PLATFORMS", "").startswith("tpu")
    tpu_hosts = os.environ.get("TPU_WORKER_HOSTNAMES", "").split(",")
    launched = any(value != "1" for value in tasks) or len(tpu_hosts) > 1
    if not (any(named) or launched or on_tpu):
        return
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
            coordinator_bind_address=coordinator if local else None,
            heartbeat_timeout_seconds=_HEARTBEAT_S,
        )
    except (ValueError, RuntimeError) as error:
        if any(named) or launched:  # A lone TPU host needs no coordinator.
            raise UserError(
                f"The hosts could not be joined: {error} Check --coordinator."
            ) from None
