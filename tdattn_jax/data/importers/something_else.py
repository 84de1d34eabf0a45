"""Something-Else (Materzynska et al., CVPR 2020): close-up clips of hands and objects.

It has no attention labels. The action's first object stands in for the attended one.
"""

from pathlib import Path

from tdattn_jax.data.importers.attention import add_frame
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.published import (
    SomethingElseAction,
    SomethingElseFrame,
    read_published,
)
from tdattn_jax.data.importers.sources import last_number, numbered_frames
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.system.logs import logger

_FPS = 12
_FIRST_OBJECT = "0000"


def convert(source: Path, draft: Draft) -> None:
    file, account = source / "actions.json", draft.account
    actions = read_published(file, list[SomethingElseAction], account) if file.exists() else ()
    texts = {str(action["id"]): action["label"] for action in actions}
    layout = dict[str, list[SomethingElseFrame]]
    for name, frames in sorted(
        read_published(source / "annotations.json", layout, account).items()
    ):
        if not (folder := (draft.options.media or source / "videos") / name).is_dir():
            draft.counts["clips have no frames and were left out"] += 1
            continue
        draft.clip(name, folder, texts.get(name, ""), _FPS)
        draft.counts["clips have no action text"] += name not in texts
        places = numbered_frames(folder)
        for frame in frames:
            objects = [
                {
                    "box": [label["box2d"][corner] for corner in CORNERS],
                    "label": label["category"],
                    "attended": int(label["standard_category"] == _FIRST_OBJECT),
                    "object": label["standard_category"].replace("hand", ""),
                }
                for label in frame["labels"]
            ]
            add_frame(draft, name, places.get(last_number(Path(frame["name"])), -1), objects)
    logger.info("The first annotated object of each clip stands in for the attended one.")
