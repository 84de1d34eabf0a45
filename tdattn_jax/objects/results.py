"""What a model says about attended objects in one frame. Positions are in the frame's pixels."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.boxes import Box, Point
from tdattn_jax.scene.candidates import Candidate, Candidates
from tdattn_jax.scene.people import Face, Hand, Person, Pose

UNKNOWN = "unknown"
"""The label of a box around a map's peak that lies in no candidate."""
PERSON_CORNERS = tuple(f"person_{corner}" for corner in CORNERS)
COLUMNS = (
    "frame", "time_s", "person", "object", "label", "score", *CORNERS, "peak_x", "peak_y",
    "subtask", "look_x", "look_y", *PERSON_CORNERS,
)  # fmt: skip

Maps = dict[str, Float[np.ndarray, "h w"]]


@dataclass(frozen=True, eq=False)
class Attention:
    """One person, and what they attend to."""

    person: str
    """Their name, which lasts through a video."""
    object: str | None
    """The id of the attended candidate. None for nothing, and for an `unknown` box."""
    label: str | None
    box: Box | None
    """None when nothing is attended."""
    score: float
    """From 0 to 1: a ranker's chance that the box is right; else how strong the evidence is."""
    peak: Point | None
    """The highest point of the map."""
    subtask: str | None
    look: Point | None
    """Where they look, for a model that estimates it."""
    person_box: Box | None
    face: Face | None
    hands: tuple[Hand, ...]
    pose: Pose = field(repr=False)
    """(x, y, score) for COCO's 17 joints and the neck. A score of 0 is an unseen joint."""
    maps: Maps = field(repr=False)
    """`attention`, from 0 to 1, on a grid that covers the whole frame."""

    @classmethod
    def of(
        cls,
        person: Person,
        chosen: Candidate | None,
        score: float,
        attention: Float[np.ndarray, "h w"],
        peak: Point | None = None,
        subtask: str | None = None,
        look: Point | None = None,
    ) -> "Attention":
        return cls(
            person=person.name,
            object=chosen.id or None if chosen else None,
            label=chosen.label if chosen else None,
            box=chosen.box if chosen else None,
            score=score,
            peak=peak,
            subtask=subtask,
            look=look,
            person_box=person.box,
            face=person.face,
            hands=person.hands,
            pose=skeleton.with_neck(person.pose),
            maps={"attention": attention},
        )

    def to_dict(self) -> dict[str, Any]:
        plain = (
            "person",
            "object",
            "label",
            "box",
            "score",
            "peak",
            "subtask",
            "look",
            "person_box",
        )
        joints = {
            row["joint"]: (row["x"], row["y"], row["score"]) for row in skeleton.as_rows(self.pose)
        }
        hands = [
            vars(hand) | {"landmarks": None if hand.landmarks is None else hand.landmarks.tolist()}
            for hand in self.hands
        ]
        face = self.face and asdict(self.face)
        return {name: getattr(self, name) for name in plain} | {
            "pose": joints,
            "face": face,
            "hands": hands,
        }


@dataclass(frozen=True, eq=False)
class ObjectResult:
    """`label`, `box`, `score` and the other properties are those of the main person."""

    frame: int
    time_s: float
    people: tuple[Attention, ...]
    """The main person first. Empty when nobody is there."""
    candidates: Candidates
    """What there was to choose from."""
    maps: Maps = field(repr=False)
    """The main person's."""
    maps_are_estimated: bool = field(default=True, repr=False)
    """False where a map only repeats the chosen box."""

    @property
    def object(self) -> str | None:
        return self.people[0].object if self.people else None

    @property
    def label(self) -> str | None:
        return self.people[0].label if self.people else None

    @property
    def box(self) -> Box | None:
        return self.people[0].box if self.people else None

    @property
    def score(self) -> float:
        return self.people[0].score if self.people else 0.0

    @property
    def subtask(self) -> str | None:
        return self.people[0].subtask if self.people else None

    @property
    def look(self) -> Point | None:
        return self.people[0].look if self.people else None

    @property
    def poses(self) -> dict[str, Pose]:
        """By the person's name."""
        return {each.person: each.pose for each in self.people}

    @property
    def hands(self) -> tuple[Hand, ...]:
        """Everyone's."""
        return tuple(hand for each in self.people for hand in each.hands)

    @property
    def pictures(self) -> Maps:
        others = enumerate(self.people[1:], 2)
        return self.maps | {f"attention-{place}": each.maps["attention"] for place, each in others}

    def rows(self) -> list[dict[str, Any]]:
        """Its rows of `attention.csv`: one for each person, or one blank row."""
        blank = dict.fromkeys(COLUMNS) | {"frame": self.frame, "time_s": self.time_s}
        return [
            blank
            | {
                name: getattr(each, name)
                for name in ("person", "object", "label", "score", "subtask")
            }
            | cells(CORNERS, each.box)
            | cells(("peak_x", "peak_y"), each.peak)
            | cells(("look_x", "look_y"), each.look)
            | cells(PERSON_CORNERS, each.person_box)
            for each in self.people
        ] or [blank]

    def to_dict(self) -> dict[str, Any]:
        """All but the maps and the embeddings, as values that JSON can hold."""
        main = ("frame", "time_s", "object", "label", "box", "score", "subtask", "look")
        return {name: getattr(self, name) for name in main} | {
            "people": [each.to_dict() for each in self.people],
            "candidates": [
                {"id": each.id, "label": each.label, "score": each.score, "box": each.box}
                for each in self.candidates
            ],
        }


def cells(columns: Iterable[str], values: Iterable[float] | None) -> dict[str, float]:
    return dict(zip(columns, values or (), strict=False))
