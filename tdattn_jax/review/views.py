"""The page's requests, answered with plain values. `static/types.js` describes their shapes."""

import functools
import itertools
import shlex
import threading
from contextlib import suppress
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
from tdattn_jax.review.edit import Edit
from tdattn_jax.review.gaze import Gaze
from tdattn_jax.review.session import OpenClip, Session
from tdattn_jax.review.shown_boxes import ShownBoxes
from tdattn_jax.review.state import Change, Row
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name
from tdattn_jax.system.logs import logger

View = dict[str, Any]

CHUNK = 60
"""Frames whose boxes are sent together."""
_VIDEO_SIDE, _PHOTO_SIDE = 1280, 2560
"""The longest side of what is sent, in pixels."""
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)


class Views:
    def __init__(self, session: Session) -> None:
        self.session, self._opening = session, threading.Lock()
        self._open_reader = functools.lru_cache(2)(FrameReader)
        self._gaze = functools.lru_cache(1)(lambda folder: Gaze(folder.root))
        self._shown = functools.lru_cache(4)(self._arranged)

    def read_ahead(self) -> None:
        """What the page asks for first, while the browser starts."""
        if unreadable := self.status()["unreadable"]:
            logger.warning(unreadable)
        with suppress(UserError):  # The page will show it.
            for name in natsorted(self.session.folder.clips)[:1]:
                self._reader(name)

    def status(self) -> View:
        session = self.session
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
        folder = self.session.folder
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
        reader, folder = self._reader(name), self.session.folder
        return {
            "width": reader.size[0],
            "height": reader.size[1],
            "times": reader.times_s.round(4).tolist(),
            "duration": reader.duration_s,
            "chunk": CHUNK,
            "trials": self._gaze(folder).trials(folder.clips[name], reader),
        }

    def state(self, name: str) -> View:
        with self.session.lock:
            clip = self.session.clip(name)
            state, (objects, people) = clip.state, self._objects_and_people(name)
            spans = {each["id"]: each["spans"] for each in people.things}
            return {
                "revision": clip.revision,
                "text": state.text,
                "subject": state.subject,
                "people": [
                    {"name": person, "labels": labels, "guesses": state.guesses.get(person, ())}
                    | {"spans": spans.get(person, [])}
                    for person, labels in state.labels.items()
                ],
                "objects": objects.things,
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
        objects, people = self._objects_and_people(name)
        frames = chunk * CHUNK, (chunk + 1) * CHUNK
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
        with self.session.lock:
            self.session.edit(name, generation, make)
            return self.state(name)

    def _reader(self, name: str) -> FrameReader:
        with self.session.lock:
            media = self.session.folder.media(name)
        with self._opening:
            return self._open_reader(*media)

    def _objects_and_people(self, name: str) -> tuple[ShownBoxes, ShownBoxes]:
        with self.session.lock:
            return self._shown(
                name, self.session.generation, self.session.clip(name).boxes_revision
            )

    def _arranged(
        self, name: str, _generation: str, _revision: int
    ) -> tuple[ShownBoxes, ShownBoxes]:
        """People whom `people.csv` does not list have the box around their joints."""
        state = self.session.clip(name).state
        if (people := state.people).empty:
            joints = self.session.folder.rows("poses", name).dropna(subset=["x", "y"])
            corners = {n: (n[0], "min" if n[1] == "1" else "max") for n in CORNERS}
            people = joints.groupby(["frame", "person"], as_index=False).agg(**corners)
        return ShownBoxes(state.boxes, "object"), ShownBoxes(people, "person")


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
