"""The object attention network. Its config picks the parts, for the default and the paper alike."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Key

from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.layers import noise
from tdattn_jax.layers.clips import by_clip, flat
from tdattn_jax.layers.convolution import Conv, upsample
from tdattn_jax.layers.decoders import LightDecoder, TransposedDecoder
from tdattn_jax.layers.film import FilmBlock, add_global_max_context
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.recurrent import Memory
from tdattn_jax.objects import cues
from tdattn_jax.objects.encoders import LightEncoder, ThreeStreamEncoder
from tdattn_jax.objects.intention import IntentionHead

ENCODERS = {"light": LightEncoder, "three-stream": ThreeStreamEncoder}
TEXT_FIELDS = {"task": ["text"], "subtask": ["subtask"], "both": ["text", "subtask"], "none": []}
_PRIOR_LOGIT = -3.0
"""Objects are small: the light decoder starts from a map that is 5% full."""


class ObjectNetwork(nn.Module):
    config: ObjectsConfig
    classes: int
    mode: Mode

    @nn.compact
    def __call__(
        self, batch: Arrays, state: Tree = None, keys: Key[Array, "b"] | None = None
    ) -> tuple[Arrays, Tree]:
        """`batch` holds arrays [clip, frame, ...]. `keys`, one a clip, turn the noise on.

        Returns `logits` [clip, frame, h, w], the outputs of `IntentionHead`, and the next state.
        """
        model, mode, batch_size = self.config.model, self.mode, len(batch["valid_mask"])
        if keys is not None and model.cue_dropout:
            batch = _drop_cues(batch, keys, model.cue_dropout)
        texts = [batch[name] for name in TEXT_FIELDS[model.text]]

        frames = {name: flat(batch[name]) for name in ("image", "pose", "flow")}
        x, skip = ENCODERS[model.encoder](self.config, mode, name="encoder")(frames, keys)
        words = None
        if model.film and texts:
            words = nn.Dense(32, use_bias=False, name="words")(flat(jnp.stack(texts).sum(0)))
        if model.encoder == "light" and model.pose:
            posture = nn.relu(nn.Dense(64, name="limbs")(cues.posture(frames["pose"])))
            x += nn.Dense(model.width, name="posture")(posture)[:, None, None].astype(x.dtype)
        if model.encoder == "light" or words is not None:
            x = FilmBlock(mode, size=1, name="film0")(x, words)
            x = FilmBlock(mode, name="film1")(x, words)
        bottom_up = x

        widths = () if model.memory == "none" else model.memory_widths
        states = list(state or [None] * len(widths))
        for index, width in enumerate(widths):
            memory = Memory(model.memory, width, mode, model.carry_state, name=f"memory{index}")
            x = by_clip(x, batch_size)
            states[index], x = memory(states[index], x, batch["reset_mask"], batch["valid_mask"])
            x = flat(x)

        if model.decoder == "transposed":
            logits, scene = TransposedDecoder(mode, name="decoder")(x), bottom_up.mean((1, 2))
        else:
            x = bottom_up + 2 * Conv(model.width, 1, mode, name="recall")(x)
            x = FilmBlock(mode, size=1, name="compare")(add_global_max_context(x, mode), words)
            logits = LightDecoder(1, mode, name="decoder")(x, skip)
            scene = nn.LayerNorm(name="scene")(x.max((1, 2)))
            # Whether anything is attended is a matter of the whole scene.
            anything = nn.Dense(1, kernel_init=nn.initializers.zeros, name="anything")(scene)
            logits = upsample(logits, wrap=False) + 4 * anything[:, None, None] + _PRIOR_LOGIT
        head = IntentionHead(model.width, self.classes, mode, name="intention")
        outputs = head(by_clip(scene, batch_size).astype(jnp.float32), texts, keys)
        return outputs | {"logits": by_clip(logits[..., 0], batch_size)}, tuple(states)


def _drop_cues(batch: Arrays, keys: Key[Array, "b"], rate: float) -> Arrays:
    """Zero is what a missing pose, flow or text looks like."""
    dropped = {
        name: jax.vmap(jnp.multiply)(batch[name], noise.kept(keys, 10 + index, rate))
        for index, name in enumerate(("pose", "flow", "text"))
    }
    return batch | dropped
