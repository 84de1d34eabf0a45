"""What every table beside `clips.csv` has in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.scale import check_not_shares as check_not_shares
from tdattn_jax.data.scale import note_other_resolution
from tdattn_jax.data.tables import Column, Table, read_table
from tdattn_jax.system.errors import Faults

CLIP, FRAME = Column("clip"), Column("frame", "count")
POINT = Column("x", "number", blanks=True), Column("y", "number", blanks=True)


@dataclass(frozen=True)
class LabelTable:
    columns: tuple[Column, ...]
    check: Callable[[Table, pd.DataFrame], None]
    """Given each row's media: `width`, `height`, `frames`, `duration_s` and `spherical`."""
    keeps_others: bool = False
    """Whether the file's further columns are kept, as text, after `columns`."""
    fills_picture: bool = True
    """Whether labels that keep to one corner suggest another resolution."""

    def read(self, path: Path, faults: Faults, optional: tuple[str, ...] = ()) -> Table:
        columns = [replace(c, optional=True) if c.name in optional else c for c in self.columns]
        table = read_table(path, columns, faults, self.keeps_others)
        table.rows = table.rows[[*(c.name for c in columns), *self.further(table.rows)]]
        return table

    def further(self, rows: pd.DataFrame) -> list[str]:
        """The names of the columns that the user added."""
        return [name for name in rows if name not in {column.name for column in self.columns}]

    def frame(self, rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
        """Rows that a program made, typed as `read` would give them."""
        made = pd.DataFrame(
            rows, columns=[c.name for c in self.columns], index=range(1, len(rows) + 1)
        )
        texts = {column.name: "" for column in self.columns if column.kind == "text"}
        return (
            made.astype(object)
            .fillna(texts)
            .astype({n: str if n in texts else float for n in made})
        )

    def by_clip(self, table: Table, clips: Sequence[Clip]) -> dict[str, pd.DataFrame]:
        """Each clip's checked rows, in an order that does not depend on the file's."""
        media = {c.name: vars(c.info) | {"spherical": c.spherical} for c in clips}
        table.rows = table.rows[table.rows["clip"].isin(media)]
        if table.rows.empty:
            return {}
        sizes = pd.DataFrame.from_dict(media, "index")
        self.check(table, sizes.loc[table.rows["clip"]].set_axis(table.rows.index))
        if self.fills_picture:
            note_other_resolution(table, sizes)
        whole = [c.name for c in self.columns if c.kind == "count" and not c.optional]
        table.rows = table.rows.astype(dict.fromkeys(whole, int))
        order = [name for name in table.rows if name != "clip"]
        return {str(c): rows[order].sort_values(order) for c, rows in table.rows.groupby("clip")}


def check_frames(table: Table, media: pd.DataFrame, name: str = "frame") -> None:
    table.refuse(
        table.rows[name] >= media["frames"],
        lambda row: (
            f"{name} {row[name]:.0f} is past the end of the media, whose last frame is "
            f"{media['frames'][row.name] - 1}. Count frames from 0, or remove the row."
        ),
    )
