"""From a decoded frame to what a player shows: square pixels, upright, in ordinary colours."""

import threading
from typing import Any

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.media.ffmpeg import pyav

HDR_TRANSFERS = {16, 18}
"""PQ and HLG, by their numbers in ITU-T H.273."""
_BT709 = 1
"""The transfer and the primaries of ordinary video, in H.273."""
_SPHERICAL_EQUIRECTANGULAR = 0
"""In FFmpeg's AVSphericalProjection. The others are cube maps and parts of a sphere."""


class Display:
    """How to show a video, going by the tags of its first frame. Later frames get its size."""

    def __init__(self, first: Any, pixel_aspect: float = 1) -> None:
        # Reading side data puts a frame in a reference cycle, so no other frame's is read.
        tags = {kind: first.side_data.get(kind) for kind in ("DISPLAYMATRIX", "SPHERICAL")}
        matrix, sphere = (None if t is None else bytes(t) for t in tags.values())

        # The matrix takes a stored (x, y) to (a x + c y, b x + d y) on the screen.
        a, b, _, c, d = np.frombuffer(matrix, np.int32, 5).tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._steps = (
            slice(None, None, -1 if down < 0 else 1),
            slice(None, None, -1 if across < 0 else 1),
        )

        width, height = max(1, round(first.width * pixel_aspect)), first.height
        self._scaled = {"width": width, "height": height}
        self.size: tuple[int, int] = (height, width) if self._transposed else (width, height)
        """Width and height on the screen."""
        stored = first.width, first.height
        self.stored_size: tuple[int, int] = stored[::-1] if self._transposed else stored
        """The same, counted in the file's own pixels, which need not be square."""

        whole_sphere = (
            sphere and np.frombuffer(sphere, np.int32, 1)[0] == _SPHERICAL_EQUIRECTANGULAR
        )
        self.projection = EQUIRECTANGULAR if whole_sphere else None

        # One converter for all frames: its colour table for HDR takes seconds to make.
        self._converter, self._lock = pyav().video.reformatter.VideoReformatter(), threading.Lock()

    def rgb(self, frame: Any) -> UInt8[np.ndarray, "h w 3"]:
        """HDR's reference white becomes white, and what is brighter is clipped."""
        ordinary = {"dst_color_trc": _BT709, "dst_color_primaries": _BT709}
        colours = ordinary if frame.color_trc in HDR_TRANSFERS else {}
        with self._lock:
            converted = self._converter.reformat(frame, format="rgb24", **self._scaled, **colours)
        pixels = converted.to_ndarray()
        return np.ascontiguousarray(
            (pixels.swapaxes(0, 1) if self._transposed else pixels)[self._steps]
        )
