"""The BERT encoder (Devlin et al., 2019), with the hub's parameter names."""

from typing import Literal

import flax.linen as nn
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import Array, Bool, Float, Int
from pydantic import BaseModel


class BertConfig(BaseModel, frozen=True):
    """The part of a hub model's `config.json` that decides the network."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int
    layer_norm_eps: float = 1e-12


class BertLayer(nn.Module):
    config: BertConfig

    @nn.compact
    def __call__(
        self, x: Float[Array, "n tokens d"], mask: Bool[Array, "n tokens"]
    ) -> Float[Array, "n tokens d"]:
        config = self.config

        def heads(name: str) -> Array:
            y = nn.Dense(config.hidden_size, name=f"attention.self.{name}")(x)
            return rearrange(y, "n t (h d) -> n t h d", h=config.num_attention_heads)

        def add_and_norm(x: Array, y: Array, name: str) -> Array:
            y = nn.Dense(config.hidden_size, name=f"{name}.dense")(y)
            return _layer_norm(config, f"{name}.LayerNorm")(x + y)

        attended = nn.dot_product_attention(
            heads("query"), heads("key"), heads("value"), mask=mask[:, None, None]
        )
        x = add_and_norm(x, attended.reshape(x.shape), "attention.output")
        wide = nn.Dense(config.intermediate_size, name="intermediate.dense")(x)
        return add_and_norm(x, nn.gelu(wide, approximate=False), "output")


class Bert(nn.Module):
    config: BertConfig

    @nn.compact
    def __call__(
        self, tokens: Int[Array, "n tokens"], mask: Bool[Array, "n tokens"]
    ) -> Float[Array, "n tokens d"]:
        config = self.config

        def embed(ids: Array, count: int, name: str) -> Array:
            return nn.Embed(count, config.hidden_size, name=f"embeddings.{name}_embeddings")(ids)

        x = (
            embed(tokens, config.vocab_size, "word")
            + embed(jnp.arange(tokens.shape[1]), config.max_position_embeddings, "position")
            + embed(jnp.zeros_like(tokens), config.type_vocab_size, "token_type")
        )
        x = _layer_norm(config, "embeddings.LayerNorm")(x)
        for index in range(config.num_hidden_layers):
            x = BertLayer(config, name=f"encoder.layer.{index}")(x, mask)
        return x


def _layer_norm(config: BertConfig, name: str) -> nn.Module:
    return nn.LayerNorm(config.layer_norm_eps, use_fast_variance=False, name=name)
