"""Writes a data folder that says who touches each object: `attribute_touches.py SOURCE DATA`.

SOURCE has photos with boxes around touched objects, but no people. A training would ask the main
person about every box, and so learn that people attend to what is in other people's hands. Here
each person whose hand is on a box gets a clip of their own. Held-out clips stay as they are.
"""

import sys
from pathlib import Path

from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data
from tdattn_jax.data.labels import Labels
from tdattn_jax.perception.holding import LEAST_GRASP, grasps
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.scene.candidates import Candidates
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.scene import Needs
from tdattn_jax.system.logs import log_to_console
from tdattn_jax.system.terminal import with_progress


def touchers(clip: Clip, touched: Candidates) -> list[Person]:
    (scene,) = scenes(clip, Needs((224, 224), fps=1, perception=Perception(), min_score=0.3))
    return [
        person
        for person in scene.people
        if any(grasps(hand, touched).max() >= LEAST_GRASP for hand in person.hands)
    ]


def convert(source: Path, draft: Draft) -> None:
    for clip in with_progress(DataFolder.open(source).clips, "Finding hands"):
        touched = Labels(clip).boxes(0)
        people = touchers(clip, touched) if clip.split == "train" else []
        named: dict[str, Person | None] = {f"{clip.name}-{each.name}": each for each in people}
        for name, person in (named or {clip.name: None}).items():
            draft.clip(name, clip.media, split=clip.split)
            for each in touched:
                draft.box(name, each.box, frame=0, label=each.label, attended=1)
            if person:
                draft.box(name, person.box, "people", frame=0, person=person.name)


if __name__ == "__main__":
    log_to_console()
    source, data = map(Path, sys.argv[1:])
    print(f"{import_data(convert, source, data, Options())} clips in {data}")
