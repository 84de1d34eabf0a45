"""Writes a data folder that teaches which kind of thing goes with a verb, and where it usually is.

    python -m scripts.ship_objects_priors VCOCO/without_pictures.csv DATA

The source has V-COCO's people, verbs and objects, but no photos. Each becomes a blank picture with
given boxes: the true object among made-up ones. The verb is put in one of several wordings.
"""

import sys
from collections import defaultdict
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.configs.loading import read_toml
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.objects.results import PERSON_CORNERS
from tdattn_jax.perception.vocabulary import THINGS
from tdattn_jax.system.files import new_folder

WORDINGS = read_toml(Path(__file__).with_name("paraphrases.toml"))
_SIDE = 640
"""COCO's longest side."""
_PER_ROOT = 13
"""A verb gets this many clips times the square root of its rows, so that rare verbs count too."""
_BORROWED, _SCATTERED = 4, 7
"""Wrong boxes: the objects of other rows, placed as they were there; and any thing, anywhere."""
_WORDING_SHARES = (0.2, 0.15, 0.65)
"""Of the source's own wording, of one that names the object, and of paraphrases."""


def write_priors(source: Path, root: Path) -> None:
    rows, rng = pd.read_csv(source), np.random.default_rng(0)
    rows = rows.sample(frac=1, random_state=0)
    by_verb = rows.groupby("text")["text"]
    chosen = rows[by_verb.cumcount() < _PER_ROOT * np.sqrt(by_verb.transform("size"))]
    tables: dict[str, list[dict[str, object]]] = defaultdict(list)
    for number, row in chosen.iterrows():
        clip = {"clip": f"prior-{number}"}
        frame, person = clip | {"frame": 0}, row[list(PERSON_CORNERS)].to_numpy(float)
        own = row[CORNERS].to_numpy(float)
        if min(boxes.side(person), boxes.side(own)) < 4:
            continue
        text = _worded(row["text"], row["label"], rng)
        tables["clips"].append(clip | {"media": "blank.png", "text": text, "split": "train"})
        tables["people"].append(frame | {"person": "1"} | dict(zip(CORNERS, person, strict=True)))
        unseen = {"joint": "nose", "x": _SIDE - 1, "y": _SIDE - 1, "score": 0}
        tables["poses"].append(frame | {"person": "1"} | unseen)  # So that none is estimated.

        wrong = _wrong_boxes(chosen, person, rng)
        for box, label, attended in [(own, row["label"], 1), *((*each, 0) for each in wrong)]:
            corners = dict(zip(CORNERS, box.clip(0, _SIDE).round(), strict=True))
            tables["boxes"].append(frame | corners | {"label": label, "attended": attended})

    with new_folder(root) as folder:
        write_picture(folder / "blank.png", np.zeros((_SIDE, _SIDE, 3), np.uint8))
        for name, table in tables.items():
            pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)


def _worded(text: str, label: str, rng: np.random.Generator) -> str:
    other = rng.choice(WORDINGS[text]["train"])
    wordings = [text, text.replace("something", f"the {label}"), other]
    return str(rng.choice(wordings, p=_WORDING_SHARES))


def _wrong_boxes(
    rows: pd.DataFrame, person: np.ndarray, rng: np.random.Generator
) -> list[tuple[np.ndarray, str]]:
    others = rows.sample(_BORROWED, random_state=rng)
    theirs = others[list(PERSON_CORNERS)].to_numpy(float)
    scale = boxes.side(person) / boxes.side(theirs).clip(1)[:, None]
    borrowed = (others[CORNERS].to_numpy(float) - np.tile(boxes.centre(theirs), 2)) * scale
    borrowed += np.tile(boxes.centre(person), 2)

    centres = boxes.centre(person) + rng.normal(0, boxes.side(person), (_SCATTERED, 2))
    halves = boxes.side(person) * np.exp(
        rng.normal(-2, 0.7, (_SCATTERED, 1)) + rng.normal(0, 0.3, (_SCATTERED, 2))
    )
    corners = np.concatenate([borrowed, np.c_[centres - halves, centres + halves]]).clip(0, _SIDE)
    labels = [*others["label"], *rng.choice(sorted(set(THINGS.values())), _SCATTERED)]
    visible = (corners[:, 2:] - corners[:, :2]).min(1) > 4
    return list(compress(zip(corners, labels, strict=True), visible))


if __name__ == "__main__":
    write_priors(*map(Path, sys.argv[1:3]))
