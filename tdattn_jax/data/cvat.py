"""CVAT's XML for video, version 1.1: tracks of shapes with `attended` and `person` attributes."""

import hashlib
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from tdattn_jax.data.joint_layouts import as_poses, named_layout
from tdattn_jax.data.tables import as_flag
from tdattn_jax.geometry import boxes, shapes
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.errors import UserError

SEVERAL = ", "
"""Between the names in `person`, where several people attend to one object."""
_ATTRIBUTES: list[dict[str, Any]] = [
    {"name": name, "mutable": True, "input_type": kind, "default_value": value, "values": value}
    for name, kind, value in (("attended", "checkbox", "false"), ("person", "text", ""))
]
_CLOSE_IOU = 0.75
"""A key frame is left out where the interpolated box overlaps its own this much."""
_SIDES = ("xtl", "ytl", "xbr", "ybr")
_CUBOID = [a + corner + face for face in "12" for corner in ("tl", "bl", "tr", "br") for a in "xy"]


class Key(NamedTuple):
    frame: int
    box: tuple[float, ...] | None
    """None from where the object is out of sight."""
    attended: int | None = 0
    person: str = ""
    rotation: float = 0
    """In degrees, about the centre of `box`."""
    ellipse: bool = False
    """The shape is the ellipse inside `box`."""

    def upright(self) -> "Key":
        box = self.box and shapes.around_turned(self.box, self.rotation, self.ellipse)
        return self._replace(box=box, rotation=0, ellipse=False)


@dataclass
class Track:
    label: str
    keys: list[Key] = field(default_factory=list)
    poses: dict[int, np.ndarray] = field(default_factory=dict)
    """By frame, for a skeleton whose points are named as a person's joints."""

    def filled(self, frames: int) -> Iterator[Key]:
        """An upright key for every frame in sight, as CVAT shows it: evenly on to the next key."""
        for key, following in itertools.zip_longest(self.keys, self.keys[1:]):
            if not key.box:
                continue
            yield key.upright()
            end = following.frame if following else key.frame
            goal = following if following and following.box else key
            turn = (goal.rotation - key.rotation + 180) % 360 - 180  # The shorter way round.
            for frame in range(max(key.frame + 1, 0), min(end, frames)):
                share = (frame - key.frame) / (end - key.frame)
                box = (1 - share) * np.array(key.box) + share * np.array(goal.box)
                between = key._replace(frame=frame, box=tuple(box.round(2).tolist()))
                yield between._replace(rotation=key.rotation + share * turn).upright()

    def thinned(self) -> "Track":
        """With a key only where the attention changes, or where the box leaves a straight path."""
        kept = []
        for in_sight, group in itertools.groupby(self.keys, lambda key: key.box is not None):
            keys = list(group)
            kept += _corners_of(keys) if in_sight else keys[:1]
        return Track(self.label, kept, self.poses)


def _corners_of(keys: list[Key]) -> list[Key]:
    """Douglas and Peucker's simplification, until every box overlaps its interpolated one."""
    frames, path = np.array([key.frame for key in keys]), np.array([key.box for key in keys])
    said = [(key.attended, key.person) for key in keys]
    kept = {0, len(keys) - 1, *(n for n in range(1, len(keys)) if said[n] != said[n - 1])}
    stretches = list(itertools.pairwise(sorted(kept)))
    while stretches:
        first, last = stretches.pop()
        share = (frames[first:last, None] - frames[first]) / (frames[last] - frames[first])
        straight = (1 - share) * path[first] + share * path[last]
        overlap = boxes.iou(straight[:, None], path[first:last, None])[1:, 0, 0]
        if overlap.min(initial=1) < _CLOSE_IOU:
            astray = abs(straight - path[first:last])[1:].sum(1)
            kept.add(worst := first + 1 + int(astray.argmax()))
            stretches += [(first, worst), (worst, last)]
    return [keys[n] for n in sorted(kept)]


def fingerprint(tracks: Sequence[Track], frames: int) -> str:
    """Of all that a person could correct. The drafts of version 0.2 had no `person`."""
    keys = ((track.label, key) for track in tracks for key in track.filled(frames))
    rows = sorted(repr((label, *key[: 4 if key.person else 3])) for label, key in keys)
    return hashlib.sha256("".join(rows).encode()).hexdigest()


def read_tracks(root: Element) -> list[Track]:
    tracks = []
    for element in root.iterfind("track"):
        tracks.append(track := Track(element.attrib["label"]))
        values: dict[str, str] = {}
        drawn = (shape for shape in element if shape.tag != "attribute")
        for shape in sorted(drawn, key=lambda shape: int(shape.attrib["frame"])):
            attributes = [*element.iterfind("attribute"), *shape.iterfind("attribute")]
            values |= {a.attrib["name"].strip().lower(): a.text or "" for a in attributes}
            frame, rotation = int(shape.attrib["frame"]), float(shape.get("rotation", 0))
            attention = as_flag(values.get("attended")), values.get("person", "").strip()
            box = _extent(shape)
            track.keys.append(Key(frame, box, *attention, rotation, shape.tag == "ellipse"))
            if box and (pose := _pose(shape)) is not None:
                track.poses[frame] = pose
    return tracks


def _extent(shape: Element) -> shapes.Box | None:
    """The box around a shape before it is turned. None if it is out of sight."""

    def numbers(*names: str) -> list[float]:
        return [float(n) for name in names for n in re.split("[,;]", shape.attrib[name])]

    if shape.get("outside") == "1":
        return None
    match shape.tag:
        case "box":
            return tuple(numbers(*_SIDES))
        case "polygon" | "polyline" | "points":
            return shapes.around_points(numbers("points"))
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return shapes.around_points([x - across, y - down, x + across, y + down])
        case "cuboid":
            return shapes.around_points(numbers(*_CUBOID))
        case "mask":
            inner = shapes.around_runs([*map(int, numbers("rle"))], int(*numbers("width")))
            return tuple(np.add(inner, numbers("left", "top") * 2).tolist())
        case "skeleton":
            parts = [box for part in shape.iterfind("points") if (box := _extent(part))]
            return shapes.around_points(parts) if parts else None
    raise UserError(f"a track is drawn as <{shape.tag}>, which is not a shape of CVAT 1.1.")


def _pose(shape: Element) -> np.ndarray | None:
    parts = shape.findall("points")
    if not named_layout(names := [part.get("label", "") for part in parts]):
        return None
    points = [(*box[:2], 1) if (box := _extent(part)) else (0, 0, 0) for part in parts]
    return as_poses([np.array(points)], names)[0]


def write_draft(
    path: Path, name: str, media: Path, info: MediaInfo, tracks: Sequence[Track]
) -> None:
    """Its `draft` element lets an import tell that nobody has corrected it."""

    def add(parent: Element, tag: str, **children: object) -> Element:
        element = SubElement(parent, tag)
        for child, text in children.items():
            SubElement(element, child).text = str(text)
        return element

    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    meta = add(root, "meta", source=media.name, draft=fingerprint(tracks, info.frames))
    task = add(
        meta,
        "task",
        name=name,
        size=info.frames,
        mode="interpolation",
        start_frame=0,
        stop_frame=info.frames - 1,
    )
    add(task, "original_size", width=info.width, height=info.height)
    labels = add(task, "labels")
    for label in sorted({track.label for track in tracks}):
        attributes = add(add(labels, "label", name=label), "attributes")
        for attribute in _ATTRIBUTES:
            add(attributes, "attribute", **attribute)
    for number, track in enumerate(tracks):
        element = SubElement(root, "track", id=str(number), label=track.label, source="auto")
        keys, last = [key for key in track.keys if key.frame < info.frames], tuple([0.0] * 4)
        if len(keys) < len(track.keys) and keys[-1].box and keys[-1].frame < info.frames - 1:
            keys.append(keys[-1]._replace(frame=info.frames - 1))  # It is in sight to the end.
        for key in keys:
            last = key.box or last
            flags = {"frame": key.frame, "keyframe": 1, "outside": not key.box, "occluded": 0}
            sides = {side: f"{value:.2f}" for side, value in zip(_SIDES, last, strict=True)}
            box = SubElement(element, "box", {n: str(int(v)) for n, v in flags.items()} | sides)
            SubElement(box, "attribute", name="attended").text = str(bool(key.attended)).lower()
            SubElement(box, "attribute", name="person").text = key.person
    indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def raw_labels(names: Collection[str]) -> list[dict[str, Any]]:
    """For CVAT's raw label editor."""
    attributes = [each | {"values": [each["values"]]} for each in _ATTRIBUTES]
    return [{"name": name, "type": "rectangle", "attributes": attributes} for name in sorted(names)]
