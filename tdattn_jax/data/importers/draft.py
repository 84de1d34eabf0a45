"""The data folder that an importer fills, and how it mends the faults of real annotations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.folder import LABEL_TABLES
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.object_tables import BOXES, CORNERS
from tdattn_jax.data.table_writing import table_writer, write_table
from tdattn_jax.media.frames import MediaInfo, probe
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.files import readable_name


@dataclass(frozen=True)
class Options:
    """Those of `tdattn import`. Each format uses what it needs."""

    media: Path | None = None
    text: str = ""
    fps: float | None = None
    mapping: str | None = None
    settings: Sequence[str] = ()
    answers: Path | None = None
    accept_guesses: bool = False


class Draft:
    """Add a clip, then its rows. `close` writes `clips.csv`.

    Call `account.drop` for rows of the source that are left out, and `account.columns` for its
    columns. `counts` is for whatever else the account should say.
    """

    def __init__(self, root: Path, options: Options) -> None:
        self.root, self.options, self.account = root, options, Account()
        self.counts, self.written = self.account.counts, Counter[str]()
        self.clips: dict[str, dict[str, Any]] = {}
        self.unreadable = Faults()
        """Media that were passed over. The folder is made without them, and then they are named."""
        self._infos: dict[str, MediaInfo] = {}
        self._files, self._writers = ExitStack(), dict[str, Any]()

    def clip(
        self, name: str, /, media: Path, text: str = "", fps: float | None = None, **more: Any
    ) -> MediaInfo:
        if name in self.clips:
            first = self.clips[name]["media"]
            raise UserError(f"{first} and {media} would both be the clip '{name}'. Rename one.")
        rate = (self.options.fps or fps) if media.is_dir() else None
        self._infos[name] = probe(media, rate)
        place = media.relative_to(self.root) if media.is_relative_to(self.root) else media.resolve()
        self.clips[name] = {
            "clip": name,
            "media": readable_name(str(place)),
            "text": text or self.options.text,
        }
        self.clips[name] |= more | {"clip": name}
        self.clips[name] |= {"fps": rate} if rate else {}
        return self._infos[name]

    def info(self, clip: str) -> MediaInfo:
        return self._infos[clip]

    def row(self, table: str, clip: str, values: Mapping[str, Any]) -> None:
        if not 0 <= values.get("frame", 0) < self._infos[clip].frames:
            self.account.drop(f"rows of {table} lie past the end of their media and were dropped")
            return
        if table not in self._writers:
            header = [column.name for column in LABEL_TABLES.get(table, BOXES).columns]
            header += [name for name in values if name not in header]
            self._writers[table] = self._files.enter_context(
                table_writer(self.root / f"{table}.csv", header)
            )
        self._writers[table]({"clip": clip, **values})
        self.written[table] += 1
        self.account.kept += 1

    def box(self, clip: str, corners: Any, table: str = "boxes", **values: Any) -> None:
        if (box := self.mended(clip, corners)) is not None:
            self.row(table, clip, dict(zip(CORNERS, box, strict=True)) | values)

    def mended(self, clip: str, corners: Any) -> np.ndarray | None:
        """With its corners in order and inside the picture; None if nothing is left of it."""
        info, box = self._infos[clip], np.sort(np.array(corners, float).reshape(2, 2), axis=0)
        inside = box.clip(0, (info.width, info.height))
        if not (inside[1] - inside[0] > 0.01).all():
            self.account.drop("boxes are empty or outside the picture and were dropped")
            return None
        self.counts["boxes reach over the edge and were clipped"] += abs(box - inside).max() > 0.01
        return inside.ravel()

    def steps(self, clip: str, by_frame: Mapping[int, str]) -> None:
        """Joins the frames that have one sub-task into steps."""
        start, frames = None, self._infos[clip].frames
        for frame in sorted(n for n in by_frame if 0 <= n < frames):
            start = frame if start is None else start
            if by_frame.get(frame + 1) != by_frame[frame] or frame + 1 == frames:
                self.row(
                    "steps",
                    clip,
                    {"start_frame": start, "end_frame": frame, "text": by_frame[frame]},
                )
                start = None

    def close(self) -> None:
        self._files.close()
        header = dict.fromkeys(name for row in self.clips.values() for name in row)
        write_table(self.root / "clips.csv", (header | row for row in self.clips.values()))
