"""Adding a frame's labelled boxes so that a lost one never reads as 'nothing is attended'."""

from collections.abc import Iterator, Sequence
from typing import Any

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.object_tables import CORNERS

Row = dict[str, Any]


def add_frame(draft: Draft, clip: str, frame: int, objects: Sequence[Row]) -> None:
    for row in frame_rows(draft, clip, frame, objects):
        draft.row("boxes", clip, row)


def frame_rows(draft: Draft, clip: str, frame: int, objects: Sequence[Row]) -> Iterator[Row]:
    """Each object has a `box`, None if it has no readable shape, and its cells of `boxes.csv`.

    Where all that a person attends to is lost, the frame is left unlabelled.
    """
    kept, lost = [], set()
    for drawn in objects:
        cells = {name: value for name, value in drawn.items() if name != "box"}
        if drawn["box"] is None:
            draft.account.drop("objects have no shape that can be read and were dropped")
        elif (box := draft.mended(clip, drawn["box"])) is not None:
            kept.append((box, cells))
            continue
        if cells["attended"]:
            lost.add(_person(cells))

    lost -= {_person(cells) for _, cells in kept if cells["attended"]}
    draft.counts["frames lost their attended object and are unlabelled"] += bool(lost)
    for box, cells in kept:
        # A box that names nobody counts for everybody.
        concerned = lost and ("" in lost or _person(cells) in {"", *lost})
        unknown: Row = {"attended": None} if concerned and not cells["attended"] else {}
        yield {"frame": frame, **dict(zip(CORNERS, box, strict=True)), **cells, **unknown}


def _person(cells: Row) -> str:
    return str(cells.get("person") or "")
