"""Frames in any order, numbered exactly as `read_frames` numbers them."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.media import pictures, video
from tdattn_jax.media.decoding import Load
from tdattn_jax.media.ffmpeg import frame_interval, open_input, pyav, video_stream
from tdattn_jax.media.frame_times import frame_times
from tdattn_jax.media.frames import probe
from tdattn_jax.system.errors import UserError

_KEPT_PIXELS = 2**28
"""Of the latest decoded frames, so that a step back seldom decodes from a key frame again."""


class FrameReader:
    """For a video, a picture or a folder of frames. Threads may share it."""

    times_s: Float[np.ndarray, " frames"]
    """When each frame appears."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._path, self._lock = path, threading.Lock()
        self._kept: OrderedDict[int, Load] = OrderedDict()
        self._decoding: Iterator[tuple[int, Load]] = iter(())
        self._next = -1
        """The frame that `_decoding` gives next."""
        self._files: list[Path] = []
        self._stamps, self._key_frames = np.zeros(0, int), np.zeros(1, int)
        """Without stamps, the only way to a frame is from the first one."""

        if path.is_dir() or pictures.is_picture(path) or not path.exists():
            info = probe(path, fps)
            self._files = pictures.in_folder(path) if path.is_dir() else [path]
            self.size, self.duration_s = (info.width, info.height), info.duration_s
            self.times_s = np.arange(info.frames) / (fps or 1)
        else:
            self._display = video.display(path)
            self.size = self._display.size
            self._index()

    def __len__(self) -> int:
        return len(self.times_s)

    def rgb(self, frame: int) -> UInt8[np.ndarray, "h w 3"]:
        if self._files:
            return pictures.read_picture(self._files[frame])
        with self._lock:
            if frame not in self._kept:
                self._decode_to(frame)
            load = self._kept[frame]
        return load()

    def _index(self) -> None:
        with open_input(str(self._path.absolute())) as container:
            first = next(container.decode(video_stream(container, self._path))).pts
        with open_input(str(self._path.absolute())) as container:
            stream = video_stream(container, self._path)
            interval_s, tick_s = frame_interval(stream), float(stream.time_base)
            restarts = container.format.flags & pyav().format.Flags.ts_discont.value
            misstates_order = container.format.name == "avi" and stream.codec_context.has_b_frames
            stamps, is_key = _from_header(stream, first) or _from_packets(stream, self._path)

        are_sound = first in stamps and len(np.unique(stamps[np.isfinite(stamps)])) == len(stamps)
        if restarts or misstates_order or not are_sound:
            self.times_s = frame_times(self._path)
        else:
            order = stamps.argsort()
            order = order[stamps[order] >= first]  # A cut video's first packets may give no frame.
            self._stamps = stamps[order].astype(int)
            self._key_frames = np.union1d(0, np.flatnonzero(is_key[order]))
            self.times_s = (self._stamps - first) * tick_s
        self.duration_s = float(self.times_s[-1]) + interval_s

    def _decode_to(self, wanted: int) -> None:
        keys = self._key_frames[: np.searchsorted(self._key_frames, wanted, "right")].tolist()
        if keys[-1] <= self._next <= wanted and self._reaches(wanted):
            return
        # The frames next to a key frame may also need the one before it.
        for key in keys[::-1][:2] if len(self._stamps) else ():
            self._decoding = self._from_key_frame(key)
            if self._reaches(wanted):
                return

        self._stamps, self._key_frames = np.zeros(0, int), np.zeros(1, int)
        self._decoding = self._from_start()
        if not self._reaches(wanted):
            raise video.broken(self._path, wanted, float(self.times_s[wanted]))

    def _reaches(self, wanted: int) -> bool:
        self._next = -1
        for frame, load in self._decoding:
            self._kept[frame] = load
            self._kept.move_to_end(frame)
            if len(self._kept) > max(1, _KEPT_PIXELS // (self.size[0] * self.size[1])):
                self._kept.popitem(last=False)
            if frame >= wanted:
                self._next = frame + 1
                return frame == wanted
        return False

    def _from_start(self) -> Iterator[tuple[int, Load]]:
        return enumerate(load for _, load in video.decode(self._path))

    def _from_key_frame(self, key: int) -> Iterator[tuple[int, Load]]:
        """Ends at the first frame that is not the one that the packets promised."""
        with open_input(str(self._path.absolute())) as container:
            stream = video_stream(container, self._path)
            stream.thread_type, undecodable = "AUTO", pyav().FFmpegError
            try:
                if key:
                    container.seek(int(self._stamps[key]), stream=stream)
                number = -1
                for frame in container.decode(stream):
                    if number >= 0:
                        number += 1
                    elif frame.key_frame or not key:
                        number = int(self._stamps.searchsorted(frame.pts))
                    else:
                        continue
                    if number >= len(self) or frame.pts != self._stamps[number]:
                        return
                    yield number, functools.partial(self._display.rgb, frame)
            except undecodable:
                return


def _from_header(stream: Any, first: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Each frame's timestamp and whether it is a key frame, without reading through the file.

    An MP4's header gives FFmpeg only the times of decoding. They tell the times of showing if the
    rate is constant, or if no frame is reordered.
    """
    if "mp4" not in stream.container.format.name or len(stream.index_entries) != stream.frames:
        return None
    entries = [
        (e.timestamp, e.is_keyframe, e.is_discard or not e.size) for e in stream.index_entries
    ]
    stamps, is_key, is_unused = np.array(entries, float).reshape(-1, 3).T
    is_uneven = stream.codec_context.has_b_frames and len(np.unique(np.diff(stamps))) > 1
    if not entries or is_uneven or is_unused.any() or not is_key[0]:
        return None
    return stamps - stamps[0] + first, is_key


def _from_packets(stream: Any, path: Path) -> tuple[np.ndarray, np.ndarray]:
    shown = (p for p in stream.container.demux(stream) if p.size and not p.is_discard)
    try:
        stamps, is_key = np.array([(p.pts, p.is_keyframe) for p in shown], float).T
    except pyav().FFmpegError as error:
        raise UserError(f"{path} is damaged ({error.strerror}). Copy or export it again.") from None
    return stamps, is_key
