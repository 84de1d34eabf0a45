"""The gaze network. Its config picks the parts, for the default and the paper alike."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from einops import einsum, rearrange
from jaxtyping import Array, Float, Key

from tdattn_jax.configs.gaze import GazeModel
from tdattn_jax.core.types import Arrays
from tdattn_jax.gaze.cue_encoder import AppearanceEncoder, CueEncoder
from tdattn_jax.gaze.cue_mixture import CueMixture
from tdattn_jax.gaze.cues import CUE_SETS
from tdattn_jax.gaze.encoders import AttentiveEncoder, LightEncoder
from tdattn_jax.gaze.memory import GazeCell, GazeState
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.layers import noise
from tdattn_jax.layers.clips import by_clip, flat
from tdattn_jax.layers.convolution import Conv, upsample
from tdattn_jax.layers.decoders import LightDecoder
from tdattn_jax.layers.film import FilmBlock, add_global_max_context
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.recurrent import scan_frames

ENCODERS = {"light": LightEncoder, "attentive": AttentiveEncoder}
FEATURES = "features_"
"""With a stride after it, the name of an input that holds a frozen backbone's features."""
_TIME_SCALES_S = np.array([0.3, 1, 3], np.float32)


class Aggregation(nn.Module):
    """How much of everyone's map each group's map makes up."""

    @nn.compact
    def __call__(
        self, question: Float[Array, "n c"], recalled: Float[Array, "n g c"]
    ) -> Float[Array, "n g"]:
        width, memories = question.shape[-1], rearrange(recalled, "n g c -> n (g c)")
        x = nn.relu(nn.Dense(width, name="question")(question))
        x += nn.relu(nn.Dense(width, name="recalled")(memories))
        return nn.sigmoid(nn.Dense(recalled.shape[1], name="weights")(x))


class GazeNetwork(nn.Module):
    config: GazeModel
    groups: int
    """2 for right and wrong answerers, or 1 for everyone alone."""
    slots: int
    mode: Mode
    timed: bool = True
    """Whether it is told the time since the question. Pictures teach it nothing about that."""

    @nn.compact
    def __call__(
        self, batch: Arrays, state: GazeState | None = None, keys: Key[Array, "b"] | None = None
    ) -> tuple[Arrays, GazeState]:
        """`batch` holds arrays [clip, frame, ...]. `keys`, one a clip, turn the noise on.

        Returns `maps` [clip, frame, map, h, w] (correct, incorrect and all, or all alone), the
        memories' weights `recall` [clip, frame, group, frames back], and the next state.
        """
        model, mode, batch_size = self.config, self.mode, len(batch["valid_mask"])

        text = batch["text"] * model.question_gain
        if keys is not None and model.cue_dropout:
            text *= noise.kept(keys, 0, model.cue_dropout, 1, 1)
        text = flat(text)
        x, skip = ENCODERS[model.encoder](model, mode, name="encoder")(_seen(batch), keys)
        if model.cues:
            x, skip = CueEncoder(model.cues, mode, name="cues")(flat(batch["cues"]), x, skip)
        if "things" in model.cues:
            x += AppearanceEncoder(model, mode, name="things")(flat(batch["appearance"]), x, keys)
        if model.encoder == "light":
            # People start where the screen put them, and search before they find.
            clock = jnp.exp(-flat(batch["time_s"] * self.timed)[:, None] / _TIME_SCALES_S)
            words = nn.Dense(32, use_bias=False, name="clock")(clock - 0.5) / 2
            if model.film:
                zeros = nn.initializers.zeros  # So `--init` can add it to a network that had none.
                words += nn.Dense(32, use_bias=False, kernel_init=zeros, name="words")(text)
            x = FilmBlock(mode, size=1, name="film0")(x, words)
            x = FilmBlock(mode, name="film1")(x, words)
            x = FilmBlock(mode, name="compare")(add_global_max_context(x, mode), words)

        width = model.memory_width
        question = nn.relu(nn.Dense(width, name="question")(text))
        gates = Conv(4 * width, 3, mode, name="input")(x)
        frames = {"features": x, "gates": gates, "question": question}
        frames = {name: by_clip(value, batch_size) for name, value in frames.items()}
        state = state or GazeState.empty(
            batch_size, (*x.shape[1:3], width), self.groups, self.slots
        )
        cell = GazeCell(model, mode, name="cell")
        state, seen = scan_frames(cell, state, frames, batch["reset_mask"], batch["valid_mask"])
        seen = jax.tree.map(flat, seen)

        if model.decoder == "linear":
            maps = nn.sigmoid(seen["logits"])
        else:
            x += Conv(x.shape[-1], 1, mode, name="recall")(seen["hidden"])
            mixed = any(CUE_SETS[name].mixed for name in model.cues)
            mixture = CueMixture(model.cues, self.groups, name="mixture")
            guess = mixture(flat(batch["cues"])) if mixed else None
            maps = self._densities(x, skip, seen["logits"], guess)
        maps = rearrange(maps, "n h w g -> n g h w")
        if self.groups > 1:
            weights = Aggregation(name="aggregation")(question, seen["recalled"])
            everyone = einsum(weights, maps, "n g, n g h w -> n h w")[:, None]
            everyone /= everyone.max((2, 3), keepdims=True).clip(1e-12)
            maps = jnp.concatenate([maps, everyone], 1)
        return {
            "maps": by_clip(maps, batch_size),
            "recall": by_clip(seen["recall"], batch_size),
        }, state

    def _densities(
        self, x: Array, skip: Array, coarse: Array, guess: Array | None
    ) -> Float[Array, "n h w g"]:
        """A softmax over the frame or the sphere, at stride 4, with a learned position prior."""
        wrap = self.mode.wrap
        prior = self.param("prior", nn.initializers.zeros, (*x.shape[1:3], 1))
        prior = prior.mean(1, keepdims=True) if wrap else prior
        fine = LightDecoder(1 + self.groups, self.mode, name="decoder")(x, skip)
        # The groups share most of their map, so that a small group can borrow from a large one.
        logits = 2 * fine[..., :1] + fine[..., 1:] / 2 + upsample(coarse / 2 + prior, wrap)
        if guess is not None:
            logits = guess + self.config.correction * logits
        logits = upsample(logits, wrap)
        area = cell_areas(logits.shape[1], logits.shape[2], wrap)[..., None]
        return nn.softmax(logits + jnp.log(area), axis=(1, 2)) / area


def _seen(batch: Arrays) -> Array | dict[int, Array]:
    """The frames, or else the backbone's features of them by stride."""
    if "image" in batch:
        return flat(batch["image"])
    names = [name for name in batch if name.startswith(FEATURES)]
    return {int(name.removeprefix(FEATURES)): flat(batch[name]) for name in names}
