"""When each frame of a video or a folder of frames appears, found without decoding."""

from pathlib import Path

import numpy as np
from jaxtyping import Float

from tdattn_jax.media import pictures
from tdattn_jax.media.frames import read_frames


def frame_times(path: Path, fps: float | None = None) -> Float[np.ndarray, " frames"]:
    """Seconds from the first frame. `fps` is the rate of a folder of frames."""
    if not (path.is_dir() or pictures.is_picture(path)):
        from tdattn_jax.media.video import _opened

        with _opened(path, path) as (container, stream):
            ticks = [p.pts for p in container.demux(stream) if p.size and not p.is_discard]
            if ticks and None not in ticks:
                return (np.sort(ticks) - min(ticks)) * float(stream.time_base)
    return np.array([frame.time_s for frame in read_frames(path, fps)])
