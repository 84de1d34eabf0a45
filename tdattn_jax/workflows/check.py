"""`tdattn check`: a summary of a valid data folder, and its labels drawn on sample frames."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tdattn_jax.configs.loading import SCHEMAS
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import SPLITS, Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import related
from tdattn_jax.media.drawing import mosaic
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.runs.problems import PROBLEMS
from tdattn_jax.system.errors import Faults
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.results import results_folder

_SAMPLE_CLIPS = 12


def summary(folder: DataFolder) -> pd.DataFrame:
    """Counts, with a column for each split."""
    counts = pd.DataFrame({split: _counts(folder.split(split)) for split in SPLITS}).fillna(0)
    table = counts.astype(int).astype(str)
    if "labelled frames" in counts.index:
        share = counts.loc["… with nothing attended"] / counts.loc["labelled frames"].clip(1)
        table.loc["… with nothing attended"] += share.map(" ({:.0%})".format)
    return table


def warnings(folder: DataFolder) -> Iterator[str]:
    splits = {clip.name: clip.split for clip in folder.clips}
    leaks = [names for names in related(folder.clips) if len({splits[n] for n in names}) > 1]
    if leaks:
        sides = {splits[name]: name for name in leaks[0]}
        example = " and ".join(f"'{name}' ({side})" for side, name in sides.items())
        yield (
            f"{len(leaks)} subjects or media files are on two sides of the split, which flatters "
            f"the scores: see {example}."
        )
    if bare := [clip.name for clip in folder.clips if not clip.tables]:
        yield f"{len(bare)} clips have no rows in any table, among them '{bare[0]}'."
    refusals = Faults()
    for name, schema in SCHEMAS.items():
        with refusals.collect(f"'train {name}' would refuse it: "):
            PROBLEMS[name].problem.fit(schema.model_validate({}), folder)
    if len(refusals.messages) == len(SCHEMAS):
        yield from refusals.messages


def draw_samples(folder: DataFolder, out: Path) -> int:
    """A picture for each of a few clips spread over the folder. Returns how many."""
    clips = [clip for clip in folder.clips if clip.tables]
    with results_folder(out) as temporary:
        for clip in spread(clips, _SAMPLE_CLIPS):
            if tiles := [
                tile for name in SCHEMAS for tile in PROBLEMS[name].output.draw_labels(clip, ())
            ]:
                write_picture(temporary / f"{safe_name(clip.name)}.png", mosaic(tiles, 3))
        return len(list(temporary.iterdir()))


def _counts(clips: list[Clip]) -> dict[str, int]:
    counts = Counter(clips=len(clips), frames=sum(clip.info.frames for clip in clips))
    counts["texts"] = len({clip.text for clip in clips} - {""})
    for clip in clips:
        for name, rows in clip.tables.items():
            counts[f"rows of {name}"] += len(rows)
        if "boxes" in clip.tables:
            attended = clip.tables["boxes"].groupby("frame")["attended"].max()
            counts["labelled frames"] += attended.notna().sum()
            counts["… with nothing attended"] += (attended == 0).sum()
    return dict(counts)
