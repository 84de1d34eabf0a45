"""Synthetic clips of a person at a task, in which each cue is at times the only evidence.

| Sub-task                  | What tells the attended object                       |
| planning                  | the words alone                                      |
| walking, reaching, moving | the words, the pose and the motion together          |
| pointing                  | the pose alone; a screen often hides the figure      |
| noticing                  | motion alone: something rattles                      |
| watching                  | memory alone: it has stopped, and is still attended  |
| stretching                | nothing is attended                                  |
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.synthetic.figure import Figure
from tdattn_jax.synthetic.props import KINDS, Prop
from tdattn_jax.synthetic.room import WIDTH, Room
from tdattn_jax.synthetic.writing import Drawing, DrawnClip

TASKS = {
    "make tea": "kettle",
    "wash the cup": "cup",
    "read a book": "book",
    "water the plant": "plant",
    "eat a snack": "apple",
    "light the room": "lamp",
}
Moments = Iterator[tuple[str, Prop | None]]
"""The sub-task and the attended prop of each frame, yielded once the scene is set for it."""


class Scene:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.task = str(rng.choice(list(TASKS)))
        self.figure = Figure.random(rng.uniform(60, WIDTH - 60), rng)
        self.room = Room(rng, self.figure.x if rng.random() < 0.3 else None)
        others = rng.permutation([kind for kind in KINDS if kind != TASKS[self.task]])[:4]
        self.props = [Prop.random(str(kind), 19, rng) for kind in (TASKS[self.task], *others)]
        self.free_places = list(rng.permutation(self.room.places))
        for prop in self.props:
            prop.centre = self._resting_place(prop)

    def play(self) -> Moments:
        for _ in range(self.rng.integers(3, 6)):
            yield "planning", self.props[0]
        episodes = [self._fetch, self._notice, self._point, self._stretch]
        for index in self.rng.permutation(len(episodes)):
            self.figure.hands, self.figure.looking_at = {}, None
            yield from episodes[index]()

    def _resting_place(self, prop: Prop) -> np.ndarray:
        return self.free_places.pop() - (0, prop.radius[1])

    def _fetch(self) -> Moments:
        figure, prop = self.figure, self.props[0]
        side = figure.side_of(prop.centre)
        beside = -42 if side == "left" else 42
        figure.looking_at = prop.centre
        for step, x in enumerate(np.linspace(figure.x, prop.centre[0] + beside, 4)[1:]):
            figure.x, figure.stride = x, (-1) ** step
            yield "walking", prop
        figure.stride = 0
        for share in (0.7, 1):
            figure.hands = {side: share * prop.centre + (1 - share) * figure.shoulder(side)}
            yield "reaching", prop
        self.free_places.sort(key=lambda place: -np.linalg.norm(place - prop.centre))
        for centre in np.linspace(prop.centre, self._resting_place(prop), 5)[1:]:
            prop.centre = figure.looking_at = figure.hands[side] = centre
            figure.x = centre[0] + beside
            yield "moving", prop

    def _notice(self) -> Moments:
        prop = self.props[self.rng.integers(1, len(self.props))]
        yield "planning", self.props[0]
        for step in range(self.rng.integers(2, 4)):
            prop.centre = prop.centre + (-1) ** step * np.array([5, 0])
            yield "noticing", prop
        for _ in range(3):
            yield "watching", prop

    def _point(self) -> Moments:
        """At the prop whose direction is the least like any other's."""
        figure = self.figure
        offsets = np.array(
            [p.centre - figure.shoulder(figure.side_of(p.centre)) for p in self.props]
        )
        directions = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
        likeness = (directions @ directions.T - 2 * np.eye(len(offsets))).max(1)
        prop = self.props[1 + likeness[1:].argmin()]
        figure.hands, figure.looking_at = {figure.side_of(prop.centre): prop.centre}, prop.centre
        for _ in range(self.rng.integers(3, 5)):
            yield "pointing", prop

    def _stretch(self) -> Moments:
        figure = self.figure
        figure.hands = {side: figure.shoulder(side) - (0, 200) for side in ("left", "right")}
        for _ in range(2):
            yield "stretching", None


def draw_video(rng: np.random.Generator) -> Drawing:
    scene = Scene(rng)
    frames, boxes, poses = [], [], []
    steps: list[dict[str, Any]] = []
    for frame, (subtask, attended) in enumerate(scene.play()):
        frames.append(scene.room.draw(scene.figure, scene.props))
        boxes += [
            {
                "frame": frame,
                **dict(zip(CORNERS, prop.box.round(1), strict=True)),
                "label": prop.kind,
                "attended": int(prop is attended),
                "object": prop.kind,
            }
            for prop in sorted(scene.props, key=lambda prop: prop.kind)
        ]
        for joint, point in scene.figure.joints().items():
            x, y = (point + rng.normal(0, 0.5, 2)).round(1)
            poses.append({"frame": frame, "joint": joint, "x": x, "y": y})
        if not steps or steps[-1]["text"] != subtask:
            steps.append({"start_frame": frame, "end_frame": frame, "text": subtask})
        steps[-1]["end_frame"] = frame
    tables = {"boxes": boxes, "poses": poses, "steps": steps}
    return Drawing(frames, [DrawnClip({"text": scene.task}, tables)])
