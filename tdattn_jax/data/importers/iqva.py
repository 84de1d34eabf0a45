"""IQVA (Jiang et al., CVPR 2020): questions about 360° videos, published as map images."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from tdattn_jax.data.gaze_tables import GROUPS
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.importers.sources import last_number, numbered_frames, only_match
from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.media import pictures
from tdattn_jax.system.text_files import read_json

_FPS = 30


class _Question(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    qid: str
    question: str


class _Split(BaseModel):
    model_config = ConfigDict(extra="allow")
    split: str
    valid_correctness: bool


def convert(source: Path, draft: Draft) -> None:
    splits = checked(
        read_json(file := only_match(source, "split_info.json")), dict[str, _Split], file
    )
    file = only_match(source, "question_info.json")
    questions = checked(read_json(file), list[_Question], file)
    for entry in (*questions, *splits.values()):
        draft.account.columns(dict(entry), type(entry).model_fields)

    roots = [source, *filter(None, [draft.options.media]), *filter(Path.is_dir, source.iterdir())]
    for question in questions:
        name = question.qid
        folders = [root / name for root in roots if (root / name).is_dir()]
        frames = next(filter(pictures.in_folder, folders), None)
        maps = next((folder for folder in folders if (folder / "saliency_map").is_dir()), None)
        if not (frames and maps and name in splits):
            draft.counts["questions lack frames, maps or a split and were left out"] += 1
            continue
        places = numbered_frames(frames)
        step = float(np.median(np.diff(list(places)))) if len(places) > 1 else 1
        columns = {
            "split": splits[name].split,
            "balanced": int(splits[name].valid_correctness),
        }
        draft.clip(
            name, frames, question.question, _FPS / step, projection=EQUIRECTANGULAR, **columns
        )
        for group in GROUPS:
            densities, fixations = (
                {last_number(file): file.resolve() for file in (maps / kind / group).glob("[!.]*")}
                for kind in ("saliency_map", "fixation")
            )
            draft.account.drop(
                "maps have no frame and were dropped", len(densities.keys() - places)
            )
            for n in sorted(densities.keys() & places):
                files = {"density": densities[n], "fixations": fixations.get(n)}
                draft.row("maps", name, {"frame": places[n], "group": group, **files})
