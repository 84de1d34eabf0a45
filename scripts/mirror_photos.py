"""Writes the training photos of a gaze folder as mirror images: `mirror_photos.py SOURCE DATA`.

A training that keeps its frozen features cannot mirror a photo by itself. The copies also double
the folder's weight among others.
"""

import sys
from pathlib import Path

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data
from tdattn_jax.media.pictures import read_picture, write_picture
from tdattn_jax.system.logs import log_to_console


def convert(source: Path, draft: Draft) -> None:
    for clip in DataFolder.open(source).split("train"):
        media, fixations = draft.root / f"{clip.name}.png", clip.tables["fixations"]
        write_picture(media, read_picture(clip.media)[:, ::-1])
        draft.clip(clip.name, media, clip.text, split="train")
        mirrored = fixations.assign(x=clip.info.width - fixations["x"])
        for row in mirrored[["participant", "start_ms", "duration_ms", "x", "y"]].to_dict(
            "records"
        ):
            draft.row("fixations", clip.name, row)


if __name__ == "__main__":
    log_to_console()
    source, data = map(Path, sys.argv[1:])
    print(f"{import_data(convert, source, data, Options())} clips in {data}")
