"""People through a video, put together from the bodies, boxes and hands that show."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.geometry.matching import match
from tdattn_jax.media.frames import Frame
from tdattn_jax.perception import bodies
from tdattn_jax.perception.faces import find_face
from tdattn_jax.perception.hands import HandTracker, hands_at_wrists
from tdattn_jax.perception.vocabulary import HAND, PERSON
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import FIRST_PERSON, Hand, Person, Pose

_LIKELY, _SURE = 0.8, 0.93
"""Scores of the detector's people: worth a look for a body, and a person even without one."""
_REMEMBERED_S = 3.0
"""For how long someone who is out of sight can return under the same name."""


@dataclass
class _Known:
    name: str
    box: np.ndarray
    time_s: float
    parts: set[str] = field(default_factory=set)
    """The body and the candidate that were last theirs. Empty for hands alone."""
    prominence: float = 0


class PeopleTracker:
    """Give it a video's frames in order."""

    def __init__(self, source: str, most: int) -> None:
        self._source, self._most = source, most
        self._bodies, self._hands = bodies.BodyTracker(source, most), HandTracker(source, 2 * most)
        self._known: list[_Known] = []
        self._names = itertools.count(int(FIRST_PERSON))

    def __call__(
        self, frame: Frame, detected: Sequence[Candidate], wanted: Sequence[Person] | None = None
    ) -> list[Person]:
        """The most prominent so far come first. With `wanted`, those people and no others."""
        seen = [each for each in detected if each.label == PERSON and each.score >= _LIKELY]
        hints = boxes_of(seen) if wanted is None else _boxes(wanted)
        poses = {
            f"body {number}": pose
            for number, pose in self._bodies(frame.rgb, hints, search=wanted is None).items()
        }
        hands = self._hands(frame.rgb, [e for e in detected if e.label == HAND], [*poses.values()])

        people = _gather(poses, seen) if wanted is None else with_poses(wanted, poses)
        people, loose = _share_out(hands, people)
        if wanted is None:
            people += [Person("", _around(pair), hands=pair) for pair in _pairs(loose, people)]
            people = self._name(people, frame.time_s)[: self._most]
        return [self._with_face(complete(person, frame), frame) for person in people]

    def _name(self, people: list[Person], time_s: float) -> list[Person]:
        """By the body or the candidate that they had; else by where they were."""
        known = [each for each in self._known if abs(time_s - each.time_s) <= _REMEMBERED_S]
        parts = [{person.name, person.candidate or ""} - {""} for person in people]
        now, before = _boxes(people), np.reshape([each.box for each in known], (-1, 4))
        shared = np.reshape(
            [[len(p & k.parts) for k in known] for p in parts], (len(now), len(known))
        )
        # Hands alone come and go, and are taken for the same person's.
        bare = np.logical_or.outer([not p for p in parts], [not k.parts for k in known])
        pairs = match(shared + boxes.iou(now, before) + 0.2 * bare, 0.2)

        named = []
        for index, person in enumerate(people):
            if index not in pairs:
                known.append(_Known(self._new_name(parts[index], people), now[index], time_s))
            entry = known[pairs.get(index, -1)]
            entry.box, entry.time_s, entry.parts = now[index], time_s, parts[index]
            entry.prominence += skeleton.extent(person.pose) or boxes.side(now[index]) / 2
            named.append((entry.prominence, replace(person, name=entry.name)))
        self._known = known or self._known[-1:]
        return [person for _, person in sorted(named, key=lambda pair: -pair[0])]

    def _new_name(self, parts: set[str], people: list[Person]) -> str:
        """The hands that return to a table after a pause are still those of its one person."""
        if not parts and len(people) == 1 and [bool(k.parts) for k in self._known] == [False]:
            return self._known[0].name
        return str(next(self._names))

    def _with_face(self, person: Person, frame: Frame) -> Person:
        if person.head is None or person.box is None:
            return person
        shoulders = skeleton.seen(person.pose, skeleton.both("shoulder"))
        necks = np.linalg.norm(shoulders - person.head, axis=1)
        reach = 0.8 * necks.mean() if len(necks) else boxes.side(np.array(person.box)) / 4
        return replace(
            person, face=find_face(self._source, frame.rgb, np.array(person.head), reach)
        )


def with_poses(people: Sequence[Person], poses: Mapping[str, Pose]) -> list[Person]:
    """Each person takes the pose with their name, or else the one that fits their box."""
    affinity = np.zeros((len(people), len(poses)))
    for row, person in enumerate(people):
        for column, (name, pose) in enumerate(poses.items()):
            affinity[row, column] = bodies.fit(pose, np.array(person.box)) + 0.5 * (
                name == person.name
            )
            if person.head and (head := skeleton.head(pose)) is not None:
                gap = np.linalg.norm(head - person.head) / boxes.side(np.array(person.box))
                affinity[row, column] -= gap
    pairs, given = match(affinity, 0.3), list(poses.values())
    return [replace(p, pose=given[pairs[n]]) if n in pairs else p for n, p in enumerate(people)]


def complete(person: Person, frame: Frame) -> Person:
    """With the box, the head and the hands that the pose implies, where they are not known."""
    sides = {hand.side for hand in person.hands}
    implied = [hand for hand in hands_at_wrists(person.pose) if hand.side not in sides]
    head = person.head or skeleton.head(person.pose)
    box = person.box or _around_pose(person.pose)
    return replace(
        person,
        box=box and boxes.as_box(np.clip(box, 0, frame.scale)),
        head=None if head is None else (float(head[0]), float(head[1])),
        hands=(*person.hands, *implied)[:2],
    )


def with_own_candidates(people: Sequence[Person], candidates: Sequence[Candidate]) -> list[Person]:
    """Each person knows which candidate they are."""
    theirs = [each for each in candidates if each.label.lower() == PERSON]
    pairs = match(boxes.iou(_boxes(people), boxes_of(theirs)), 0.25)
    return [
        replace(person, candidate=theirs[pairs[index]].id) if index in pairs else person
        for index, person in enumerate(people)
    ]


def _gather(poses: Mapping[str, Pose], seen: Sequence[Candidate]) -> list[Person]:
    """One person for each body, named after it for now, and one for each sure box without one."""
    fits = [[bodies.fit(pose, box) for box in boxes_of(seen)] for pose in poses.values()]
    pairs = match(np.reshape(fits, (len(poses), len(seen))), 0.4)
    people = [
        Person(name, seen[pairs[n]].box, pose, candidate=seen[pairs[n]].id)
        if n in pairs
        else Person(name, _around_pose(pose), pose)
        for n, (name, pose) in enumerate(poses.items())
    ]
    for index, each in enumerate(seen):
        is_part = (boxes.share_inside(boxes_of([each]), _boxes(people)) > 0.7).any()
        if each.score >= _SURE and index not in pairs.values() and not is_part:
            people.append(Person("", each.box, candidate=each.id))
    return people


def _share_out(hands: list[Hand], people: list[Person]) -> tuple[list[Person], list[Hand]]:
    """Gives each hand to the nearest wrist, or else to a box that it touches. Returns the rest."""
    slots = [(index, side) for index in range(len(people)) for side in ("left", "right")]
    affinity = np.zeros((len(hands), len(slots)))
    own = np.reshape([hand.box for hand in hands], (-1, 4))
    for column, (index, side) in enumerate(slots):
        box = _boxes([people[index]])
        touching = boxes.share_inside(own, boxes.scaled(box, 1.3))[:, 0]
        affinity[:, column] = 0.3 * touching + [0.05 * (hand.side == side) for hand in hands]
        if len(wrist := skeleton.seen(people[index].pose, skeleton.indices(f"{side}_wrist"))):
            nearness = np.exp(-boxes.distance(wrist, own)[0] / boxes.side(own))
            affinity[:, column] = nearness * (nearness > 0.3)

    pairs, people = match(affinity, 0.1), list(people)
    for row, column in pairs.items():
        (index, side), hand = slots[column], hands[row]
        if len(skeleton.seen(people[index].pose, skeleton.indices(f"{side}_wrist"))):
            hand = replace(hand, side=side)  # type: ignore[arg-type]
        people[index] = replace(people[index], hands=(*people[index].hands, hand))
    return people, [hand for row, hand in enumerate(hands) if row not in pairs]


def _pairs(loose: list[Hand], people: list[Person]) -> list[tuple[Hand, ...]]:
    """Hands without a body, two to a person. One that lies on someone else is a false one."""
    on_someone = boxes.share_inside(np.reshape([h.box for h in loose], (-1, 4)), _boxes(people))
    hands = [hand for hand, shares in zip(loose, on_someone, strict=True) if (shares < 0.5).all()]
    hands.sort(key=lambda hand: hand.box[0])
    return [tuple(hands[start : start + 2]) for start in range(0, len(hands), 2)]


def _boxes(people: Sequence[Person]) -> np.ndarray:
    return np.reshape([person.box or (0, 0, 0, 0) for person in people], (-1, 4)).astype(float)


def _around(hands: Sequence[Hand]) -> boxes.Box:
    return boxes.as_box(boxes.around(np.reshape([hand.box for hand in hands], (-1, 2))))


def _around_pose(pose: Pose) -> boxes.Box | None:
    """A body reaches a little past its joints."""
    joints = skeleton.seen(pose, np.arange(len(pose)))
    if not len(joints):
        return None
    return boxes.as_box(
        boxes.around(joints) + 0.07 * skeleton.extent(pose) * np.array([-1, -1, 1, 1])
    )
