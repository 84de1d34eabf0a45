"""A data folder as the page needs it: no media are opened until a clip is shown."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from tdattn_jax.data.area_table import AREAS
from tdattn_jax.data.by_frame import ByFrame, candidates_in
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.episodes import EPISODE_COLUMNS, GUESSES
from tdattn_jax.data.folder import CLIP_COLUMNS, GUESSED, LABEL_SOURCE, find_table
from tdattn_jax.data.names import located
from tdattn_jax.data.object_tables import BOXES, CORNERS, LOOKS, PEOPLE, POSES, STEPS
from tdattn_jax.data.tables import flag
from tdattn_jax.review import attended
from tdattn_jax.review.episodes import Episode
from tdattn_jax.review.state import ClipState, Row, Timelines
from tdattn_jax.review.tables import Stamp, StoredTable
from tdattn_jax.system.errors import UserError

OWN_FOLDER = ".review"
"""In the data folder: the journal, the tables' first versions, and the confirmed episodes."""
_EPISODES = "episodes"
"""`boxes.csv` holds the labels. This adds only where an episode goes on without its object."""
_COLUMNS = {
    GUESSES: EPISODE_COLUMNS,
    "boxes": BOXES.columns,
    _EPISODES: EPISODE_COLUMNS,
    "steps": STEPS.columns,
    "areas": AREAS.columns,
    "clips": CLIP_COLUMNS,
    "people": PEOPLE.columns,
    "poses": POSES.columns,
    "looks": LOOKS.columns,
}
"""In the order of writing: guesses are safe before the labels that replace them are marked real."""
_TABLES_OF = {
    "text": ["clips"],
    "subject": ["clips"],
    "boxes": ["boxes", _EPISODES],
    "labels": ["boxes", _EPISODES],
    "guesses": [GUESSES],
    "steps": ["steps"],
    "areas": ["areas"],
    "people": ["people"],
}


class Folder:
    def __init__(self, root: Path) -> None:
        self.root, self.own = root, root / OWN_FOLDER
        self.tables = {
            name: StoredTable(self.own if name == _EPISODES else root, name, columns)
            for name, columns in _COLUMNS.items()
        }
        self.has_gaze = any(find_table(root, name) for name in ("fixations", "maps", "areas"))
        listing = self.tables["clips"]
        if (twice := listing.rows["clip"].duplicated()).any():
            raise UserError(
                f"{listing.path} lists the clip '{listing.rows['clip'][twice].iloc[0]}' twice. "
                "Give each row its own name."
            )
        self.clips = {row["clip"]: row for row in listing.rows.to_dict("records")}
        self._groups = {name: t.rows.groupby("clip").indices for name, t in self.tables.items()}
        self._written: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        """By table and clip, the rows that have replaced those that were read."""
        boxes = self.tables["boxes"].rows
        self.progress = {
            clip: _labelled_share(boxes["frame"].to_numpy()[at], boxes["attended"].to_numpy()[at])
            for clip, at in self._groups["boxes"].items()
            if clip in self.clips and not self._guess_mark(clip)
        }
        """By clip, the share of its frames with boxes that `boxes.csv` labels."""

    @property
    def stamps(self) -> dict[str, Stamp]:
        return {name: table.stamp for name, table in self.tables.items()}

    def media(self, clip: str) -> tuple[Path, float | None]:
        row = self._listed(clip)
        return located(self.root, row["media"]), row["fps"] if row["fps"] > 0 else None

    def rows(self, table: str, clip: str) -> pd.DataFrame:
        """As they were read."""
        rows, own = self.tables[table].rows, self._groups[table].get(clip, [])
        return rows if len(own) == len(rows) else rows.iloc[own]

    def state(self, clip: str) -> ClipState:
        row, boxes = self._listed(clip), _with_ids(self.rows("boxes", clip))
        shown, poses, looks = (self.rows(name, clip) for name in ("people", "poses", "looks"))
        elsewhere = frozenset([*poses["person"].unique(), *looks["person"].unique()])
        names = {*shown["person"].unique(), *boxes["person"].unique(), *elsewhere}
        people = natsorted(names - {""}) or [""]

        if len(guessed := self.rows(GUESSES, clip)):
            guesses = _timelines(guessed, people)
        elif self._guess_mark(clip):
            guesses = attended.timelines_in(boxes, people)
        else:  # A draft of version 0.2 has only this column.
            marks = boxes.get("guess", pd.Series("", boxes.index))
            marks = marks.map({mark: flag(mark) for mark in marks.unique()}).astype(float)
            guesses = attended.timelines_in(boxes.assign(attended=marks, person=""), people)
        if self._guess_mark(clip):
            boxes = boxes.assign(attended=np.nan)

        labels = _timelines(self.rows(_EPISODES, clip), people)
        if not (any(labels.values()) and attended.agree(boxes, labels)):
            labels = attended.timelines_in(boxes, people)
        steps, areas = (self.rows(name, clip).to_dict("records") for name in ("steps", "areas"))
        return ClipState(
            row["text"], row["subject"], boxes, labels, guesses, steps, areas, shown, elsewhere
        )

    def tables_of(self, clip: str, parts: Collection[str]) -> set[str]:
        """Those that hold these parts of a clip's state."""
        tables = {table for part in parts for table in _TABLES_OF[part]}
        return (
            tables | {GUESSES, "clips"} if self._guess_mark(clip) and "boxes" in tables else tables
        )

    def write(
        self,
        changed: Mapping[str, tuple[ClipState, set[str]]],
        announce: Callable[[str, Stamp], None],
    ) -> None:
        """`changed` has each clip's state, and the parts of it that are new."""
        for name, table in self.tables.items():
            clips = [c for c, (_, parts) in changed.items() if name in self.tables_of(c, parts)]
            if not clips:
                continue
            written = self._written[name]
            written |= {clip: self._new_rows(name, clip, changed[clip][0]) for clip in clips}
            others = table.rows[~table.rows["clip"].isin(list(written))]
            rows = pd.concat([others, *written.values()]).sort_index(kind="stable")
            table.write(rows, self.own / "originals", functools.partial(announce, name))
            for clip in clips if name == "boxes" else ():
                columns = (written[clip][column].to_numpy() for column in ("frame", "attended"))
                self.progress[clip] = _labelled_share(*columns)

    def _new_rows(self, name: str, clip: str, state: ClipState) -> pd.DataFrame:
        table, old = self.tables[name], self.rows(name, clip)
        if name == "boxes":
            return attended.with_timelines(table.typed(state.boxes.assign(clip=clip)), state.labels)
        if name == "people":
            return table.typed(state.people)
        if name == "clips":
            mark = self._guess_mark(clip) if clip in self._written["boxes"] else None
            return old.assign(
                text=state.text, subject=state.subject, **({mark: ""} if mark else {})
            )
        if name in (GUESSES, _EPISODES):
            timelines = state.guesses if name == GUESSES else state.labels
            records = [
                {"person": person, "start_frame": start, "end_frame": end - 1}
                | {"object": each, "score": score}
                for person, timeline in timelines.items()
                for start, end, objects, score in timeline
                for each in objects or [""]
            ]
        else:
            records = state.steps if name == "steps" else state.areas
        places = [*old.index, *[len(table.rows)] * len(records)][: len(records)]
        return table.typed(pd.DataFrame(records, places).assign(clip=clip))

    def _listed(self, clip: str) -> Row:
        if clip not in self.clips:
            raise UserError(f"clips.csv has no clip '{clip}'.")
        return self.clips[clip]

    def _guess_mark(self, clip: str) -> str | None:
        """The column of `clips.csv` that calls this clip's labels a model's guesses."""
        marks = (name for name in self.clips[clip] if keyword(name) == LABEL_SOURCE)
        return next((m for m in marks if keyword(self.clips[clip][m]) == keyword(GUESSED)), None)


def _labelled_share(frames: np.ndarray, flags: np.ndarray) -> float:
    return len(pd.unique(frames[~np.isnan(flags)])) / max(1, len(pd.unique(frames)))


def _timelines(rows: pd.DataFrame, people: list[str]) -> Timelines:
    found: dict[str, dict[int, Episode]] = {person: {} for person in people}
    names = ["person", "start_frame", "end_frame", "object", "score"]
    for person, start, last, name, score in zip(*(rows[n].tolist() for n in names), strict=True):
        own = found.get(person or people[0], {})
        objects = {name, *(own[start].objects if start in own else ())} - {""}
        own[start] = Episode(start, last + 1, tuple(sorted(objects)), score if score >= 0 else None)
    return {person: tuple(own[start] for start in sorted(own)) for person, own in found.items()}


def _with_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """Boxes without an `object` are linked from frame to frame, as a model would link them."""
    if not (nameless := rows["object"] == "").any():
        return rows
    from tdattn_jax.perception.identities import Identities  # It imports much of SciPy.

    place = ["frame", *CORNERS]
    distinct = rows[nameless].drop_duplicates(place).sort_values("frame", kind="stable")
    by_frame, identify = ByFrame(distinct), Identities()
    found = [
        each.id for n in sorted(by_frame.frames) for each in identify(candidates_in(by_frame[n]))
    ]
    ids = pd.factorize(np.array(found))[0] + next_object_number(rows)
    named = rows[place].merge(distinct[place].assign(id=ids.astype(str)), "left")["id"]
    return rows.assign(object=rows["object"].mask(nameless, named.to_numpy()))


def next_object_number(rows: pd.DataFrame) -> int:
    numbers = (name for name in rows["object"].unique() if name.isdecimal() and len(name) < 10)
    return 1 + max(map(int, numbers), default=0)
