"""A heuristic for which object a person is handling, or is about to. Nothing in it is trained."""

import functools

import numpy as np
from jaxtyping import Float

from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.objects.observer import Scene
from tdattn_jax.perception.flow import FLOW_UNITS

_WEIGHTS = {"hand": 1.0, "motion": 1.0, "shared": 1.0, "head": 0.3, "words": 1.0}
_HALF_LIFE_S = 1.0
Merits = Float[np.ndarray, "candidates"]


class Rules:
    """Give it one video's scenes in order."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._vector = functools.lru_cache(1024)(lambda text: _unit(encoder([text])[0]))
        self._merits: dict[str, tuple[float, dict[str, float]]] = {}

    def __call__(self, scene: Scene, person: str) -> Merits:
        """The evidence for each candidate, smoothed over time."""
        cues, names = self.cues(scene, person), scene.candidates.identities
        now = sum(_WEIGHTS[name] * values for name, values in cues.items()) + np.zeros(len(names))
        time_s, earlier = self._merits.get(person, (0, {}))
        kept = 0.5 ** ((scene.frame.time_s - time_s) / _HALF_LIFE_S)
        smooth = kept * np.array([earlier.get(n, m) for n, m in zip(names, now, strict=True)])
        smooth += (1 - kept) * now
        self._merits = {name: value for name, value in self._merits.items() if name in scene.inputs}
        self._merits[person] = scene.frame.time_s, dict(zip(names, smooth, strict=True))
        return smooth

    def cues(self, scene: Scene, person: str) -> dict[str, Merits]:
        """Each from 0 to 1. Where no wrist shows, only motion and the words are left."""
        inputs, candidates = scene.inputs[person], scene.candidates
        corners, pose = candidates.boxes, inputs["pose"] * [*scene.frame.scale[:2], 1]
        flow = inputs["flow"] / FLOW_UNITS
        flow = flow - np.median(flow, (0, 1))  # The camera's own motion.
        rows, columns = boxes.coverage(corners / scene.frame.scale, *flow.shape[:2])
        cells = (rows.sum(1) * columns.sum(1)).clip(1e-6)[:, None]
        motion = np.einsum("nh,hwc,nw->nc", rows, flow, columns, optimize=True) / cells
        speed = np.linalg.norm(motion, axis=1)
        cues = {"motion": speed / (speed + 1)}

        if len(wrists := skeleton.seen(pose, skeleton.both("wrist"))):
            nearest = wrists[:, None].clip(corners[:, :2], corners[:, 2:])
            reach = 0.15 * skeleton.extent(pose) + 1
            near = np.exp(-np.linalg.norm(nearest - wrists[:, None], axis=-1) / reach)
            x, y = (wrists / scene.frame.scale[:2] * flow.shape[1::-1]).astype(int).T
            moving = flow[y.clip(0, flow.shape[0] - 1), x.clip(0, flow.shape[1] - 1)]
            together = (_unit(moving) @ _unit(motion).T).clip(0) * cues["motion"]
            cues |= {"hand": near.max(0), "shared": (near * together).max(0)}
        nose, ears = (
            skeleton.seen(pose, j) for j in (skeleton.indices("nose"), skeleton.both("ear"))
        )
        if len(nose) and len(ears):
            facing = _unit(nose[0] - ears.mean(0))
            cues["head"] = (_unit(boxes.centre(corners) - nose) @ facing).clip(0) ** 3
        if scene.text and candidates.labels:
            labels = np.array([self._vector(label) for label in candidates.labels])
            cues["words"] = (labels @ self._vector(scene.text)).clip(0)
        return cues


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
