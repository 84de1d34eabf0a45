"""Opening a data folder: every table read, checked against the media, and divided by clip."""

import functools
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from tdattn_jax.data.area_table import AREAS
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.clip import SPLITS, Clip
from tdattn_jax.data.detections import is_detections
from tdattn_jax.data.embeddings import embeddings_path
from tdattn_jax.data.gaze_tables import FIXATIONS, MAPS
from tdattn_jax.data.given import files_by_clip, given_rows
from tdattn_jax.data.names import located
from tdattn_jax.data.object_tables import BOXES, LOOKS, PEOPLE, POSES, STEPS
from tdattn_jax.data.splits import assign_splits
from tdattn_jax.data.tables import Column, Table, read_table
from tdattn_jax.data.word_table import WORDS
from tdattn_jax.geometry.sphere import PROJECTIONS
from tdattn_jax.media import pictures
from tdattn_jax.media.frames import probe
from tdattn_jax.system.errors import Faults, UserError, suggestion
from tdattn_jax.system.logs import logger

SYNTHETIC_MARK = "SYNTHETIC.txt"
LABEL_SOURCE, GUESSED = "label_source", "model guess"
"""A column of `clips.csv`, and its value where no person has corrected the clip's labels."""
LABEL_TABLES = {
    "boxes": BOXES,
    "people": PEOPLE,
    "looks": LOOKS,
    "poses": POSES,
    "steps": STEPS,
    "fixations": FIXATIONS,
    "maps": MAPS,
    "words": WORDS,
    "areas": AREAS,
}

CLIP_COLUMNS = (
    Column("clip"),
    Column("media"),
    Column("text", blanks=True),
    Column("split", optional=True),
    Column("subject", optional=True),
    Column("fps", "number", optional=True),
    Column("projection", optional=True),
)
_NOT_IN_IDENTITY = ("trial",)
"""Columns that 0.2.0 did not read. Its runs resume only on a folder with the same identity."""
_SPLIT_SPELLINGS = {"training": "train", "validation": "val", "valid": "val", "testing": "test"}


@dataclass(frozen=True)
class DataFolder:
    root: Path
    clips: tuple[Clip, ...]
    """In the order of their names."""
    stated_splits: bool = True
    """Whether `clips.csv` gives the splits."""

    @classmethod
    def open(
        cls,
        root: Path,
        earlier_splits: Mapping[str, str] | None = None,
        shown_as: Path | None = None,
    ) -> "DataFolder":
        """Raises one error that lists everything wrong with the folder."""
        if not (path := find_table(root, "clips")):
            raise UserError(
                f"{root} has no clips.csv. Name a data folder, or make one with "
                "'tdattn synth' or 'tdattn import'."
            )
        faults = Faults()
        listing = replace(read_table(path, CLIP_COLUMNS, others=True), faults=faults)
        clips = _clips(listing, root)
        tables: dict[str, dict[str, pd.DataFrame]] = {clip.name: {} for clip in clips}
        for name, kind in LABEL_TABLES.items():
            with faults.collect():
                if path := find_table(root, name):
                    table = kind.read(path, faults)
                    _refuse_unlisted(table, listing)
                    for clip, rows in kind.by_clip(table, clips).items():
                        tables[clip][name] = rows
        for clip, rows in _read_detection_files(root / "poses", "poses", clips, faults).items():
            tables[clip].setdefault("poses", rows)
        detected = _read_detection_files(root / "candidates", "boxes", clips, faults)
        with faults.collect():
            if path := find_table(root, "candidates"):
                detected |= given_rows(clips, "boxes", path)
        if shown_as:  # An import checks its draft before that has its name.
            for lines in (faults.messages, faults.notices):
                lines[:] = [line.replace(str(root), str(shown_as)) for line in lines]
        faults.raise_any()
        for notice in faults.notices:
            logger.info(notice)
        others = {
            c.name: replace(c, tables={"boxes": detected[c.name]})
            for c in clips
            if c.name in detected
        }
        clips = [replace(c, tables=tables[c.name], candidates=others.get(c.name)) for c in clips]
        if not (stated := any(clip.split for clip in clips)):
            splits = assign_splits(clips, earlier_splits or {})
            clips = [replace(clip, split=splits[clip.name]) for clip in clips]
        return cls(root, tuple(clips), stated)

    @property
    def place(self) -> str:
        """For messages."""
        return str(self.root)

    @property
    def synthetic(self) -> bool:
        return (self.root / SYNTHETIC_MARK).exists()

    @property
    def guessed_clips(self) -> frozenset[str]:
        """Those whose attended boxes are a model's guesses, which no person has corrected."""
        return frozenset(
            clip.name
            for clip in self.clips
            for name, value in clip.groups.items()
            if (keyword(name), keyword(value)) == (LABEL_SOURCE, keyword(GUESSED))
            and "boxes" in clip.tables
        )

    def with_splits(self, splits: Mapping[str, str]) -> "DataFolder":
        """Without the clips that `splits` does not name."""
        named = (clip for clip in self.clips if clip.name in splits)
        return DataFolder(self.root, tuple(replace(c, split=splits[c.name]) for c in named))

    def preserve_splits(self, earlier: Mapping[str, str]) -> "DataFolder":
        """Unless `clips.csv` gives the splits, no clip leaves the one that it had `earlier`."""
        return self if self.stated_splits else self.with_splits(assign_splits(self.clips, earlier))

    def split(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]

    def require_split(self, name: str) -> list[Clip]:
        if name not in SPLITS:
            raise UserError(f"'{name}' is not a split. {suggestion(name, SPLITS)}")
        if not (clips := self.split(name)):
            purpose = {"train": "training", "val": "validation", "test": "test"}[name]
            raise UserError(
                f"{self.root / 'clips.csv'} has no {purpose} clips. "
                f"Set the split column to '{name}' in some rows."
            )
        return clips

    @functools.cached_property
    def identity(self) -> str:
        """A hash of what the tables say. It survives copying, re-saving and reordering."""
        described = [
            [clip.name, clip.text, clip.split, clip.fps, clip.projection, clip.info.fingerprint]
            + [file.stat().st_size for file in self.files(clip)]
            + [
                f"{name} {_rows_hash(name, rows)}"
                for name, rows in [
                    *clip.tables.items(),
                    *(clip.candidates.tables.items() if clip.candidates else ()),
                ]
                if name != "areas"  # No model learns from them, so drawing some stops no resume.
            ]
            for clip in self.clips
        ]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()

    def files(self, clip: Clip) -> list[Path]:
        """Every file, besides the tables, that a clip's examples are made from."""
        media = pictures.in_folder(clip.media) if clip.media.is_dir() else [clip.media]
        maps = (
            clip.tables["maps"][["density", "fixations"]].stack() if "maps" in clip.tables else ()
        )
        media += filter(None, [clip.embeddings])
        return media + [clip.locate(written) for written in maps if written]


def find_table(root: Path, name: str) -> Path | None:
    names = {f"{name}.{suffix}" for suffix in ("csv", "tsv", "xlsx")}
    found = sorted(path for path in root.glob("*") if path.name.lower() in names)
    if len(found) > 1:
        raise UserError(f"{root} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _rows_hash(table: str, rows: pd.DataFrame) -> int:
    left_out = [*LABEL_TABLES[table].further(rows), *_NOT_IN_IDENTITY]
    hashed = rows.drop(columns=left_out, errors="ignore")
    return int(pd.util.hash_pandas_object(hashed, index=False).sum())


def _clips(table: Table, root: Path) -> list[Clip]:
    """Those whose media can be read. The rest become faults."""
    rows = table.rows
    if rows.empty:
        raise UserError(f"{table.path} lists no clips. Add a row for each video or picture.")
    rows["split"] = rows["split"].map(keyword).replace(_SPLIT_SPELLINGS)
    rows["projection"] = rows["projection"].map(keyword)
    table.refuse(
        rows["clip"].duplicated(),
        lambda row: f"the clip '{row['clip']}' is listed twice. Give each row its own name.",
    )
    table.refuse(
        ~rows["split"].isin(SPLITS) & (rows["split"] != "").any(),
        lambda row: f"split is '{row['split']}'. Write train, val or test, or drop the column.",
    )
    table.refuse(
        ~rows["projection"].isin(["", *PROJECTIONS]),
        lambda row: f"projection is '{row['projection']}'. Write flat or equirectangular.",
    )
    table.refuse(rows["fps"] <= 0, lambda _: "fps is not above 0. Give the frame rate.")
    probed, clips, unread = functools.cache(probe), [], Faults()
    for number, row in rows.to_dict("index").items():
        name, media, fps = row.pop("clip"), located(root, row.pop("media")), row.pop("fps")
        fps = fps if fps > 0 else None
        given = {key: row.pop(key) for key in ("text", "split", "subject")}
        projection = row.pop("projection")
        with unread.collect(f"{table.place(number)}: "):
            info = probed(media, fps)
            given["projection"] = projection or info.projection or "flat"
            given["embeddings"] = path if (path := embeddings_path(root, name)).exists() else None
            clips.append(Clip(name, media, fps=fps, groups=row, info=info, root=root, **given))
    table.faults.messages += unread.messages[:5]
    if more := len(unread.messages[5:]):
        table.faults.messages.append(f"({more} more media cannot be read.)")
    return sorted(clips, key=lambda clip: clip.name)


def _read_detection_files(
    folder: Path, table: str, clips: list[Clip], faults: Faults
) -> dict[str, pd.DataFrame]:
    """From another program's JSON, in a `<clip>.json` or a `<clip>/` in `folder`."""
    own = files_by_clip(clips, folder)
    items = (item for item in folder.glob("[!.]*") if is_detections(item))
    if unused := sorted(set(items) - set(own.values())):
        faults.notices.append(
            f"{len(unused)} items of {folder} are named after no clip and are not read, "
            f"such as {unused[0].name}."
        )
    with faults.collect():
        if own:
            return given_rows(list(own), table, folder)
    return {}


def _refuse_unlisted(table: Table, listing: Table) -> None:
    table.refuse(
        ~table.rows["clip"].isin(listing.rows["clip"]),
        lambda row: (
            f"the clip '{row['clip']}' is not in {listing.path.name}. "
            "Add it there, or correct its name."
        ),
    )
