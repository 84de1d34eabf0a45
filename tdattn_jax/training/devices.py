"""Data parallelism: which devices take part, and `jax.pmap` over them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.types import Tree

AXIS = "devices"


@dataclass(frozen=True)
class Devices:
    devices: tuple[Any, ...]

    @classmethod
    def find(cls, count: int | None = None) -> "Devices":
        try:
            found = jax.devices()
        except (RuntimeError, AssertionError) as error:
            raise UserError(
                f"JAX found no '{jax.config.jax_platforms}' device. Check the driver, or train on "
                f"the CPU by leaving out ACCEL and JAX_PLATFORMS. {error}"
            ) from None
        if count and count > len(found):
            raise UserError(
                f"--devices {count} asks for more than the {len(found)} that JAX shows. Ask for "
                f"fewer; on a CPU, JAX_NUM_CPU_DEVICES={count} makes virtual ones."
            )
        return cls(tuple(found[:count]))

    def __len__(self) -> int:
        return len(self.devices)

    @property
    def platform(self) -> str:
        return self.devices[0].platform

    def replicate(self, tree: Tree) -> Tree:
        """One copy on each device, with no device axis."""
        mesh = jax.sharding.Mesh(self.devices, (AXIS,))
        return jax.device_put(tree, jax.NamedSharding(mesh, jax.P()))

    def parallel_step(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """For `(state, batch) -> (state, metrics)`, whose results agree on every device."""
        mapped = jax.pmap(
            step, AXIS, in_axes=(None, 0), out_axes=None, devices=self.devices, donate_argnums=0
        )
        return lambda state, batch: mapped(state, self._divide(batch))

    def parallel_lanes(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        """For `(variables, batch, state) -> results`, where each lane stands alone."""
        mapped = jax.pmap(forward, AXIS, in_axes=(None, 0, 0), devices=self.devices)

        def run(variables: Tree, batch: Tree, state: Tree) -> Tree:
            results = jax.device_get(mapped(variables, *self._divide((batch, state))))
            return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)

        return run

    def _divide(self, tree: Tree) -> Tree:
        return jax.tree.map(lambda x: x.reshape(len(self), -1, *x.shape[1:]), tree)
