"""The page's requests, answered with plain values. `static/types.js` describes their shapes."""

import functools
import itertools
import shlex
import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from natsort import natsorted

from tdattn_jax.data.area_table import polygon
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.media.pictures import resize
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.review.edits import Edit
from tdattn_jax.review.folder import Folder
from tdattn_jax.review.gaze import Gaze
from tdattn_jax.review.session import OpenClip, Session
from tdattn_jax.review.shown_boxes import ShownBoxes
from tdattn_jax.review.state import Change, Row
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name

View = dict[str, Any]

CHUNK = 60
"""Frames whose boxes are sent together."""
_VIDEO_SIDE, _PHOTO_SIDE = 1280, 2560
"""The longest side of what is sent, in pixels."""
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)


class Views:
    def __init__(self, session: Session) -> None:
        self._session, self._opening = session, threading.Lock()
        self._open_reader = functools.lru_cache(2)(FrameReader)
        self._gaze = functools.lru_cache(1)(lambda folder: Gaze(folder.root))
        self._people = functools.lru_cache(4)(_people)
        self._objects: ShownBoxes | None = None

    def status(self) -> View:
        session = self._session
        with session.lock:
            session.refresh()
            return {
                "generation": session.generation,
                "revision": session.revision,
                "saves": session.saves,
                "saved": session.is_saved,
                "unreadable": session.unreadable,
                "writeError": session.write_error,
                "conflict": session.conflict,
            }

    def folder(self) -> View:
        folder = self._session.folder
        name = folder.root.resolve().name
        runs = (Path("runs", name + f"-{n}" * (n > 1)) for n in itertools.count(1))
        run = next(path for path in runs if not path.exists())
        train = ["train", "objects", "--init", "objects-base", "--data", folder.root, "--run", run]
        return {
            "name": readable_name(name),
            "path": _command(folder.root),
            "hasGaze": folder.has_gaze,
            "hasBoxes": bool(folder.tables["boxes"].stamp),
            "clips": [
                {"name": clip, "progress": folder.progress.get(clip, 0)}
                for clip in natsorted(folder.clips)
            ],
            "train": _command("tdattn", *train),
            "analyze": _command("tdattn", "analyze", folder.root, "--out", f"{name}-analysis"),
        }

    def media(self, name: str) -> View:
        """What no edit changes."""
        reader, folder = self._reader(name), self._session.folder
        return {
            "width": reader.size[0],
            "height": reader.size[1],
            "times": reader.times_s.round(4).tolist(),
            "duration": reader.duration_s,
            "chunk": CHUNK,
            "people": self._people(folder, name).things,
            "trials": self._gaze(folder).trials(folder.clips[name], reader),
        }

    def state(self, name: str) -> View:
        with self._session.lock:
            clip = self._session.clip(name)
            state = clip.state
            return {
                "revision": clip.revision,
                "text": state.text,
                "subject": state.subject,
                "people": [
                    {"name": person, "labels": labels, "guesses": state.guesses.get(person, ())}
                    for person, labels in state.labels.items()
                ],
                "objects": self._shown(clip).things,
                "boxesRevision": clip.boxes_revision,
                "steps": [
                    {"start": s["start_frame"], "end": s["end_frame"] + 1, "text": s["text"]}
                    for s in state.steps
                ],
                "areas": [_area(row) for row in state.areas],
                "canUndo": bool(clip.undo),
                "canRedo": bool(clip.redo),
            }

    def boxes(self, name: str, chunk: int) -> View:
        with self._session.lock:
            objects = self._shown(self._session.clip(name))
        people, frames = self._people(self._session.folder, name), (chunk * CHUNK, (chunk + 1) * CHUNK)
        return {"objects": objects.between(*frames), "people": people.between(*frames)}

    def picture(self, name: str, frame: int) -> bytes:
        """A JPEG of the very frame that training reads, whatever a browser could play."""
        reader = self._reader(name)
        if not 0 <= frame < len(reader):
            raise UserError(f"The clip has no frame {frame}.")
        rgb = reader.rgb(frame)
        scale = (_VIDEO_SIDE if len(reader) > 1 else _PHOTO_SIDE) / max(reader.size)
        if scale < 1:
            rgb = resize(rgb, *(max(1, round(side * scale)) for side in rgb.shape[:2]))
        return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()

    def edit(self, name: str, generation: str, revision: int, edit: Edit) -> View:
        """`generation` and `revision` are those that the page showed."""

        def make(clip: OpenClip) -> Change:
            if edit.goes_by_place and revision != clip.revision:
                raise UserError("This clip was changed in another tab. Look, and repeat that.")
            return edit.change(clip.state, reader)

        reader = self._reader(name)
        edit.prepare(reader)
        with self._session.lock:
            self._session.edit(name, generation, make)
            return self.state(name)

    def _reader(self, name: str) -> FrameReader:
        with self._session.lock:
            media = self._session.folder.media(name)
        with self._opening:
            return self._open_reader(*media)

    def _shown(self, clip: OpenClip) -> ShownBoxes:
        if not self._objects or self._objects.rows is not clip.state.boxes:
            self._objects = ShownBoxes(clip.state.boxes, "object")
        return self._objects


def _people(folder: Folder, clip: str) -> ShownBoxes:
    """Their boxes, or else the boxes around their joints."""
    if (rows := folder.rows("people", clip)).empty:
        joints = folder.rows("poses", clip).dropna(subset=["x", "y"])
        corners = {name: (name[0], "min" if name[1] == "1" else "max") for name in CORNERS}
        rows = joints.groupby(["frame", "person"], as_index=False).agg(**corners)
    return ShownBoxes(rows, "person")


def _area(row: Row) -> View:
    def number(name: str) -> float | None:
        return None if pd.isna(row.get(name)) else row[name]

    points, box = polygon(row.get("points", "")), [number(name) for name in CORNERS]
    return {
        "name": row["area"],
        "points": None if points is None else np.asarray(points).tolist(),
        "box": None if points is not None or None in box else box,
        "times": [number("start_ms"), number("end_ms")],
    }


def _command(*words: object) -> str:
    return shlex.join(readable_name(str(word)) for word in words)
