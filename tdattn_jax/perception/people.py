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
from tdattn_jax.perception.vocabulary import FACE, HAND, PERSON, is_hand
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import FIRST_PERSON, Hand, Person, Pose

_HEAD, _SURE = 0.65, 0.9
"""The detector's scores for a head that bears out a body, and for a person without a body."""
_UPRIGHT = 1.4
"""Without a body, a box is a person if it has a head, or is this much higher than wide."""
_ARM = 0.25
"""The share of a box that one hand covers, from which the box is no whole person."""
_BYSTANDER = 0.27
"""Someone this small beside another person is a candidate, but is not asked about."""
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
        self._names, self._handler = itertools.count(int(FIRST_PERSON)), ""

    def __call__(
        self,
        frame: Frame,
        detected: Sequence[Candidate] | None,
        wanted: Sequence[Person] | None = None,
        given: Sequence[Candidate] = (),
    ) -> list[Person]:
        """The most prominent so far come first. With `wanted`, those people and no others.

        `detected` are the detector's people, faces and hands; None where it does not run. Then the
        hands among the user's `given` boxes take their place.
        """
        seen, heads, palms = (
            [e for e in detected or () if e.label == n] for n in (PERSON, FACE, HAND)
        )

        palms += [each for each in given if is_hand(each.label)]

        def is_real(pose: Pose) -> bool:
            """BlazePose sees bodies in patterns and in bare torsos. A real one has a head."""
            person = complete(Person("", pose=pose), frame)
            if detected is None or wanted is not None or person.head is None:
                return True
            sure = boxes.scaled(boxes_of(head for head in heads if head.score >= _HEAD), 1.5)
            on_a_head = (boxes.distance(np.array([person.head]), sure) == 0).any()
            return bool(on_a_head or self._with_face(person, frame).face)

        hints = boxes_of(seen) if wanted is None else _boxes(wanted)
        found = self._bodies(frame.rgb, hints, wanted is None, is_real)
        poses = {f"body {number}": pose for number, pose in found.items()}
        hands = self._hands(frame.rgb, palms, [*poses.values()])

        people = _gather(poses, seen, heads) if wanted is None else with_poses(wanted, poses)
        if wanted is None:
            people = [each for each in people if not _is_arm(each, hands)]
        people, loose = _share_out(hands, people)
        if wanted is None:
            people += [
                Person("", _around(pair), hands=pair)
                for pair in _pairs(loose, people, [p for p in palms if p.score >= _SURE])
            ]
            sides = boxes.side(_boxes(people))
            people = list(itertools.compress(people, sides >= _BYSTANDER * sides.max(initial=0)))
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
        # Of several who fit, the one who has been there longest keeps the name.
        prominence = np.array([each.prominence for each in known])
        seniority = bare * prominence / prominence.max(initial=1)
        pairs = match(shared + boxes.iou(now, before) + 0.2 * bare + seniority, 0.2)

        named = []
        for index, person in enumerate(people):
            if index not in pairs:
                known.append(_Known(self._new_name(parts[index], known), now[index], time_s))
            entry = known[pairs.get(index, -1)]
            entry.box, entry.time_s, entry.parts = now[index], time_s, parts[index]
            entry.prominence += skeleton.extent(person.pose) or boxes.side(now[index]) / 2
            named.append((entry.prominence, replace(person, name=entry.name)))
        self._known = known
        return [person for _, person in sorted(named, key=lambda pair: -pair[0])]

    def _new_name(self, parts: set[str], known: list[_Known]) -> str:
        """The hands that return to a table after a pause are still those of its one person."""
        if parts or self._handler in (each.name for each in known):
            return str(next(self._names))
        self._handler = self._handler or str(next(self._names))
        return self._handler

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


def _gather(
    poses: Mapping[str, Pose], seen: Sequence[Candidate], heads: Sequence[Candidate]
) -> list[Person]:
    """One person for each body, named after it for now, and one for each sure box without one."""
    fits = [[bodies.fit(pose, box) for box in boxes_of(seen)] for pose in poses.values()]
    pairs = match(np.reshape(fits, (len(poses), len(seen))), 0.4)
    people = [
        Person(name, seen[pairs[n]].box, pose, candidate=seen[pairs[n]].id)
        if n in pairs
        else Person(name, _around_pose(pose), pose)
        for n, (name, pose) in enumerate(poses.items())
    ]

    sure_heads = boxes_of(head for head in heads if head.score >= _HEAD)
    for index, each in enumerate(seen):
        own, others = boxes_of([each]), _boxes(people)
        width, height = own[0, 2:] - own[0, :2]
        whole = height > _UPRIGHT * width or (boxes.share_inside(sure_heads, own) > 0.7).any()
        is_part = (boxes.share_inside(own, others) > 0.7).any()
        if each.score >= _SURE and whole and not (index in pairs.values() or is_part):
            people.append(Person("", each.box, candidate=each.id))
    return people


def _is_arm(person: Person, hands: Sequence[Hand]) -> bool:
    """In a close-up the detector calls a forearm a person. A hand then fills much of their box."""
    own, theirs = _boxes([person]), np.reshape([hand.box for hand in hands], (-1, 4))
    return not person.pose.any() and bool((boxes.share_inside(own, theirs) > _ARM).any())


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


def _pairs(
    loose: list[Hand], people: list[Person], detected: Sequence[Candidate]
) -> list[tuple[Hand, ...]]:
    """Hands without a body, two to a person. One that lies beside someone is a false one."""
    near = boxes.share_inside(
        np.reshape([h.box for h in loose], (-1, 4)), boxes.scaled(_boxes(people), 1.5)
    )
    hands = [hand for hand, shares in zip(loose, near, strict=True) if (shares < 0.5).all()]
    # A hand that is only a box, or that the detector does not see, never starts a second person.
    lying_on = (
        boxes.iou(np.reshape([hand.box for hand in hands], (-1, 4)), boxes_of(detected)) > 0.4
    )
    sure = [
        h for h, on in zip(hands, lying_on, strict=True) if h.landmarks is not None and on.any()
    ]
    hands = (
        sure
        + [hand for hand in hands if hand not in sure][: 0 if people else max(0, 2 - len(sure))]
    )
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
