"""Something-Else (Materzynska et al., CVPR 2020): close-up clips of hands and objects.

It has no attention labels. The action's first object stands in for the attended one.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.terminal import log
from tdattn_jax.data.importers.sources import read_json
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.data.tables import write_table
from tdattn_jax.media import pictures

_FPS = 12
_FIRST_OBJECT = "0000"


def convert(source: Path, data: Path) -> None:
    annotations = read_json(source / "annotations.json")
    actions = source / "actions.json"
    texts = {
        str(action["id"]): action["label"]
        for action in (read_json(actions) if actions.exists() else ())
    }
    folders = {name: source / "videos" / name for name in sorted(annotations)}
    folders = {name: folder for name, folder in folders.items() if folder.is_dir()}
    if not folders:
        raise UserError(f"{source} has no frames. Put each clip's in videos/<id>/.")
    write_table(
        data / "clips.csv",
        (
            {"clip": name, "media": folder.resolve(), "text": texts.get(name, ""), "fps": _FPS}
            for name, folder in folders.items()
        ),
    )
    write_table(
        data / "boxes.csv",
        (row for name, folder in folders.items() for row in _rows(name, folder, annotations[name])),
    )
    log(
        "The first annotated object of each clip stands in for the attended one. "
        f"{len(annotations) - len(folders)} clips without frames were left out; "
        f"{len(folders.keys() - texts.keys())} have no action text."
    )


def _rows(clip: str, folder: Path, frames: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    files = pictures.in_folder(folder)
    numbers = {file.name: number for number, file in enumerate(files)}
    limits = np.tile(pictures.picture_size(files[0]), 2)
    for frame in frames:
        number = numbers.get(Path(frame["name"]).name)
        for label in frame["labels"] if number is not None else ():
            box = np.clip([float(label["box2d"][name]) for name in CORNERS], 0, limits)
            if (box[2:] - box[:2] > 0.01).all():
                yield {
                    "clip": clip,
                    "frame": number,
                    **dict(zip(CORNERS, box, strict=True)),
                    "label": label["category"],
                    "attended": int(label["standard_category"] == _FIRST_OBJECT),
                    "object": label["standard_category"].replace("hand", ""),
                }
