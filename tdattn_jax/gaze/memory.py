"""The semantic working memories, and the ConvLSTM whose gates they steer (Eq. 1 to 5)."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from einops import einsum, rearrange
from jax import export
from jaxtyping import Array, Float

from tdattn_jax.configs.gaze import GazeModel
from tdattn_jax.core.types import Arrays
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.recurrent import retention


class GazeState(NamedTuple):
    """All zeros when empty."""

    hidden: Float[Array, "b h w c"]
    cell: Float[Array, "b h w c"]
    slots: Float[Array, "b groups k c"]
    """What each group attended to in the last k frames, the latest first."""
    filled: Float[Array, "b k"]

    @classmethod
    def empty(cls, batch_size: int, grid: tuple[int, ...], groups: int, slots: int) -> "GazeState":
        shapes = grid, grid, (groups, slots, grid[-1]), (slots,)
        return cls(*(jnp.zeros((batch_size, *shape)) for shape in shapes))


export.register_namedtuple_serialization(GazeState, serialized_name="tdattn_jax.GazeState")


class Recall(nn.Module):
    """Eq. 1. Each group has its own slots; all share these weights."""

    @nn.compact
    def __call__(
        self, state: GazeState, question: Float[Array, "b c"]
    ) -> tuple[Float[Array, "b groups c"], Float[Array, "b groups k"]]:
        def cue(x: Array, name: str) -> Array:
            return nn.relu(nn.Dense(x.shape[-1], name=name)(x))

        slots, filled = state.slots, state.filled[:, None]
        cues = cue(slots, "past") + cue(slots[:, :, :1], "last")
        cues += cue(question, "question")[:, None, None]
        relevance = nn.Dense(1, use_bias=False, name="relevance")(cues)[..., 0]
        weights = nn.softmax(jnp.where(filled > 0, relevance, -1e9)) * filled
        return einsum(weights, slots, "b g k, b g k c -> b g c"), weights


class GazeCell(nn.Module):
    """One frame. Its input holds the features V, their convolution `gates`, and the `question`."""

    config: GazeModel
    mode: Mode

    @nn.compact
    def __call__(self, state: GazeState, frame: Arrays) -> tuple[GazeState, Arrays]:
        config, mode = self.config, self.mode
        width, groups = state.hidden.shape[-1], state.slots.shape[1]
        # A state that is carried through a long video must stay where training has seen it.
        bounded = jnp.tanh if config.carry_state else lambda cell: cell

        def recur(x: Array, gates: int, name: str) -> Array:
            return Conv(gates * width, 3, mode, use_bias=False, in_loop=True, name=name)(x)

        gates, new = jnp.split(frame["gates"] + recur(state.hidden, 4, "hidden"), [3 * width], -1)
        gates += recur(bounded(state.cell), 3, "cell")
        recalled, weights = jnp.zeros_like(state.slots[:, :, 0]), jnp.zeros(state.slots.shape[:3])
        if config.working_memory:
            recalled, weights = Recall(name="recall")(state, frame["question"])
            both = rearrange(recalled, "b g c -> b 1 1 (g c)")
            gates += nn.Dense(3 * width, use_bias=False, name="steer")(both)
        input_gate, forget_gate, output_gate = jnp.split(
            nn.sigmoid(gates.astype(jnp.float32)), 3, -1
        )
        cell = retention(forget_gate, config.carry_state) * state.cell + input_gate * jnp.tanh(new)
        hidden = output_gate * bounded(cell)
        logits = nn.Dense(groups, name="logit")(hidden + frame["question"][:, None, None])

        slots = state.slots
        if config.working_memory:
            pooled = einsum(self._attention(logits), frame["features"], "b h w g, b h w c -> b g c")
            attended = nn.relu(nn.Dense(width, name="attended")(pooled))
            slots = jnp.concatenate([attended[:, :, None], slots[:, :, :-1]], 2)
        filled = jnp.concatenate([jnp.ones_like(state.filled[:, :1]), state.filled[:, :-1]], 1)
        outputs = {"hidden": hidden, "logits": logits, "recalled": recalled, "recall": weights}
        return GazeState(hidden, cell, slots, filled), outputs

    def _attention(self, logits: Float[Array, "b h w g"]) -> Float[Array, "b h w g"]:
        """The weights that average M·V over the frame (Eq. 5)."""
        area = cell_areas(logits.shape[1], logits.shape[2], self.mode.wrap)[..., None]
        if self.config.decoder == "linear":
            return nn.sigmoid(logits) * area
        return nn.softmax(logits + jnp.log(area), axis=(1, 2))
