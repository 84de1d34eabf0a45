"""`tdattn eval --maps`: the maps that any other model saved, scored as a gaze run's would be."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze.map_names import MapNames
from tdattn_jax.gaze.observed import observed
from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.gaze.saved_maps import saved_maps
from tdattn_jax.gaze.scoring import GazeScorer
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.terminal import with_progress
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import measure_frames
from tdattn_jax.training.report import summarise
from tdattn_jax.workflows.evaluate import Evaluation, by_frame

_ANY_SHAPE = (2, 2)
"""Enough to learn whether a frame has gaze."""


def find_maps(root: Path, folder: DataFolder, split: str) -> dict[Clip, Path]:
    """For each clip of the split that has gaze. One error names all that are missing."""
    clips = [c for c in folder.require_split(split) if {"fixations", "maps"} & {*c.tables}]
    if not clips:
        raise UserError(
            f"Maps are scored against viewers' gaze, and {folder.place} has no fixations.csv or "
            f"maps.csv with rows for a {split} clip. Name another --split, or other --data."
        )
    names, faults, paths = MapNames(root, folder.clips), Faults(), {}
    for clip in clips:
        with faults.collect():
            paths[clip] = names.find(clip)
    faults.raise_any()
    return paths


def evaluate_maps(
    paths: Mapping[Clip, Path],
    folder: DataFolder,
    config: GazeData,
    devices: Devices,
    baselines: bool = True,
) -> Evaluation:
    clips = list(paths)
    scorer = GazeScorer(config, folder, clips, baselines)
    own = {clip: paths[clip] for clip in devices.own(clips)}
    measures = measure_frames(_answers(own, config), scorer, devices)
    scores = scorer.scores(measures, {})
    notes = {"split": clips[0].split, "synthetic": folder.synthetic} | scorer.notes(measures)
    report = summarise(scores, measures, clips, notes, {}, GazeProblem.headline)
    return Evaluation(report, GazeProblem.headline, by_frame(scores, measures), clips, {})


def _answers(paths: Mapping[Clip, Path], config: GazeData) -> Iterator[tuple[Clip, Arrays, Arrays]]:
    """Ends with one error that names every map that cannot be used."""
    faults = Faults()
    for clip, path in with_progress(paths.items(), "Evaluating"):
        with faults.collect():
            gaze = observed(clip, config)
            for frame, time_s, maps in saved_maps(path, clip, config):
                labelled = not faults.messages and gaze and gaze.at(frame, time_s, _ANY_SHAPE)
                yield clip, {"frame": frame, "time_s": time_s, "labelled": bool(labelled)}, maps
    faults.messages[:] = dict.fromkeys(faults.messages)  # Clips may share a map.
    faults.raise_any()
