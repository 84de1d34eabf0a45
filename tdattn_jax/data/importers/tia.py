"""TIA (Nan et al., TIP 2021): people at fourteen everyday tasks."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from tdattn_jax.data.importers import released
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.media import pictures
from tdattn_jax.system.text_files import read_json

_FPS, _ORIGINAL = 30, (1920, 1080)
_FrameKey = Annotated[str, Field(pattern=r"-[0-9]+$")]


def convert(source: Path, draft: Draft) -> None:
    file = source / "action_annotation" / "action_dict.json"
    listed = checked(read_json(file), dict[_FrameKey, str], file)
    actions = {
        (key.rpartition("-")[0], int(key.rpartition("-")[2])): v for key, v in listed.items()
    }
    for name, split in released.splits(source).items():
        task, _, video = name.partition("-")
        if not (folder := source / "raw_image_224" / task / video).is_dir():
            draft.counts["listed videos have no frames and were left out"] += 1
            continue
        info = draft.clip(name, folder, task.partition("_")[2].replace("_", " "), _FPS, split=split)
        clip = released.Video(draft, name, info, _ORIGINAL)
        labels = source / "attention_annotation_name" / task / video
        detected = source.resolve().parent / "TIA_backup" / "focusloss_detection" / task / video
        for frame, file in enumerate(pictures.in_folder(folder)):
            clip.attention(frame, labels / f"AttentionBoxes_{frame:04d}.json")
            clip.detections(frame, detected / f"{file.stem}.json", "candidates")
        clip.poses(source / "skeleton" / task / video, {n: n for n in range(info.frames)})
        draft.steps(name, {n: actions.get((name, n), "null") for n in range(info.frames)})
