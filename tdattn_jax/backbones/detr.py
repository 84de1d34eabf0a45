"""DETR (Carion et al., 2020) on the shared ResNet-50, with the hub's parameter names."""

from typing import Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import Array, Bool, Float
from pydantic import BaseModel

from tdattn_jax.backbones.resnet import ResNet
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode

_WIDTH, _HEADS, _LAYERS, _QUERIES = 256, 8, 6, 100
Tokens = Float[Array, "n tokens 256"]


class DetrConfig(BaseModel):
    """The part of a hub model's `config.json` that matters here."""

    model_type: Literal["detr"]
    dilation: Literal[False] = False
    id2label: dict[int, str]


def sine_positions(inside: Bool[Array, "n h w"]) -> Float[Array, "n h w 256"]:
    """Each cell's row and then its column, as angles from 0 to 2π across the picture."""
    periods = 10_000 ** (jnp.arange(_WIDTH // 4) / (_WIDTH // 4))
    codes = []
    for axis in (1, 2):
        place = inside.cumsum(axis)
        angle = 2 * jnp.pi * place / (place.max(axis, keepdims=True) + 1e-6)
        waves = [wave(angle[..., None] / periods) for wave in (jnp.sin, jnp.cos)]
        codes.append(rearrange(waves, "two n h w f -> n h w (f two)"))
    return jnp.concatenate(codes, -1)


class Layer(nn.Module):
    """Self-attention, attention to the `picture` in the decoder, and an MLP."""

    @nn.compact
    def __call__(
        self,
        x: Tokens,
        positions: Tokens,
        mask: Array,
        picture: tuple[Tokens, Tokens] | None = None,
    ) -> Tokens:
        def add_and_norm(x: Array, y: Array, name: str) -> Array:
            return nn.LayerNorm(1e-5, use_fast_variance=False, name=f"{name}_layer_norm")(x + y)

        def attend(x: Array, source: Array, at: Array, mask: Array | None, name: str) -> Array:
            query, key, value = (
                rearrange(
                    nn.Dense(_WIDTH, name=f"{name}.{part}_proj")(y),
                    "n t (h d) -> n t h d",
                    h=_HEADS,
                )
                for part, y in zip("qkv", (x + positions, source + at, source), strict=True)
            )
            y = nn.dot_product_attention(query, key, value, mask=mask).reshape(x.shape)
            return add_and_norm(x, nn.Dense(_WIDTH, name=f"{name}.out_proj")(y), name)

        x = attend(x, x, positions, None if picture else mask, "self_attn")
        if picture:
            x = attend(x, *picture, mask, "encoder_attn")
        wide = nn.relu(nn.Dense(8 * _WIDTH, name="fc1")(x))
        return add_and_norm(x, nn.Dense(_WIDTH, name="fc2")(wide), "final")


class Detr(nn.Module):
    classes: int
    mode: Mode

    @nn.compact
    def __call__(
        self, image: Float[Array, "n H W 3"], inside: Bool[Array, "n h w"], positions: Array
    ) -> tuple[Float[Array, "n 100 classes+1"], Float[Array, "n 100 4"]]:
        """`inside` marks the cells, at stride 32, that are picture and not padding.

        Returns the class logits, the last for no object, and boxes as (x, y, width, height) about
        their centres, in the picture's unit square.
        """
        x = ResNet(self.mode, 50, name="model.backbone.conv_encoder.model")(image)[32]
        x = Conv(_WIDTH, 1, self.mode, name="model.input_projection")(x)
        x, positions = (rearrange(y, "n h w c -> n (h w) c") for y in (x, positions))
        mask = rearrange(inside, "n h w -> n 1 1 (h w)")
        for index in range(_LAYERS):
            x = Layer(name=f"model.encoder.layers.{index}")(x, positions, mask)
        queries = nn.Embed(_QUERIES, _WIDTH, name="model.query_position_embeddings").embedding[None]
        y = jnp.zeros((len(x), _QUERIES, _WIDTH))
        for index in range(_LAYERS):
            y = Layer(name=f"model.decoder.layers.{index}")(y, queries, mask, (x, positions))
        y = box = nn.LayerNorm(1e-5, use_fast_variance=False, name="model.decoder.layernorm")(y)
        for index in range(2):
            box = nn.relu(nn.Dense(_WIDTH, name=f"bbox_predictor.layers.{index}")(box))
        box = jax.nn.sigmoid(nn.Dense(4, name="bbox_predictor.layers.2")(box))
        return nn.Dense(self.classes + 1, name="class_labels_classifier")(y), box
