"""How often the attended object is among the detected candidates, and how often a run boxes it.

    python -m benchmarks.scenes RUN DATA... [--split val]

Without --split every clip counts, which is fair only to a run that was not trained on them.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import tdattn_jax
from tdattn_jax.core.statistics import interval_by
from tdattn_jax.data.clip import AUTO, Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.objects.metrics import Boxes, box_accuracy
from tdattn_jax.objects.results import Attention
from tdattn_jax.scene.candidates import boxes_of


def surest(result: tdattn_jax.ObjectResult) -> Attention | None:
    return max(result.people, key=lambda person: person.score, default=None)


def is_right(answer: Attention | None, attended: Boxes) -> bool:
    return bool(answer and answer.box and box_accuracy(np.array([answer.box]), attended)[0])


def frames(
    model: tdattn_jax.Model[tdattn_jax.ObjectResult], clip: Clip
) -> Iterator[dict[str, object]]:
    """Those with an attended object. Of several people, the surest one answers."""
    labels = Labels(clip)
    for _, result in model.watch(replace(clip, sources={"boxes": AUTO})) if labels.frames else ():
        if len(attended := boxes_of(labels.attended(result.frame, "") or ())):
            yield {
                "media": str(clip.media),
                "shows a hand": any(each.label == "hand" for each in labels.boxes(result.frame)),
                "recall": box_accuracy(boxes_of(result.candidates), attended).any(),
                "right": is_right(surest(result), attended),
            }


def show(name: str, rows: pd.DataFrame) -> None:
    for measure in ("recall", "right"):
        low, high = interval_by(rows[measure], rows["media"]) or (np.nan, np.nan)
        interval = f"({low:.2f}–{high:.2f})"
        print(f"{name}: {measure} {rows[measure].mean():.3f} {interval}, {len(rows)} frames")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--split")
    options = parser.parse_args()

    run = tdattn_jax.load(options.run)
    for root in options.data:
        folder = DataFolder.open(root)
        clips = folder.require_split(options.split) if options.split else folder.clips
        table = pd.DataFrame([row for clip in clips for row in frames(run, clip)])
        show(root.name, table)
        if table["shows a hand"].any():
            show(f"{root.name}, with a hand", table[table["shows a hand"]])
