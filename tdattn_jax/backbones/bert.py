"""The BERT encoder (Devlin et al., 2019), with the hub's parameter names."""

from typing import Literal

import flax.linen as nn
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float, Int
from pydantic import BaseModel

from tdattn_jax.layers.precision import attend, dense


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
    operands: DTypeLike = jnp.float32

    @nn.compact
    def __call__(
        self, x: Float[Array, "n tokens d"], mask: Bool[Array, "n tokens"]
    ) -> Float[Array, "n tokens d"]:
        config = self.config

        def project(y: Array, name: str, width: int = config.hidden_size) -> Array:
            return dense(width, self.operands, name)(y)

        def add_and_norm(x: Array, y: Array, name: str) -> Array:
            return _layer_norm(config, f"{name}.LayerNorm")(x + project(y, f"{name}.dense"))

        query, key, value = (
            project(x, f"attention.self.{name}") for name in ("query", "key", "value")
        )
        y = attend(query, key, value, config.num_attention_heads, self.operands, mask[:, None])
        x = add_and_norm(x, y, "attention.output")
        wide = project(x, "intermediate.dense", config.intermediate_size)
        return add_and_norm(x, nn.gelu(wide, approximate=False), "output")


class Bert(nn.Module):
    config: BertConfig
    operands: DTypeLike = jnp.float32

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
            x = BertLayer(config, self.operands, name=f"encoder.layer.{index}")(x, mask)
        return x


def _layer_norm(config: BertConfig, name: str) -> nn.Module:
    return nn.LayerNorm(config.layer_norm_eps, use_fast_variance=False, name=name)
