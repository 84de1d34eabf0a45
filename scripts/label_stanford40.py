"""Writes a model-labelled data folder from Stanford 40: `label_stanford40.py SOURCE DATA`.

SOURCE is a data folder with the action as each clip's text, and the actor in `people.csv`. The
detector is told the object's name, which the clip's new text mostly leaves out. Every clip is in
the train split: such labels are for training, never for scoring.
"""

import random
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.configs.loading import read_toml
from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import GUESSED, LABEL_SOURCE, DataFolder
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import read_picture
from tdattn_jax.perception.detection import detect
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.system.logs import log_to_console
from tdattn_jax.system.terminal import with_progress

ACTIONS = read_toml(Path(__file__).with_name("stanford40_actions.toml"))
REACH = 0.05
LEAST_SCORE = 0.8
SAME_AS_ACTOR_IOU = 0.75
"""A name that fits nothing in the picture tends to slide to the whole person."""
RIVAL_IOU, RIVAL_ODDS = 0.2, 0.5
"""Another box so far from the best, with this share of its odds, leaves the choice open."""


def attended_object(clip: Clip, action: dict[str, Any]) -> Candidate | None:
    """The best match for the action's names near the actor; None where that is unsure."""
    settings, actor = Perception(), clip.tables["people"][CORNERS].to_numpy()[:1]
    found = detect(
        read_picture(clip.media), settings.detector, settings.detector_size, action["names"]
    )
    named = [each for each in found if each.label in action["names"]]
    margin = action.get("reach", REACH) * boxes.side(actor)[0]
    near = boxes.iou(boxes_of(named), actor + margin * np.array([-1, -1, 1, 1]))[:, 0] > 0
    apart = boxes.iou(boxes_of(named), actor)[:, 0] < SAME_AS_ACTOR_IOU
    matches = [each for each, fits in zip(named, near & apart, strict=True) if fits]
    if not matches or matches[0].score < LEAST_SCORE:
        return None

    odds = np.array([each.score / (1 - each.score) for each in matches])
    elsewhere = boxes.iou(boxes_of(matches), boxes_of(matches[:1]))[:, 0] < RIVAL_IOU
    return None if (elsewhere & (odds > RIVAL_ODDS * odds[0])).any() else matches[0]


def convert(source: Path, draft: Draft) -> None:
    for clip in with_progress(DataFolder.open(source).clips, "Labelling"):
        if not (action := ACTIONS.get(clip.text)):
            draft.counts["photos show an action without an object and were left out"] += 1
            continue
        if not (chosen := attended_object(clip, action)):
            draft.counts["photos have no sure object and were left out"] += 1
            continue

        texts = action["texts"] + [clip.text] * action.get("own_text", True)
        columns = {"split": "train", "action": clip.text, LABEL_SOURCE: GUESSED}
        draft.clip(clip.name, clip.media, random.Random(clip.name).choice(texts), **columns)
        draft.row("people", clip.name, clip.tables["people"].iloc[0].to_dict())
        draft.box(clip.name, chosen.box, frame=0, label=chosen.label, attended=1)


if __name__ == "__main__":
    log_to_console()
    source, data = map(Path, sys.argv[1:])
    print(f"{import_data(convert, source, data, Options())} clips in {data}")
