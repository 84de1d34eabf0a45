"""`tdattn analyze`: observed gaze as maps, a table of trials, and the paper's statistics."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.analysis import contrasts
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import CORRECT, GROUPS, INCORRECT
from tdattn_jax.data.table_writing import write_table
from tdattn_jax.gaze import measures
from tdattn_jax.gaze.observed import Fixations, Observed, observed
from tdattn_jax.gaze.scoring import comparison_shape
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.media.drawing import Canvas
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.media.pictures import read_picture
from tdattn_jax.reports.analysis import latitude_figure, maps_figure
from tdattn_jax.reports.pages import inline, write_page
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.results import Source, output_folder, results_folder
from tdattn_jax.system.terminal import with_progress


def analyze(
    folder: DataFolder, out: Path, config: GazeData, replace: bool = False
) -> dict[str, Any]:
    """Returns what it writes to `analysis.json`."""
    clips = [clip for clip in folder.clips if {"fixations", "maps"} & clip.tables.keys()]
    if not clips:
        raise UserError(f"{folder.root} has no gaze to analyse. Add fixations.csv or maps.csv.")
    if len({clip.projection for clip in clips}) > 1:
        raise UserError(f"{folder.root} mixes flat and 360° clips. Give each kind its own folder.")
    source = Source.of_data(folder.root, out)
    with output_folder(out), results_folder(out, "analyze", source, replace) as temporary:
        questions = []
        for clip in with_progress(clips, "Analysing"):
            gaze = observed(clip, config)
            _write_maps(clip, gaze, temporary / safe_name(clip.name))
            if isinstance(gaze, Fixations):
                questions.append(contrasts.Question.of(clip, config))
        findings: dict[str, Any] = {
            "synthetic": folder.synthetic,
            "questions": len(clips),
            "media": len({clip.media for clip in clips}),
        }
        findings |= _statistics(questions, temporary) if questions else {}
        (temporary / "analysis.json").write_text(json.dumps(findings, indent=1))

        def picture(path: Path) -> str:
            return inline(Canvas(read_picture(path), (0, 1100)).pixels)

        write_page(
            temporary / "report.html",
            "analysis.html",
            title=f"Gaze in {folder.root.resolve().name}",
            latitude_figure=picture(temporary / "latitude.png") if questions else None,
            pictures=map(picture, spread(sorted(temporary.glob("*/maps.png")), 12)),
            **findings,
        )
    return findings


def as_text(findings: dict[str, Any]) -> str:
    tables = [pd.DataFrame(findings.get(name, ())) for name in ("accuracy", "contrasts")]
    shown = [t.drop(columns="interval").round(4).to_string(index=False) for t in tables if len(t)]
    return "\n\n".join([f"{findings['questions']} questions", *shown])


def _statistics(questions: list[contrasts.Question], out: Path) -> dict[str, Any]:
    clips = [question.clip for question in questions]
    trials = pd.concat([question.trials for question in questions])
    write_table(out / "trials.csv", trials.to_dict("records"))
    latitude, shares = contrasts.latitude_bias(clips)
    latitude_figure(out / "latitude", shares, latitude["unit"])
    return {
        "trials": len(trials),
        "correct": int((trials["correct"] == 1).sum()),
        "incorrect": int((trials["correct"] == 0).sum()),
        "accuracy": contrasts.accuracy(trials, clips),
        "latitude": latitude,
        "permutations": contrasts.PERMUTATIONS,
        "contrasts": contrasts.contrasts(questions),
    }


def _write_maps(clip: Clip, gaze: Observed | None, out: Path) -> None:
    shape = comparison_shape(clip)
    if not (targets := gaze and gaze.overall(shape)):
        return
    area = cell_areas(*shape, clip.spherical)
    maps = {name: measures.mass(targets[name].density, area) for name in GROUPS if name in targets}
    if CORRECT in maps and INCORRECT in maps:
        maps["difference"] = maps[CORRECT] - maps[INCORRECT]
    frame = next(pick_frames(clip.media, clip.fps, [clip.info.frames // 2]))
    people = {name: target.people for name, target in targets.items()}
    densities = {name: values / area for name, values in maps.items()}
    counted = people if "fixations" in clip.tables else {}
    maps_figure(out / "maps", frame.rgb, densities, counted, clip.text or clip.name)
    np.savez_compressed(out / "maps.npz", allow_pickle=False, **maps)
