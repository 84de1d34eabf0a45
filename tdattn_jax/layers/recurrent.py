"""Memory over frames: ConvLSTM, ConvGRU and a causal 3-D convolution."""

from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from tdattn_jax.core.types import Tree
from tdattn_jax.layers.clips import by_clip, flat
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode


def scan_frames(
    cell: nn.Module,
    state: Tree,
    inputs: Tree,
    reset_mask: Bool[Array, "b t"],
    valid_mask: Bool[Array, "b t"],
) -> tuple[Tree, Tree]:
    """Runs `cell(state, input) -> (state, output)` along axis 1.

    The state is zeroed before a frame in `reset_mask` and passes unchanged over one outside
    `valid_mask`, so one row of a batch can hold several clips, and padding.
    """

    def choose(flags: Array, chosen: Tree, other: Tree) -> Tree:
        def leaf(a: Array, b: Array) -> Array:
            return jnp.where(flags.reshape(-1, *[1] * (a.ndim - 1)), a, b).astype(b.dtype)

        return jax.tree.map(leaf, chosen, other)

    def step(cell: nn.Module, state: Tree, frame: Tree) -> tuple[Tree, Tree]:
        x, reset_mask, valid_mask = frame
        following, output = cell(choose(reset_mask, jax.tree.map(jnp.zeros_like, state), state), x)
        return choose(valid_mask, following, state), output

    if reset_mask.shape[1] == 1:  # A picture or a live frame needs no loop.
        state, output = step(
            cell, state, jax.tree.map(lambda x: x[:, 0], (inputs, reset_mask, valid_mask))
        )
        return state, jax.tree.map(lambda x: x[:, None], output)
    scan = nn.scan(
        step, variable_broadcast="params", split_rngs={"params": False}, in_axes=1, out_axes=1
    )
    return scan(cell, state, (inputs, reset_mask, valid_mask))


def retention(gate: Array, carried: bool) -> Array:
    """A forget gate. One whose state outlives the training windows always forgets a little, so
    that no long video can take the state where training has never been.
    """
    return 0.9 * gate if carried else gate


class Cell(nn.Module):
    """One time step. Its input is already convolved, to `gates` times its width."""

    gates: ClassVar[int]
    states: ClassVar[int]
    mode: Mode
    carried: bool = False

    def recur(self, hidden: Array, gates: int, name: str) -> Array:
        features = gates * hidden.shape[-1]
        return Conv(features, 3, self.mode, use_bias=False, in_loop=True, name=name)(hidden)


class LstmCell(Cell):
    gates, states = 4, 2

    @nn.compact
    def __call__(self, state: tuple[Array, ...], x: Array) -> tuple[tuple[Array, ...], Array]:
        hidden, cell = state
        input_gate, forget_gate, output_gate, new = jnp.split(
            x + self.recur(hidden, 4, "hidden"), 4, axis=-1
        )
        cell = retention(nn.sigmoid(forget_gate), self.carried) * cell + nn.sigmoid(
            input_gate
        ) * jnp.tanh(new)
        hidden = nn.sigmoid(output_gate) * jnp.tanh(cell)
        return (hidden, cell), hidden


class GruCell(Cell):
    gates, states = 3, 1

    @nn.compact
    def __call__(self, state: tuple[Array, ...], x: Array) -> tuple[tuple[Array, ...], Array]:
        (hidden,) = state
        gates, new = jnp.split(x, [2 * hidden.shape[-1]], axis=-1)
        reset, update = jnp.split(nn.sigmoid(gates + self.recur(hidden, 2, "hidden")), 2, axis=-1)
        new = jnp.tanh(new + self.recur(reset * hidden, 1, "candidate"))
        hidden = (1 - update) * hidden + update * new
        return (hidden,), hidden


class CausalConvCell(Cell):
    """A 3×3×3 convolution over this frame and the two before; the state holds partial sums."""

    gates, states = 3, 2

    def __call__(self, state: tuple[Array, ...], x: Array) -> tuple[tuple[Array, ...], Array]:
        due_now, due_next = state
        now, following, last = jnp.split(x, 3, axis=-1)
        return (due_next + following, last), nn.relu(due_now + now)


CELLS: dict[str, type[Cell]] = {"lstm": LstmCell, "gru": GruCell, "conv3d": CausalConvCell}


class Memory(nn.Module):
    """One layer of memory. A state of None is an empty one."""

    kind: str
    width: int
    mode: Mode
    carried: bool = False

    @nn.compact
    def __call__(
        self,
        state: Tree,
        x: Float[Array, "b t h w c"],
        reset_mask: Bool[Array, "b t"],
        valid_mask: Bool[Array, "b t"],
    ) -> tuple[Tree, Float[Array, "b t h w width"]]:
        cell = CELLS[self.kind](self.mode, self.carried, name="cell")
        batch_size, _, height, width, _ = x.shape
        if state is None:
            state = (jnp.zeros((batch_size, height, width, self.width)),) * cell.states
        # The input's half of the convolution needs no loop: all frames go through it at once.
        conv = Conv(cell.gates * self.width, 3, self.mode, name="input")
        gates = by_clip(conv(flat(x)), batch_size)
        return scan_frames(cell, state, gates, reset_mask, valid_mask)
