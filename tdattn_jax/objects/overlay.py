"""Pictures of predictions and of labels."""

from collections.abc import Sequence

import numpy as np

from tdattn_jax.data.annotations import Annotations
from tdattn_jax.data.clip import Clip
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.media.drawing import GREY, PALETTE, Canvas
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.objects.observer import Scene
from tdattn_jax.objects.results import ObjectResult


def draw_result(scene: Scene, result: ObjectResult) -> np.ndarray:
    canvas, scale = Canvas(scene.frame.rgb), scene.frame.scale
    canvas.heat(np.max([person.maps["attention"] for person in result.people], axis=0))
    for candidate in scene.candidates.boxes:
        canvas.box(candidate / scale, GREY)
    for place, person in enumerate(result.people):
        colour, pose = PALETTE[place % len(PALETTE)], scene.inputs[person.person]["pose"]
        canvas.skeleton(pose, colour)
        if person.box:
            box = person.box / scale
            if (head := skeleton.head(pose)) is not None:
                canvas.line(head, boxes.centre(box), colour)
                canvas.dot(boxes.centre(box), colour)
            canvas.box(box, colour, f"{person.label} {person.score:.2f}", weight=2)
    canvas.caption(scene.text)
    canvas.caption(result.subtask or "", bottom=True)
    return canvas.pixels


def draw_labels(clip: Clip, frames: Sequence[int] = ()) -> list[np.ndarray]:
    annotations, pictures = Annotations(clip), []
    shown = annotations.labelled_frames or annotations.frames_with_rows
    for frame in pick_frames(clip.media, clip.fps, frames or shown):
        canvas, scale = Canvas(frame.rgb, (480, 480)), frame.scale
        candidates, poses = annotations.candidates(frame.index), annotations.poses(frame.index)
        for box, label in zip(candidates.boxes, candidates.labels, strict=True):
            canvas.box(box / scale, GREY, label)
        for place, person in enumerate(annotations.people):
            colour = PALETTE[place % len(PALETTE)]
            if person in poses:
                canvas.skeleton(skeleton.with_neck(poses[person]) / [*scale[:2], 1], colour)
            if attended := annotations.attended(frame.index, person):
                for box, label in zip(attended.boxes, attended.labels, strict=True):
                    canvas.box(box / scale, colour, label, weight=2)
        canvas.caption(clip.text)
        canvas.caption(f"{clip.name}, frame {frame.index} {annotations.subtask(frame.index)}", True)
        pictures.append(canvas.pixels)
    return pictures
