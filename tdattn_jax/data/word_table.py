"""The table of the words in each stimulus."""

import pandas as pd

from tdattn_jax.data.checks import CLIP, LabelTable
from tdattn_jax.data.object_tables import CORNERS, check_corners
from tdattn_jax.data.tables import Column, Table
from tdattn_jax.geometry.boxes import as_box
from tdattn_jax.scene.words import MAX_WORDS, Word, Words, split_line


def _check(table: Table, media: pd.DataFrame) -> None:
    check_corners(table, media)
    counts = table.rows["text"].str.count(r"\S+").groupby(table.rows["clip"]).cumsum()
    table.refuse(
        counts > MAX_WORDS,
        lambda row: f"the clip '{row['clip']}' has over {MAX_WORDS:,} words. Divide it into pages.",
    )


def words_in(rows: pd.DataFrame) -> Words:
    """A row may hold one word or a line of them."""
    lines = map(Word, map(as_box, rows[CORNERS].to_numpy()), rows["text"])
    return tuple(dict.fromkeys(word for line in lines for word in split_line(line)))


WORDS = LabelTable(
    (CLIP, *(Column(name, "number") for name in CORNERS), Column("text", blanks=True)), _check
)
