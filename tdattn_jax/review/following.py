"""Following a drawn box through a video, by optical flow and by the object's look."""

from collections.abc import Iterable, Iterator

import numpy as np

from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import resize
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.perception.appearance import Appearance, Picture, UnitBox, shared_colours
from tdattn_jax.perception.flow import FlowEstimator, carry

REACH_S = 30.0
"""How far a box is followed in each direction. Drawing it again follows it further."""
_LOST_S = 10.0
"""For how long an object that is out of sight is still looked for."""
_PICTURE, _FLOW = (384, 512), (192, 256)
_SAME_COLOURS = 0.6
"""The share of its drawn colours that an object keeps when it turns, or is partly covered."""
_SAME_PLACE_IOU = 0.4
_BLOCK = 120
"""Frames that are decoded forwards at a time, to be followed backwards."""


def follow(
    reader: FrameReader, frame: int, box: boxes.Box, backwards: bool
) -> dict[int, boxes.Box]:
    """The box in `frame`, and in each other frame that shows the object. In pixels."""
    scale, times = np.tile(reader.size, 2), reader.times_s
    first, end = times.searchsorted(times[frame] + np.array([-REACH_S, REACH_S])).tolist()
    found = {frame: np.array(box) / scale}
    if len(reader) > 1:
        start = _picture(reader, frame)
        later = ((n, _picture(reader, n)) for n in range(frame + 1, end))
        for pictures in (later, _reversed(reader, first, frame) if backwards else ()):
            found.update(_track(start, found[frame], times - times[frame], pictures))
    return {n: boxes.as_box((found[n] * scale).round(2)) for n in sorted(found)}


def _track(
    start: Picture, box: UnitBox, times_s: np.ndarray, pictures: Iterable[tuple[int, Picture]]
) -> Iterator[tuple[int, UnitBox]]:
    drawn, flow_to = Appearance(start, box), FlowEstimator()
    flow_to(resize(start, *_FLOW))
    is_visible, seen_s, seen_in = True, 0.0, start
    for frame, picture in pictures:
        flow = flow_to(resize(picture, *_FLOW))
        moved = carry(box[None], flow)[0] if is_visible else box
        expected = moved.clip(0, 1)
        if boxes.area(expected) < boxes.area(moved) / 2:  # It has left the picture.
            is_visible, expected = False, box

        there = Appearance(picture, expected)
        match = drawn.find(picture, expected, there)
        if match is not None and not _is_twin(drawn, match, box, seen_in):
            box, is_visible = match, True
        else:
            alike = shared_colours([drawn], [there]).item() >= _SAME_COLOURS
            is_visible = is_visible and alike and not there.is_bare_beside(drawn)
            box = moved if is_visible else box

        if is_visible:
            seen_s, seen_in = times_s[frame], picture
            yield frame, box.clip(0, 1)
        elif abs(times_s[frame] - seen_s) > _LOST_S:
            return


def _is_twin(drawn: Appearance, match: UnitBox, last: UnitBox, seen_in: Picture) -> bool:
    """Whether such a thing was already at `match` while the object was still seen at `last`."""
    if boxes.iou(match[None], last[None]).item() > _SAME_PLACE_IOU:
        return False
    return shared_colours([drawn], [Appearance(seen_in, match)]).item() >= _SAME_COLOURS


def _picture(reader: FrameReader, frame: int) -> Picture:
    return resize(reader.rgb(frame), *_PICTURE)


def _reversed(reader: FrameReader, first: int, end: int) -> Iterator[tuple[int, Picture]]:
    for stop in range(end, first, -_BLOCK):
        yield from [(n, _picture(reader, n)) for n in range(max(first, stop - _BLOCK), stop)][::-1]
