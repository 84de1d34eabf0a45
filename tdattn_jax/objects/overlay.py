"""Pictures of predictions and of labels. They show only what was estimated or given."""

import itertools
from collections.abc import Sequence

import numpy as np

from tdattn_jax.data.by_frame import ByFrame, people_in, poses_in
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.labels import Labels
from tdattn_jax.geometry import skeleton
from tdattn_jax.media.drawing import GREY, PALETTE, Canvas, Colour
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.objects.results import Attention, ObjectResult
from tdattn_jax.perception.admission import SURE
from tdattn_jax.scene.people import FIRST_PERSON, Hand, Pose
from tdattn_jax.scene.scene import Scene

_FINGERS = [[0, *range(base, base + 4)] for base in range(1, 21, 4)]


def draw_result(scene: Scene, result: ObjectResult) -> np.ndarray:
    canvas, scale = Canvas(scene.frame.rgb), scene.frame.scale
    if result.people and result.maps_are_estimated:
        canvas.heat(np.max([person.maps["attention"] for person in result.people], axis=0))
    for candidate in result.candidates:
        if candidate.embedding is None or candidate.score >= SURE:  # The rest would be clutter.
            canvas.box(candidate.box / scale, GREY)
    for person in result.people:
        _draw_person(canvas, person, scale)
    for person in result.people:
        if person.box:
            text = f"{person.label} {person.score:.2f}"
            canvas.box(person.box / scale, _colour_of(person.person), text, weight=3)
    canvas.caption(scene.text)
    canvas.caption(result.subtask or ("" if result.people else "nobody in sight"), bottom=True)
    return canvas.pixels


def draw_labels(clip: Clip, frames: Sequence[int] = ()) -> list[np.ndarray]:
    labels, pictures = Labels(clip), []
    tables = [ByFrame(clip.tables.get(name)) for name in ("boxes", "poses", "people")]
    shown = labels.frames or next((set(table.frames) for table in tables if table.frames), set())
    for frame in pick_frames(clip.media, clip.fps, frames or shown):
        canvas, scale = Canvas(frame.rgb, (480, 480)), frame.scale
        for candidate in labels.boxes(frame.index):
            canvas.box(candidate.box / scale, GREY, candidate.label)
        for name, pose in poses_in(tables[1][frame.index]).items():
            _draw_pose(canvas, pose, _colour_of(name), scale)
        for person in people_in(tables[2][frame.index]):
            canvas.box(person.box / scale, _colour_of(person.name), f"person {person.name}")
        for name in labels.attenders or [FIRST_PERSON]:
            for each in labels.attended(frame.index, name) or ():
                canvas.box(each.box / scale, _colour_of(name), each.label, weight=2)
        canvas.caption(clip.text)
        canvas.caption(f"{clip.name}, frame {frame.index} {labels.subtask(frame.index)}", True)
        pictures.append(canvas.pixels)
    return pictures


def _draw_person(canvas: Canvas, person: Attention, scale: np.ndarray) -> None:
    colour = _colour_of(person.person)
    _draw_pose(canvas, person.pose, colour, scale)
    if person.person_box and not (person.pose.any() or person.hands):
        canvas.box(person.person_box / scale, colour, f"person {person.person}")
    for hand in person.hands:
        _draw_hand(canvas, hand, colour, scale)
    if person.look:
        canvas.dot(person.look / scale[:2], colour)


def _draw_pose(canvas: Canvas, pose: Pose, colour: Colour, scale: np.ndarray) -> None:
    canvas.skeleton(skeleton.with_neck(pose) / [*scale[:2], 1], colour)


def _draw_hand(canvas: Canvas, hand: Hand, colour: Colour, scale: np.ndarray) -> None:
    if hand.landmarks is None:
        canvas.box(hand.box / scale, colour)
        return
    for finger in hand.landmarks[_FINGERS] / scale[:2]:
        for start, end in itertools.pairwise(finger):
            canvas.line(start, end, colour)


def _colour_of(name: str) -> Colour:
    """It stays the same while others come and go."""
    number = int(name) - 1 if name.isdecimal() else sum(name.encode())
    return PALETTE[number % len(PALETTE)]
