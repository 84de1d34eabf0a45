"""OWL-ViT (Minderer et al., 2022), with the hub's parameter names.

Every patch of a picture predicts one box, and an embedding that words can be compared with.
"""

from typing import Literal, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import rearrange
from jax import export
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int, UInt8
from pydantic import BaseModel

from tdattn_jax.layers.positions import resize_positions
from tdattn_jax.layers.precision import attend, dense

_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32) * 255
_DEVIATION = np.array([0.26862954, 0.26130258, 0.27577711], np.float32) * 255


class TowerConfig(BaseModel, frozen=True):
    hidden_act: Literal["quick_gelu"] = "quick_gelu"
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float = 1e-5


class TextConfig(TowerConfig, frozen=True):
    vocab_size: int
    max_position_embeddings: int


class VisionConfig(TowerConfig, frozen=True):
    image_size: int
    patch_size: int


class OwlConfig(BaseModel, frozen=True):
    """The part of a hub model's `config.json` that decides the network."""

    model_type: Literal["owlvit"]
    text_config: TextConfig
    vision_config: VisionConfig


class Proposals(NamedTuple):
    """One for each patch. The logit of a query is `(embeddings @ query + shift) * scale`."""

    boxes: Float[Array, "n 4"]
    """Corners, in the picture's unit square."""
    embeddings: Float[Array, "n d"]
    """Of length 1."""
    shift: Float[Array, "n 1"]
    scale: Float[Array, "n 1"]


export.register_namedtuple_serialization(Proposals, serialized_name="tdattn_jax.Proposals")


class Layer(nn.Module):
    config: TowerConfig
    operands: DTypeLike
    """The type that the operands of each product are rounded to. All else is float32."""
    causal: bool = False

    @nn.compact
    def __call__(self, x: Float[Array, "n tokens d"]) -> Float[Array, "n tokens d"]:
        config, width = self.config, self.config.hidden_size

        def project(y: Array, name: str, features: int = width) -> Array:
            return dense(features, self.operands, name)(y)

        y = _layer_norm(config, "layer_norm1")(x)
        query, key, value = (project(y, f"self_attn.{part}_proj") for part in "qkv")
        mask = jnp.tri(x.shape[1], dtype=bool)[None] if self.causal else None
        y = attend(query, key, value, config.num_attention_heads, self.operands, mask)
        x += project(y, "self_attn.out_proj")

        y = project(_layer_norm(config, "layer_norm2")(x), "mlp.fc1", config.intermediate_size)
        return x + project(y * nn.sigmoid(1.702 * y), "mlp.fc2")


class OwlText(nn.Module):
    config: TextConfig

    @nn.compact
    def __call__(self, tokens: Int[Array, "n tokens"]) -> Float[Array, "n d"]:
        """Queries of length 1. Each is read at its end token, so padding needs no mask."""
        config, tower = self.config, "owlvit.text_model"

        def embed(ids: Array, count: int, name: str) -> Array:
            name = f"{tower}.embeddings.{name}_embedding"
            return nn.Embed(count, config.hidden_size, name=name)(ids)

        x = embed(tokens, config.vocab_size, "token")
        x += embed(jnp.arange(tokens.shape[1]), config.max_position_embeddings, "position")
        for index in range(config.num_hidden_layers):
            x = Layer(config, jnp.float32, causal=True, name=f"{tower}.encoder.layers.{index}")(x)

        x = x[jnp.arange(len(x)), tokens.argmax(-1)]  # The end token has the highest id.
        x = _layer_norm(config, f"{tower}.final_layer_norm")(x)
        return _unit(nn.Dense(config.hidden_size, use_bias=False, name="owlvit.text_projection")(x))


class OwlVision(nn.Module):
    config: OwlConfig
    operands: DTypeLike = jnp.float32
    canvas: tuple[int, int] | None = None
    """The height and width of a larger picture, whose top left corner this one is. OWL-ViT was
    trained on pictures that were padded in that way; here the padding is never computed."""

    @nn.compact
    def __call__(self, rgb: UInt8[Array, "H W 3"]) -> Proposals:
        """Both sides are whole numbers of patches; the position embeddings are resized to fit."""
        width = self.config.vision_config.hidden_size
        patch = self.config.vision_config.patch_size
        grid = np.array(self.canvas or rgb.shape[:2]) // patch
        features = self._features((rgb - _MEAN) / _DEVIATION, *grid.tolist())
        (rows, columns, _), x = features.shape, rearrange(features, "h w d -> (h w) d")

        box = x
        for index in range(2):
            box = nn.gelu(nn.Dense(width, name=f"box_head.dense{index}")(box), approximate=False)
        bias = _box_bias(*grid)[:rows, :columns].reshape(-1, 4)
        box = nn.sigmoid(nn.Dense(4, name="box_head.dense2")(box) + bias)
        box *= np.tile(grid[::-1] / (columns, rows), 2).astype(np.float32)
        centre, size = jnp.split(box, 2, -1)

        embeddings = nn.Dense(self.config.text_config.hidden_size, name="class_head.dense0")(x)
        return Proposals(
            boxes=jnp.concatenate([centre - size / 2, centre + size / 2], -1),
            embeddings=_unit(embeddings),
            shift=nn.Dense(1, name="class_head.logit_shift")(x),
            scale=nn.elu(nn.Dense(1, name="class_head.logit_scale")(x)) + 1,
        )

    @nn.nowrap
    def _features(self, image: Float[Array, "H W 3"], *grid: int) -> Float[Array, "h w d"]:
        config, tower = self.config.vision_config, "owlvit.vision_model"
        width, patch = config.hidden_size, config.patch_size
        trained_grid, zeros = config.image_size // patch, nn.initializers.zeros

        kernel = self.param(
            f"{tower}.embeddings.patch_embedding.weight", zeros, (width, 3, patch, patch)
        )
        token = self.param(f"{tower}.embeddings.class_embedding", zeros, (width,))
        name = f"{tower}.embeddings.position_embedding.weight"
        positions = self.param(name, zeros, (trained_grid**2 + 1, width))
        patches = rearrange(image, "(h a) (w b) c -> h w (c a b)", a=patch, b=patch)
        x = patches @ kernel.reshape(width, -1).T
        rows, columns, _ = x.shape
        trained = positions[1:].reshape(trained_grid, trained_grid, -1)
        x += resize_positions(trained, *grid)[:rows, :columns]

        x = jnp.concatenate([(token + positions[0])[None], x.reshape(-1, width)])[None]
        x = _layer_norm(config, f"{tower}.pre_layernorm")(x)
        for index in range(config.num_hidden_layers):
            x = Layer(config, self.operands, name=f"{tower}.encoder.layers.{index}")(x)
        x = _layer_norm(config, f"{tower}.post_layernorm")(x[0])
        return _layer_norm(config, "layer_norm")(x[1:] * x[0]).reshape(rows, columns, width)


def _box_bias(rows: int, columns: int) -> Float[np.ndarray, "rows columns 4"]:
    """The logits of a box of one patch's size, centred on each patch's bottom right corner."""
    corners = (np.mgrid[:rows, :columns][::-1].transpose(1, 2, 0) + 1) / (columns, rows)
    boxes = np.concatenate([corners, np.broadcast_to((1 / columns, 1 / rows), corners.shape)], -1)
    return (np.log(boxes + 1e-4) - np.log1p(1e-4 - boxes)).astype(np.float32)


def _layer_norm(config: TowerConfig, name: str) -> nn.Module:
    return nn.LayerNorm(config.layer_norm_eps, use_fast_variance=False, name=name)


def _unit(x: Array) -> Array:
    return x / (jnp.linalg.norm(x, axis=-1, keepdims=True) + 1e-6)
