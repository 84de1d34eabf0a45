"""DINOv2's small vision transformer (Oquab et al., 2024), with the hub's parameter names."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from einops import einsum, reduce
from jaxtyping import Array, Float, Int

from tdattn_jax.layers.convolution import upsample
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.positions import resize_positions
from tdattn_jax.layers.precision import attend, dense

_WIDTH, _HEADS, _LAYERS, _PATCH, _TRAINED_GRID = 384, 6, 12, 14, 37


class Block(nn.Module):
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n tokens d"]) -> Float[Array, "n tokens d"]:
        def project(y: Array, name: str, width: int = _WIDTH) -> Array:
            return dense(width, self.mode.operands, name, self.mode.dtype)(y)

        def gain(name: str) -> Array:
            return self.param(f"{name}.lambda1", nn.initializers.ones, (_WIDTH,))

        y = nn.LayerNorm(name="norm1")(x)
        query, key, value = (
            project(y, f"attention.attention.{name}") for name in ("query", "key", "value")
        )
        y = attend(query, key, value, _HEADS, self.mode.operands)
        x += gain("layer_scale1") * project(y, "attention.output.dense")
        y = project(nn.LayerNorm(name="norm2")(x), "mlp.fc1", 4 * _WIDTH)
        return x + gain("layer_scale2") * project(nn.gelu(y, approximate=False), "mlp.fc2")


class DinoV2(nn.Module):
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w 3"], patches: bool = False) -> dict[int, Array]:
        """The last layer at stride 16, and an early one enlarged to stride 8.

        `patches` says that the frame already is a whole number of the model's 14-pixel patches.
        """
        n, height, width, _ = x.shape
        if self.mode.wrap:
            cell = _PATCH if patches else 16
            seams = _quietest_columns(x, cell)
            x = _rolled(x, -seams * cell)
        if not patches:
            x = jax.image.resize(x, (n, height // 16 * _PATCH, width // 16 * _PATCH, 3), "linear")
        early, late = self._layers(x)
        if self.mode.wrap:
            early, late = _rolled(early, seams), _rolled(late, seams)
        return {8: upsample(early, self.mode.wrap), 16: late}

    @nn.nowrap
    def _layers(self, x: Float[Array, "n h w 3"]) -> tuple[Array, Array]:
        """The patches after the fourth and the last block."""
        patch, name = (_PATCH, _PATCH), "embeddings.patch_embeddings.projection"
        x = nn.Conv(_WIDTH, patch, patch, "VALID", dtype=self.mode.dtype, name=name)(x)
        n, rows, columns, _ = x.shape
        zeros = nn.initializers.zeros
        token = self.param("embeddings.cls_token", zeros, (1, 1, _WIDTH))
        places = self.param(
            "embeddings.position_embeddings", zeros, (1, _TRAINED_GRID**2 + 1, _WIDTH)
        )
        grid = places[0, 1:].reshape(_TRAINED_GRID, _TRAINED_GRID, _WIDTH)
        x += resize_positions(grid, rows, columns)
        x = jnp.concatenate([(token + places[:, :1]).repeat(n, 0), x.reshape(n, -1, _WIDTH)], 1)
        states = []
        for index in range(_LAYERS):
            states.append(x := Block(self.mode, name=f"encoder.layer.{index}")(x))
        norm = nn.LayerNorm(dtype=self.mode.dtype, name="layernorm")
        early, late = (norm(y[:, 1:]).reshape(n, rows, columns, -1) for y in (states[3], x))
        return early, late


def _quietest_columns(x: Float[Array, "n h w 3"], cell: int) -> Int[Array, "n"]:
    """Where each 360° frame is cut open, in cells. A transformer cannot wrap round, but the cut
    turns with the camera, and so its features do too.
    """
    detail = reduce(abs(x[:, 1:] - x[:, :-1]), "n h (w cell) c -> n w", "mean", cell=cell)
    return (detail + jnp.roll(detail, 1, 1)).argmin(1)


def _rolled(x: Float[Array, "n h w c"], shifts: Int[Array, "n"]) -> Float[Array, "n h w c"]:
    columns = np.arange(x.shape[2])
    sources = (columns + x.shape[2] - shifts[:, None]) % x.shape[2]
    moves = (sources[..., None] == columns).astype(x.dtype)
    return einsum(moves, x, "n to w, n h w c -> n h to c")
