"""The ranker: bottom-up cues and the task's words choose among one person's candidates."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Key

from tdattn_jax.configs.objects import ObjectsModel
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.geometry import boxes
from tdattn_jax.layers import noise
from tdattn_jax.objects.choice import MATCH_IOU
from tdattn_jax.objects.expectation import Expectation
from tdattn_jax.objects.ranker_inputs import BEARINGS, COLUMNS, CUES, STANCE
from tdattn_jax.perception.holding import LEAST_GRASP

PADDING_LOGIT = -1e4
_PRIOR = {
    "objectness": 1.1, "grasp": 1.0, "near": 1.0, "whole": 2.0, "face": 0.3, "named": 2.0,
    "person": -1.5, "worn": -1.0, "backdrop": -1.5, "surface": -6.0,
    "motion": 0.5, "shared_motion": 1.2,
}  # fmt: skip
"""Fixed weights, which the trained layers correct. Photos leave those of motion as they are."""
_SURFACE_COST = 4.0
"""For a work surface that fills a close-up. Photos of people show none, and would train it away."""
_CLOSE_UP_CUES, _CLOSE_UP_GAIN = ("grasp", "near", "whole", "shared_motion"), 2.0
"""In photos of whole people, hands are small and often misplaced, so training learns to doubt them.
Where only hands show, these cues get this much of their fixed weights again."""
_PRIOR_BEARINGS = {"face": 0.2, "nose": 0.1, "hands": 0.1, "centre": 0.1}
_PRIOR_LIKENESS = 3.0
_OWN_SHARE, _EXPECTATION_SHARE, _OBJECTNESS_SHARE = 0.6, 0.35, 0.6
"""The ranker and the expectation are trained apart, and so err in different photos. With a task,
a prediction weighs both, by these shares from cross-validation."""
_LAYOUT, _BODY = ("across", "down", "scale", "shape"), ("shape", "size")
_DROPPED = ("hands", "pose", "face", "detector")
"""The groups of cues that training hides at times, besides the words."""
_TASK_WIDTH, _KIND_WIDTH = 16, 16
_DROPOUT, _KIND_DROPOUT, _WORDS_DROPOUT = 0.2, 0.3, 0.25
_TEXT_NOISE = 0.7
"""Relative to the vector's own size. It stands for other wordings."""
_ENGAGING = ("near", "ankle", "motion")
_LEAST_ENGAGEMENT, _IDLE_SHARPNESS = 0.15, 30
"""Without a task, a person is idle whose likely objects are this far from hands and feet."""
_FAR_BEHIND = -8.0
_HALF_LIFE_S = 0.15
"""Of the memory. After half a second a tenth of the old evidence is left."""
_NEWCOMER_COST = 1.0
"""A new candidate starts this far below its logit, so a flicker is not chosen."""
_LOYALTY = 0.5
"""What the last choice gains in a video, so that near ties do not alternate."""
_LONGEST_GAP_S = 1.0


class Ranker(nn.Module):
    model: ObjectsModel

    @nn.compact
    def __call__(
        self, batch: Arrays, state: Tree = None, keys: Key[Array, "b"] | None = None
    ) -> tuple[Arrays, Tree]:
        """`batch` holds arrays [clip, frame, ...]. `keys`, one a clip, turn the noise on.

        Returns `logits` for each candidate, then for an object that is none of them, then for
        nothing; `look_logits` for each candidate; the point `look`; each candidate's log density
        `expected`; and the next state.
        """
        batch = _as_seen(batch, self.model, keys)
        cues, meanings, text = batch["cues"], batch["meanings"], batch["text"]
        present, width = batch["tracks"] > 0, self.model.width

        def dense(x: Array, size: int, name: str, start: float = 1) -> Array:
            scaled = nn.initializers.variance_scaling(start, "fan_in", "truncated_normal")
            return nn.Dense(size, kernel_init=scaled, name=name)(x)

        def hidden(x: Array, use: int) -> Array:
            if keys is not None:
                x *= noise.kept(keys, use, _DROPOUT, *[1] * (x.ndim - 2), width) / (1 - _DROPOUT)
            return nn.relu(x)

        # Top down: what kind of thing the task is about, and where that usually is.
        task, kinds = (
            dense(text, _TASK_WIDTH, "task", 0.3),
            dense(meanings, _KIND_WIDTH, "kind", 50),
        )
        no_task = jnp.where(abs(text).sum(-1, keepdims=True) == 0, 1.0, 0.0)
        task += dense(no_task, _TASK_WIDTH, "no_task", 0.1)
        if keys is not None:
            kinds *= noise.kept(keys, 3, _KIND_DROPOUT, 1, 1, 1)
        likeness = (text[..., None, :] * meanings).sum(-1) / np.sqrt(text.shape[-1])
        wanted = (dense(task, _KIND_WIDTH, "wanted", 0.1)[..., None, :] * kinds).sum(-1)
        place = jnp.concatenate([cues[..., _columns("place")], kinds], -1)
        place = dense(place, width, "place") + dense(task, width, "task_place")[..., None, :]
        top_down = dense(hidden(place, 0), 1, "usual", 0)[..., 0] + wanted

        # Bottom up, in the light of the task.
        still = cues * _mask_without("motion")
        x = jnp.concatenate([still, 4 * likeness[..., None]], -1)
        x = dense(x, width, "cues") + dense(kinds, width, "kind_cues", 0.1)
        x = hidden(x + dense(task, width, "task_cues", 0.1)[..., None, :], 1)
        heads = dense(x, 2, "heads", 0) + dense(cues, 2, "direct", 0)
        prior = cues @ np.array([_PRIOR.get(name, 0) for name in COLUMNS], np.float32)
        logits = prior + _PRIOR_LIKENESS * likeness + top_down + heads[..., 0]
        emphasis = 0.3 * dense(task, len(COLUMNS), "emphasis", 0)
        logits += (emphasis[..., None, :] * still).sum(-1)
        logits += 3 * dense(batch["appearance"], 1, "appearance", 0)[..., 0]
        logits = jnp.where(present, logits, PADDING_LOGIT)

        layout = cues[..., [COLUMNS.index(name) for name in _LAYOUT]]
        body = batch["stance"][..., [STANCE.index(name) for name in _BODY]]
        expected = Expectation(name="expectation")(text, body, batch["fits"], layout)
        if keys is None:
            logits = jnp.where(no_task > 0, logits, _combined(logits, expected, batch))
            logits = jnp.where(present, logits + _close_up_logits(batch), PADDING_LOGIT)

        # The person as a whole: whether they attend to any candidate, and where they look.
        shares = jax.lax.stop_gradient(nn.softmax(logits)) * present
        summary = jnp.concatenate([(shares[..., None] * still).sum(-2), batch["stance"], task], -1)
        whole = hidden(dense(summary, width, "person"), 2)
        missed, nothing = jnp.split(dense(whole, 2, "neither", 0), 2, -1)
        if keys is None and self.model.pose:
            nothing = jnp.maximum(nothing, _idleness(logits, shares, batch, no_task))
        logits = jnp.concatenate([logits, missed, nothing], -1)

        attended = jax.lax.stop_gradient(logits[..., :-2]) * self.param("follow", _half)
        look_logits = jnp.where(present, attended + heads[..., 1], PADDING_LOGIT)
        targets = (nn.softmax(look_logits) * present)[..., None]
        towards = (targets * (batch["sights"] - batch["eye"][..., None, :])).sum(-2, keepdims=True)
        usual = np.array([0.5, *(_PRIOR_BEARINGS.get(name, 0) for name in BEARINGS)], np.float32)
        weights = usual + 0.3 * dense(batch["stance"], len(usual), "bearings", 0)
        bearings = jnp.concatenate([towards, batch["bearings"]], -2)
        look = batch["eye"] + (weights[..., None] * bearings).sum(-2)

        state, (logits, look) = _steadied(state, logits, look, batch)
        return {
            "logits": logits,
            "look_logits": look_logits,
            "look": look,
            "expected": expected,
        }, state


def _half(key: Key[Array, ""]) -> Array:
    return jnp.array([0.5])


def _columns(group: str) -> slice:
    return slice(COLUMNS.index(CUES[group][0]), COLUMNS.index(CUES[group][-1]) + 1)


def _mask_without(*groups: str) -> Float[np.ndarray, "cues"]:
    return np.array([group not in groups for group, names in CUES.items() for _ in names], "f4")


def _as_seen(batch: Arrays, model: ObjectsModel, keys: Key[Array, "b"] | None) -> Arrays:
    """Without the cues that the config switches off; in training, noisy and with more missing."""
    reads_text = model.text != "none"
    used = {"pose": model.pose, "hands": model.pose, "motion": model.flow, "words": reads_text}
    cues = batch["cues"] * _mask_without(*(group for group, on in used.items() if not on))
    text = batch["text"] * reads_text
    if keys is None:
        return batch | {"cues": cues, "text": text}

    for use, group in enumerate(_DROPPED, 10):
        cues *= jnp.maximum(noise.kept(keys, use, model.cue_dropout, 1, 1, 1), _mask_without(group))
    has_words = noise.kept(keys, 20, _WORDS_DROPOUT, 1, 1)
    has_words |= ~_is_handled(batch)
    cues *= jnp.maximum(has_words[..., None], _mask_without("words"))
    size = text.shape[-1]
    text += _TEXT_NOISE * noise.normal(keys, 21, 1, size) * text.any(-1, keepdims=True)
    return batch | {"cues": cues, "text": text * has_words}


def _is_handled(batch: Arrays) -> Bool[Array, "b t 1"]:
    """Only a handled object shows without its task. Others would teach a bias for showy things."""
    matches = boxes.iou(batch["candidates"], batch["attended"]).max(-1) >= MATCH_IOU
    grasps = matches * batch["cues"][..., COLUMNS.index("grasp")]
    return grasps.max(-1, keepdims=True) > LEAST_GRASP


def _combined(logits: Array, expected: Array, batch: Arrays) -> Float[Array, "b t n"]:
    """The candidates' chances are divided anew. The chance that it is none of them is kept."""
    objectness = batch["cues"][..., COLUMNS.index("objectness")]
    mixed = _OWN_SHARE * logits + _EXPECTATION_SHARE * expected + _OBJECTNESS_SHARE * objectness
    return nn.log_softmax(mixed) + nn.logsumexp(logits, -1, keepdims=True)


def _close_up_logits(batch: Arrays) -> Float[Array, "b t n"]:
    """What photos of people cannot teach about a view of hands at work."""
    cue = dict(zip(COLUMNS, jnp.moveaxis(batch["cues"], -1, 0), strict=True))
    headless = 1 - batch["stance"][..., STANCE.index("headed"), None]
    contact = sum(_PRIOR[name] * cue[name] for name in _CLOSE_UP_CUES)
    # A hand also touches the box of its own arm, and that of the wall behind it.
    contact *= (1 - cue["person"]) * (1 - cue["backdrop"]) ** 2
    return _CLOSE_UP_GAIN * headless * contact - _SURFACE_COST * cue["surface"] * (1 - cue["named"])


def _idleness(logits: Array, shares: Array, batch: Arrays, no_task: Array) -> Array:
    """A logit for nothing that needs no labels, since few data sets show anyone idle."""
    engaging = jnp.stack([batch["cues"][..., COLUMNS.index(name)] for name in _ENGAGING]).max(0)
    engagement = (shares * engaging).sum(-1, keepdims=True)
    lead = (_IDLE_SHARPNESS * (_LEAST_ENGAGEMENT - engagement)).clip(_FAR_BEHIND)
    shows_body = batch["stance"][..., STANCE.index("headed"), None]
    return logits.max(-1, keepdims=True) + jnp.where(no_task * shows_body > 0, lead, _FAR_BEHIND)


def _steadied(state: Tree, logits: Array, look: Array, batch: Arrays) -> tuple[Tree, Tree]:
    """Running means over time. Each candidate's logit follows its track, wherever it is listed."""
    ends = jnp.broadcast_to(np.array([-1, -2], np.float32), (*logits.shape[:2], 2))
    now = {"tracks": jnp.concatenate([batch["tracks"], ends], -1), "logits": logits, "look": look}
    now |= {"clock": batch["clock"][..., None], "started": jnp.ones_like(look[..., :1])}
    flags = (batch["reset_mask"][..., None], batch["valid_mask"][..., None])
    frames = jax.tree.map(lambda x: x.swapaxes(0, 1), (now, *flags))
    state = state or jax.tree.map(lambda x: jnp.zeros_like(x[:, 0]), now)
    if logits.shape[1] == 1:  # An exported step has no loop.
        state, outputs = _step(state, jax.tree.map(lambda x: x[0], frames))
        return state, jax.tree.map(lambda x: x[:, None], outputs)
    state, outputs = jax.lax.scan(_step, state, frames)
    return state, jax.tree.map(lambda x: x.swapaxes(0, 1), outputs)


def _step(before: Arrays, frame: tuple[Arrays, Array, Array]) -> tuple[Arrays, tuple[Array, Array]]:
    now, reset, valid = frame
    gap = abs(now["clock"] - before["clock"])
    goes_on = before["started"] * jnp.where(reset | (gap > _LONGEST_GAP_S), 0.0, 1.0)
    kept = goes_on * jnp.exp(-np.log(2) * gap / _HALF_LIFE_S)

    same = jnp.where(now["tracks"][..., None] == before["tracks"][:, None], 1.0, 0.0)
    same *= jnp.where(before["tracks"][:, None] == 0, 0.0, 1.0)
    known = same.sum(-1)

    def recalled(values: Array) -> Array:
        return (same * values[:, None]).sum(-1) / jnp.maximum(known, 1)

    earlier = jnp.where(known > 0, recalled(before["logits"]), now["logits"] - _NEWCOMER_COST)
    best = before["logits"][:, :-2].max(-1, keepdims=True)
    was_chosen = recalled(jnp.where(before["logits"] == best, 1.0, 0.0))
    logits = now["logits"] + kept * (earlier - now["logits"])
    logits += goes_on * (1 - kept) * _LOYALTY * was_chosen
    look = now["look"] + kept * (before["look"] - now["look"])

    after = now | {"logits": logits, "look": look}
    return jax.tree.map(lambda a, b: jnp.where(valid, a, b), after, before), (logits, look)
