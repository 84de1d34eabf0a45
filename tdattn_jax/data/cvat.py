"""CVAT's XML for video, version 1.1: tracks of boxes with an `attended` attribute."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from tdattn_jax.data.tables import as_flag
from tdattn_jax.media.frames import MediaInfo

_SIDES = ("xtl", "ytl", "xbr", "ybr")


class Key(NamedTuple):
    frame: int
    box: tuple[float, ...] | None
    """None from where the object is out of sight."""
    attended: int | None = 0
    person: str = ""


@dataclass
class Track:
    label: str
    keys: list[Key] = field(default_factory=list)

    def filled(self, frames: int) -> Iterator[Key]:
        """A key for every frame in sight, as CVAT shows it: in a straight line to the next key."""
        for key, following in itertools.zip_longest(self.keys, self.keys[1:]):
            if key.box:
                yield key
                end, goal = (following.frame, following.box) if following else (key.frame, None)
                for frame in range(max(key.frame + 1, 0), min(end, frames)):
                    share = (frame - key.frame) / (end - key.frame)
                    box = (1 - share) * np.array(key.box) + share * np.array(goal or key.box)
                    yield key._replace(frame=frame, box=tuple(box.round(2).tolist()))


def fingerprint(tracks: Sequence[Track], frames: int) -> str:
    """Of all that a person could correct."""
    rows = sorted(repr((t.label, *key[:3])) for t in tracks for key in t.filled(frames))
    return hashlib.sha256("".join(rows).encode()).hexdigest()


def read_tracks(root: Element) -> list[Track]:
    tracks = []
    for element in root.iterfind("track"):
        tracks.append(track := Track(element.attrib["label"]))
        values: dict[str, str] = {}
        for box in sorted(element.iterfind("box"), key=lambda box: int(box.attrib["frame"])):
            values |= {
                a.attrib["name"].strip().lower(): a.text or "" for a in box.iterfind("attribute")
            }
            corners = (
                None if box.get("outside") == "1" else tuple(float(box.attrib[s]) for s in _SIDES)
            )
            attention = as_flag(values.get("attended")), values.get("person", "")
            track.keys.append(Key(int(box.attrib["frame"]), corners, *attention))
    return tracks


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
        add(add(add(labels, "label", name=label), "attributes"), "attribute", **ATTENDED)
    for number, track in enumerate(tracks):
        element = SubElement(root, "track", id=str(number), label=track.label, source="auto")
        keyed, last = {key.frame for key in track.keys}, tuple([0.0] * 4)
        ends = (key for key in track.keys if not key.box and key.frame < info.frames)
        for key in sorted([*track.filled(info.frames), *ends], key=lambda key: key.frame):
            last = key.box or last
            flags = {
                "frame": key.frame,
                "keyframe": key.frame in keyed,
                "outside": not key.box,
                "occluded": 0,
            }
            sides = {side: f"{value:.2f}" for side, value in zip(_SIDES, last, strict=True)}
            box = SubElement(element, "box", {n: str(int(v)) for n, v in flags.items()} | sides)
            SubElement(box, "attribute", name="attended").text = str(bool(key.attended)).lower()
    indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


ATTENDED = {
    "name": "attended",
    "mutable": True,
    "input_type": "checkbox",
    "default_value": "false",
    "values": "false",
}
