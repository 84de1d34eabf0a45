"""When each frame of a video or a folder of frames appears, found without decoding."""

import contextlib
from pathlib import Path

import numpy as np
from jaxtyping import Float

from tdattn_jax.media import pictures
from tdattn_jax.media.frames import read_frames

_HELD_S = 0.2
"""No moving picture is slower than five frames a second."""


def held_frames(path: Path, fps: float | None, duration_s: float) -> dict[int, tuple[float, float]]:
    """When each frame that stays on the screen appears and goes, as in a recording of slides."""
    times = np.append(frame_times(path, fps), duration_s)
    held = np.flatnonzero(np.diff(times) > _HELD_S)
    return {int(frame): (times[frame], times[frame + 1]) for frame in held}


def frame_times(path: Path, fps: float | None = None) -> Float[np.ndarray, " frames"]:
    """Seconds from the first frame. `fps` is the rate of a folder of frames."""
    if not (path.is_dir() or pictures.is_picture(path)):
        import av  # On first use: networks and their benchmarks run where it is absent.

        # Whatever the packets cannot tell is left to the decoder, with its clearer errors.
        with (
            contextlib.suppress(av.FFmpegError, UnicodeError),
            av.open(str(path.absolute())) as file,
        ):
            stream = file.streams.video[0]
            packets = (p for p in file.demux(stream) if p.size and not p.is_discard)
            ticks = np.array([packet.pts for packet in packets], float)
            can_jump = file.format.name == "mpegts"  # A broadcast's clock can start again.
            if np.isfinite(ticks).all() and stream.time_base and not can_jump:
                return (np.sort(ticks) - ticks.min()) * float(stream.time_base)
    return np.array([frame.time_s for frame in read_frames(path, fps)])
