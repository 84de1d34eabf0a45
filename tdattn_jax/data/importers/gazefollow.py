"""GazeFollow (Recasens et al., NIPS 2015), with the in-picture flags of Chong et al. (ECCV 2018).

Each person becomes a clip. Their body, eyes and look points are given as shares of the picture.
"""

import csv
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import FiniteFloat

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.importers.sources import only_match
from tdattn_jax.data.names import located
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.scene.people import FIRST_PERSON
from tdattn_jax.system.text_files import read_text

_FILES = "{}_annotations_release.txt"
_COLUMNS = ("picture", "index", "body", "eye", "gaze", "head", "in picture", "source")
_USED = ("picture", "body", "eye", "gaze", "in picture")
_FLAG_AT = 14
"""In the training file. The test file has only points in the picture, and no such column."""
_VALIDATING = 0.02
"""The share of the training photos that validate, as none is published: about 2,400."""


class _Row(NamedTuple):
    picture: str
    body: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    """x, y, width and height."""
    eye: tuple[FiniteFloat, FiniteFloat]
    gaze: tuple[FiniteFloat, FiniteFloat]
    inside: int
    """1 for a point in the picture, 0 for one outside it, and -1 for a label found to be wrong."""


def convert(source: Path, draft: Draft) -> None:
    draft.account.columns(_COLUMNS, _USED)
    for file, split in _annotation_files(source):
        people: dict[tuple[str, tuple[float, float]], list[_Row]] = defaultdict(list)
        for row in _rows(file, split):
            if row.inside == 1 and all(0 <= share <= 1 for share in row.gaze):
                people[row.picture, row.eye].append(row)
            else:
                draft.account.drop("rows look out of the picture, or are marked as wrong")

        numbers = Counter[str]()
        for (picture, _), rows in people.items():
            if not (media := located(draft.options.media or file.parent, picture)).is_file():
                draft.account.drop("rows have no picture and were left out", len(rows))
                continue
            numbers[media.stem] += 1
            name = f"{split}-{media.stem}-{numbers[media.stem]}"
            side = "val" if split == "train" and _validates(picture) else split
            _add_person(draft, name, media, side, rows)


def _annotation_files(source: Path) -> Iterator[tuple[Path, str]]:
    """Either file may be missing, or be named alone."""
    if source.is_file():
        yield source, "train" if source.name.lower().startswith("train") else "test"
        return
    found = (
        (file, split)
        for split in ("train", "test")
        for depth in ("", "*/")
        for file in source.glob(depth + _FILES.format(split))
    )
    yield from list(found) or [(only_match(source, _FILES.format("train")), "train")]


def _rows(file: Path, split: str) -> Iterator[_Row]:
    lines = read_text(file).splitlines()
    for number, cells in enumerate(csv.reader(lines, quoting=csv.QUOTE_NONE), 1):
        if any(cells):
            flag = cells[_FLAG_AT : _FLAG_AT + 1] if split == "train" else [1]
            values = (cells[0], cells[2:6], cells[6:8], cells[8:10], *flag)
            yield checked(values, _Row, f"{file}, line {number}")


def _validates(picture: str) -> bool:
    return int.from_bytes(hashlib.sha256(picture.encode()).digest()[:4]) < _VALIDATING * 2**32


def _add_person(draft: Draft, name: str, media: Path, split: str, rows: list[_Row]) -> None:
    info = draft.clip(name, media, split=split)
    size, who = np.array([info.width, info.height]), {"frame": 0, "person": FIRST_PERSON}
    corner, extent = np.reshape(rows[0].body, (2, 2)) * size
    if (body := draft.mended(name, [corner, corner + extent])) is None:
        del draft.clips[name]
        draft.account.drop("look points have no body and were dropped", len(rows))
        return

    head = dict(zip(("head_x", "head_y"), rows[0].eye * size, strict=True))
    draft.row("people", name, who | dict(zip(CORNERS, body, strict=True)) | head)
    for x, y in (row.gaze * size for row in rows):
        draft.row("looks", name, who | {"x": x, "y": y})
