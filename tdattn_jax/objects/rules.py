"""A heuristic for which object a person is handling, or is about to. Nothing in it is trained."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.geometry import boxes
from tdattn_jax.objects.evidence import Evidence, evidence_for
from tdattn_jax.objects.results import Attention, ObjectResult
from tdattn_jax.perception.crops import sigmoid
from tdattn_jax.problem import Examples
from tdattn_jax.scene.candidates import Candidates
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.predictor import State
from tdattn_jax.scene.scene import Needs, Scene

WEIGHTS = {
    "objectness": 1.5, "grasp": 2.0, "near": 2.0, "whole": 4.0, "motion": 0.7, "shared_motion": 1.8,
    "face": 0.6, "words": 4.5, "person": -3.0, "worn": -2.0, "backdrop": -2.0, "surface": -2.5,
}  # fmt: skip
_LEAST_LEAD, _LEAST_SCORE = 0.1, 0.09
"""Below these, a person whose body shows is handling nothing that can be seen."""
_HALF_LIFE_S = 0.2
_EVEN_ODDS = 8.0
"""The sum of the evidence that gives a `score` of 0.5."""
_GRID = (112, 112)


class _Smoothed(NamedTuple):
    time_s: float
    totals: Mapping[str, float]
    """By the candidate's id."""
    is_idle: bool
    """A body shows, but no hand of it is near anything, and the task names nothing."""


class Rules:
    """A predictor. It adds up the evidence for each candidate, and smooths the sum over time."""

    def __init__(self, needs: Needs, encoder: SentenceEncoder) -> None:
        self.needs = needs
        self._vector = functools.lru_cache(1024)(lambda text, refuse: encoder([text], refuse)[0])

    def __call__(
        self, scenes: Sequence[Scene], state: State, length: int = 1
    ) -> tuple[list[ObjectResult], State]:
        results = []
        for scene in scenes:
            if not scene.text.isascii():  # A task that it cannot read is refused, whoever is there.
                self._vector(scene.text, refuse=True)
            state = {
                each.name: self._smooth(scene, each, state.get(each.name)) for each in scene.people
            }
            people = tuple(_attention(scene, each, state[each.name]) for each in scene.people)
            maps = people[0].maps if people else {"attention": np.zeros(_GRID, np.float32)}
            frame = scene.frame
            results.append(
                ObjectResult(frame.index, frame.time_s, people, scene.candidates, maps, False)
            )
        return results, state

    def _smooth(self, scene: Scene, person: Person, earlier: _Smoothed | None) -> _Smoothed:
        candidates, time_s = scene.candidates_for(person), scene.frame.time_s
        cues = evidence_for(scene, person) | {"words": self._likeness(scene.text, candidates)}
        now = np.sum([WEIGHTS[name] * values for name, values in cues.items()], axis=0)
        totals = dict(zip((each.id for each in candidates), now.tolist(), strict=True))
        if earlier:
            kept = 0.5 ** (abs(time_s - earlier.time_s) / _HALF_LIFE_S)
            totals = {n: x + kept * (earlier.totals.get(n, x) - x) for n, x in totals.items()}
        leads = (cues[name].max(initial=0) for name in ("near", "words"))
        return _Smoothed(time_s, totals, person.head is not None and max(leads) < _LEAST_LEAD)

    def _likeness(self, text: str, candidates: Candidates) -> Evidence:
        """Of each label to the task: 1 if the task names it, else the cosine of their vectors."""

        def likeness(label: str) -> float:
            if not text or not label or label == "object":
                return 0.0
            if f" {label.lower()}" in f" {text.lower()}":
                return 1.0
            first, second = self._vector(label, refuse=False), self._vector(text, refuse=True)
            return max(0.0, float(first @ second / np.linalg.norm(first) / np.linalg.norm(second)))

        return np.array([likeness(each.label) for each in candidates])


def with_rules(rules: Rules, examples: Examples) -> Examples:
    """Each example, with the heuristic's answer as `rules`: None if its person is absent."""
    state: State = {}
    for example in examples:
        (result,), state = rules([example["scene"]], state)
        answers = {each.person: each for each in result.people}
        yield example | {"rules": answers.get(example["person"].name)}


def _attention(scene: Scene, person: Person, smoothed: _Smoothed) -> Attention:
    """Its map is the chosen box, filled with the score."""
    chosen = max(scene.candidates_for(person), key=lambda c: smoothed.totals[c.id], default=None)
    score = float(sigmoid(smoothed.totals[chosen.id] - _EVEN_ODDS)) if chosen else 0.0
    # Given boxes have scores of their own scale, so only our detector's can be too weak.
    is_weak = chosen and chosen.embedding is not None and person.head and score < _LEAST_SCORE
    if chosen is None or smoothed.is_idle or is_weak:
        return Attention.of(person, None, 0.0, np.zeros(_GRID, np.float32))

    box = np.array(chosen.box)
    filled = (score * boxes.filled(box[None] / scene.frame.scale, *_GRID)).astype(np.float32)
    return Attention.of(person, chosen, score, filled, peak=boxes.as_point(boxes.centre(box)))
