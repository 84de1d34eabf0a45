"""What the model says about a frame, and the tables that hold it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.types import Arrays
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.objects.choice import choose
from tdattn_jax.objects.observer import Scene

UNKNOWN = "unknown"
TABLES = {
    "attention": (
        "frame", "time_s", "person", "object", "label", "score", *CORNERS, "peak_x", "peak_y",
        "subtask",
    ),
    "episodes": ("person", "object", "label", "start_s", "end_s"),
}  # fmt: skip


@dataclass(frozen=True)
class Person:
    """One person's attention, in the frame's pixels. `box` is None when nothing is attended."""

    person: str
    object: str | None
    label: str | None
    box: tuple[float, ...] | None
    score: float
    """The map's highest value."""
    peak: tuple[float, ...]
    subtask: str | None
    pose: Float[np.ndarray, "joints 3"] = field(repr=False)
    maps: dict[str, Float[np.ndarray, "h w"]] = field(repr=False)
    """`attention`, from 0 to 1, on a grid that covers the whole frame."""


@dataclass(frozen=True)
class ObjectResult:
    frame: int
    time_s: float
    people: tuple[Person, ...]
    """The main person first."""

    @property
    def label(self) -> str | None:
        return self.people[0].label

    @property
    def box(self) -> tuple[float, ...] | None:
        return self.people[0].box

    @property
    def score(self) -> float:
        return self.people[0].score

    @property
    def subtask(self) -> str | None:
        return self.people[0].subtask

    @property
    def maps(self) -> dict[str, np.ndarray]:
        return self.people[0].maps

    @property
    def pictures(self) -> dict[str, np.ndarray]:
        return {
            "attention" + f"-{place}" * (place > 1): person.maps["attention"]
            for place, person in enumerate(self.people, 1)
        }


def read_person(
    scene: Scene, name: str, outputs: Arrays, rule: str, least: float, subtasks: Sequence[str]
) -> Person:
    """A map whose peak is below `least` means that nothing is attended."""
    scale, candidates = scene.frame.scale, scene.candidates
    choice = choose(outputs["attention"], candidates.boxes / scale, rule)
    identity = label = box = None
    if choice.strength >= least and (index := choice.candidate) is not None:
        identity, label = candidates.identities[index], candidates.labels[index]
        box = tuple(candidates.boxes[index].tolist())
    elif choice.strength >= least:
        label, box = UNKNOWN, tuple((choice.box * scale).tolist())
    return Person(
        person=name,
        object=identity,
        label=label,
        box=box,
        score=choice.strength,
        peak=tuple((choice.peak * scale[:2]).tolist()),
        subtask=subtasks[outputs["class"]] if subtasks else None,
        pose=scene.inputs[name]["pose"] * [*scale[:2], 1],
        maps={"attention": outputs["attention"]},
    )


def tabulate(results: Iterable[ObjectResult]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A row of `attention` for each person and frame, and one of `episodes` as each one ends."""
    episodes: dict[str, dict[str, Any]] = {}
    boxes: dict[str, np.ndarray] = {}
    for result in results:
        attending = {person.person: person for person in result.people if person.box}
        for name in list(episodes):
            if name not in attending or not _continues(
                episodes[name], boxes[name], attending[name]
            ):
                yield "episodes", episodes.pop(name)
        for person in result.people:
            row = {"frame": result.frame, "time_s": result.time_s, **vars(person)}
            row |= dict(zip(("peak_x", "peak_y"), person.peak, strict=True))
            yield "attention", row | dict(zip(CORNERS, person.box or (), strict=False))
        for name, person in attending.items():
            start = {"person": name, "object": person.object, "label": person.label}
            episodes.setdefault(name, start | {"start_s": result.time_s})["end_s"] = result.time_s
            boxes[name] = np.array(person.box)
    yield from (("episodes", episode) for episode in episodes.values())


def _continues(episode: dict[str, Any], last_box: np.ndarray, person: Person) -> bool:
    """An unknown object has no identity; it is the same one while its boxes touch."""
    if person.object or episode["object"]:
        return person.object == episode["object"]
    box = np.array(person.box)
    return bool((np.minimum(box, last_box)[2:] >= np.maximum(box, last_box)[:2]).all())
