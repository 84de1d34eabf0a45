"""Writes a data folder of simulated searches: `simulate_search.py SOURCE DATA`.

The training photos of SOURCE that were viewed with no text get tasks such as "find the cup". The
gaze is made up: some of the photo's real free viewing, and more at the detector's box of that
thing, if it sees one. Every clip is in the train split: such labels are never for scoring.
"""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tdattn_jax.configs.gaze import GazePerception
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import GUESSED, LABEL_SOURCE, DataFolder
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data
from tdattn_jax.gaze.thing_cues import PROMPT
from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import read_picture, resize
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.vocabulary import THINGS
from tdattn_jax.scene.regions import Regions
from tdattn_jax.system.logs import log_to_console
from tdattn_jax.system.terminal import with_progress

TASKS = ("find the {}", "Find the {}.", "Where is the {}?", "look for the {}", "Is there a {}?")
WORDS = tuple(THINGS)
PRESENT, ABSENT, MARGIN = -4.0, -6.5, 1.0
"""Logits: of a thing that is there; of one that is not; and behind its box's best word."""
LARGEST_AREA, ABSENT_SHARE = 0.2, 0.12
FIXATIONS, SHARE_ON_TARGET, SPREAD = 100, 0.6, 0.15


def search(clip: Clip, rng: np.random.Generator) -> tuple[str, np.ndarray | None]:
    """A thing's name and its box in the unit square, or None for one that is not there."""
    settings = GazePerception()
    picture = resize(read_picture(clip.media), *settings.detector_size)
    regions = Regions(*owl_model.propose(settings.detector, picture))
    queries = owl_model.embed_texts(settings.detector, tuple(map(PROMPT.format, WORDS)))
    logits = regions.logits(queries)
    best, places = logits.max(0), logits.argmax(0)

    present = (best > PRESENT) & (best > logits.max(1)[places] - MARGIN)
    present &= boxes.area(regions.boxes[places]) < LARGEST_AREA
    if not present.any() or rng.random() < ABSENT_SHARE:
        return WORDS[rng.choice(np.flatnonzero(best <= max(ABSENT, best.min())))], None
    chosen = rng.choice(np.flatnonzero(present))
    return WORDS[chosen], regions.boxes[places[chosen]]


def gaze(clip: Clip, box: np.ndarray | None, rng: np.random.Generator) -> Iterator[np.ndarray]:
    free, size = (
        clip.tables["fixations"][["x", "y"]].to_numpy(),
        (clip.info.width, clip.info.height),
    )
    for _ in range(FIXATIONS):
        if box is None or rng.random() > SHARE_ON_TARGET:
            yield rng.choice(free)
        else:
            yield rng.normal(boxes.centre(box), SPREAD * (box[2:] - box[:2])).clip(0, 0.999) * size


def convert(source: Path, draft: Draft) -> None:
    clips = [clip for clip in DataFolder.open(source).split("train") if not clip.text]
    for clip in with_progress(clips, "Simulating"):
        rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
        name, box = search(clip, rng)
        columns = {"split": "train", LABEL_SOURCE: GUESSED}
        draft.clip(clip.name, clip.media, rng.choice(TASKS).format(name), **columns)
        for x, y in gaze(clip, box, rng):
            draft.row("fixations", clip.name, {"participant": "simulated", "x": x, "y": y})
        draft.counts["searches are for a thing that is not there"] += box is None


if __name__ == "__main__":
    log_to_console()
    source, data = map(Path, sys.argv[1:])
    print(f"{import_data(convert, source, data, Options())} clips in {data}")
