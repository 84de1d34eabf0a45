"""Data parallelism: which hosts and devices take part, and `jax.pmap` over them."""

import functools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from tdattn_jax.core.types import Tree
from tdattn_jax.layers.cpu_forms import native
from tdattn_jax.system.errors import Stopped, UserError
from tdattn_jax.system.logs import logger

T = TypeVar("T")
AXIS = "devices"


@dataclass(frozen=True)
class Devices:
    local: tuple[Any, ...]
    host: int = 0
    hosts: int = 1

    @classmethod
    def find(cls, count: int | None = None) -> "Devices":
        try:
            found = jax.local_devices()
        except (RuntimeError, AssertionError) as error:
            raise UserError(
                f"JAX found no '{os.environ.get('JAX_PLATFORMS')}' device. Check the driver, "
                f"or train on the CPU by leaving out ACCEL and JAX_PLATFORMS. {error}"
            ) from None
        if found[0].platform == "gpu" and jax.process_count() > 1:
            # Only the first host writes this cache. Where it is not shared, that host would skip
            # a compilation in which the others wait for its part of XLA's autotuning.
            jax.config.update("jax_enable_compilation_cache", False)
        if found[0].platform != "cpu":
            check_convolution()
        if jax.process_count() > 1:
            return cls._of_cluster(tuple(found), count)
        if count and count > len(found):
            raise UserError(
                f"--devices {count} asks for more than the {len(found)} that JAX shows. Ask for "
                f"fewer; on a CPU, JAX_NUM_CPU_DEVICES={count} makes virtual ones."
            )
        return cls(tuple(found[:count]))

    @classmethod
    def _of_cluster(cls, local: tuple[Any, ...], count: int | None) -> "Devices":
        hosts = jax.process_count()
        if not jax.distributed.is_initialized():  # TPU hosts see each other even so.
            raise UserError(
                f"This is one of {hosts} TPU hosts. Only 'train' and 'eval' run on several: set "
                f"JAX_PLATFORMS=tpu, and give them --num-processes {hosts}."
            )
        if count not in (None, jax.device_count()):
            raise UserError("Several hosts use all of their devices. Leave out --devices.")
        return cls(local, jax.process_index(), hosts)

    def __len__(self) -> int:
        """Over all hosts."""
        return len(self.local) * self.hosts

    @property
    def platform(self) -> str:
        return self.local[0].platform

    @property
    def leads(self) -> bool:
        """Whether this host writes the run folder."""
        return self.host == 0

    def share(self, count: int) -> range:
        """This host's part of a batch of `count` clips."""
        return range(self.host * count // self.hosts, (self.host + 1) * count // self.hosts)

    def own(self, items: Sequence[T]) -> Sequence[T]:
        """This host's part of work that all hosts divide, and then `gather`."""
        return items[self.host :: self.hosts]

    def replicate(self, tree: Tree) -> Tree:
        """One copy on each of this host's devices, with no device axis."""
        return jax.device_put(tree, jax.NamedSharding(self._mesh, jax.P()))

    def distribute(self, tree: Tree) -> Tree:
        """The leading axis, divided among this host's devices."""
        divided = jax.tree.map(lambda x: x.reshape(len(self.local), -1, *x.shape[1:]), tree)
        return jax.device_put(divided, jax.NamedSharding(self._mesh, jax.P(AXIS)))

    def parallel_step(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """For `(state, distributed batch) -> (state, metrics)`, which agree on every device."""
        devices = self.local if self.hosts == 1 else None
        return jax.pmap(
            step, AXIS, in_axes=(None, 0), out_axes=None, devices=devices, donate_argnums=0
        )

    def parallel_forward(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        """For `(variables, batch, state) -> results` on this host, where each row stands alone."""
        rows = jax.P(AXIS)
        specs: Any = {"in_specs": (jax.P(), rows, rows), "out_specs": rows, "check_vma": False}
        mapped = jax.jit(jax.shard_map(forward, mesh=self._mesh, **specs))
        return lambda variables, batch, state: jax.device_get(mapped(variables, batch, state))

    def gather(self, value: Any = None) -> list[Any]:
        """Every host's JSON value, once all have come this far."""
        if self.hosts == 1:
            return [value]
        own = json.dumps(value, default=float).encode()
        longest = multihost_utils.process_allgather(np.int32(len(own))).max()
        texts = multihost_utils.process_allgather(np.frombuffer(own.ljust(longest), np.uint8))
        return [json.loads(text.tobytes()) for text in texts]

    @contextmanager
    def leaving_together(self) -> Iterator[None]:
        """With several hosts an error ends the process at once, which ends the others too.

        A usual exit would wait for minutes for hosts that are themselves waiting for this one.
        """
        try:
            yield
        except Exception as error:
            if self.hosts == 1 or isinstance(error, Stopped):
                raise
            ours = isinstance(error, UserError)
            cure = "Another host may have died. Run the same command on all of them to resume."
            logger.error(str(error) if ours else f"{repr(error)[:400]}\n{cure}")
            os._exit(2 if ours else 1)

    @functools.cached_property
    def _mesh(self) -> jax.sharding.Mesh:
        return jax.sharding.Mesh(self.local, (AXIS,))


def check_convolution() -> None:
    """A GPU that its cuDNN does not support is listed all the same, and fails only here."""
    x, kernel = np.ones((2, 16, 16, 16), np.float32), np.ones((3, 3, 16, 16), np.float32)
    try:
        jax.jit(native, static_argnums=(2, 3))(x, kernel, 1, (1, 1)).block_until_ready()
    except jax.errors.JaxRuntimeError as error:
        raise UserError(
            f"The {jax.local_devices()[0].device_kind} cannot run a convolution "
            f"({str(error)[:200]}). Check that it has free memory. A V100 or an older GPU needs "
            "the cuDNN that pip install 'nvidia-cudnn-cu12<9.11' gives."
        ) from None
