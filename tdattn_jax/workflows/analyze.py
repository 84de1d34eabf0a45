"""`tdattn analyze`: a study's gaze as tables, figures, and contrasts between its conditions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tdattn_jax.analysis import description
from tdattn_jax.analysis.factors import choose_factors
from tdattn_jax.analysis.findings import Areas, Findings
from tdattn_jax.analysis.map_test import SHUFFLES
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.tables import tables
from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.table_writing import write_table
from tdattn_jax.reports import analysis_wording as wording
from tdattn_jax.reports.analysis import write_report
from tdattn_jax.reports.analysis_figures import Illustrator
from tdattn_jax.reports.analysis_limits import limits
from tdattn_jax.reports.analysis_methods import methods
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.processes import workers
from tdattn_jax.system.results import Source, output_folder, results_folder
from tdattn_jax.workflows import found_areas

_AREA = {"area", "areas"}
_FEW_CLIPS = 20
"""Their figures are drawn sooner than other processes would start."""


@dataclass(frozen=True)
class Request:
    viewing: Viewing
    by: Sequence[str] = ()
    objects: Perception | None = None
    """How to find the objects that become areas, and their names."""
    text_reader: str | None = None
    """With one, words become areas."""
    few_figures: bool = False


def analyze(
    folder: DataFolder, out: Path, request: Request, replace: bool = False
) -> dict[str, Any]:
    """Returns what it writes to `analysis.json`."""
    clips = [clip for clip in folder.clips if {"fixations", "maps"} & clip.tables.keys()]
    if not clips:
        raise UserError(f"{folder.root} has no gaze to analyse. Add fixations.csv or maps.csv.")
    if len({clip.projection for clip in clips}) > 1:
        raise UserError(f"{folder.root} mixes flat and 360° clips. Give each kind its own folder.")
    study = Study.of(folder.clips, request.viewing)
    if not study and (request.by or request.objects or request.text_reader):
        raise UserError(
            f"{folder.root} has no fixations, which --by, --objects and --words need. "
            "Leave these out to draw its maps."
        )

    notes = [] if study else ["Without fixations, no difference can be tested."]
    factors = choose_factors(study, _columns(study, request), notes) if study else []
    summary: dict[str, Any] = {
        "synthetic": folder.synthetic,
        "questions": len(clips),
        "media": len({clip.media for clip in clips}),
        "notes": notes,
    }

    source, findings = Source.of_data(folder.root, out), None
    with output_folder(out), results_folder(out, "analyze", source, replace) as temporary:
        with workers(len(clips) > _FEW_CLIPS and not request.few_figures, "Drawing") as submit:
            illustrator = Illustrator(temporary, request.viewing, request.few_figures, submit)
            illustrator.draw_published([clip for clip in clips if "fixations" not in clip.tables])
            if study:
                illustrator.draw_maps(study, factors)  # They are drawn while the rest is computed.
                findings = Findings.of(study, factors, _areas(study, request, temporary, notes))
                illustrator.draw_findings(findings)
                for name, table in tables(findings, folder.stated_splits):
                    _write(temporary / name, table)
                notes += limits(findings)
                summary |= _summary(findings, request)

        (temporary / "analysis.json").write_text(json.dumps(summary, indent=1))
        title = f"Gaze in {folder.root.resolve().name}"
        write_report(temporary / "report.html", title, summary, findings, illustrator.drawn)
    return summary


def as_text(summary: dict[str, Any]) -> str:
    """The report's first part."""
    parts = [wording.counted(summary["questions"], "question")]
    for answer in summary.get("answers", ()):
        lines = [f"- {sentence}\n  {figures}" for sentence, figures in answer["findings"]]
        parts.append("\n".join(filter(None, [answer["headline"], *lines, answer["rest"]])))
    return "\n\n".join([*parts, *summary["notes"]])


def _columns(study: Study, request: Request) -> list[str]:
    """Each area is always compared, so `--by area` asks for nothing more."""
    drawn = any("areas" in clip.tables for clip in study.clips.values())
    has_areas = drawn or request.objects or request.text_reader
    own = set(map(keyword, study.conditions))
    return [name for name in request.by if not (has_areas and keyword(name) in _AREA - own)]


def _areas(study: Study, request: Request, out: Path, notes: list[str]) -> Areas:
    found = None
    if request.objects or request.text_reader:
        found = found_areas.find_areas(study, request.objects, request.text_reader)
        _write(out / "found_areas.csv", found)
        notes += found_areas.notes(study, found, request.objects, bool(request.text_reader))
    return found_areas.with_found(study, found)


def _summary(findings: Findings, request: Request) -> dict[str, Any]:
    study = findings.study
    answers = [wording.answer(findings, each) for each in findings.factors]
    return {
        "trials": len(study.trials),
        "people": int(study.people.max()) + 1,
        "pooled": study.pooled,
        "stimuli": len(study.stimuli),
        "correct": int((study.trials["correct"] == 1).sum()),
        "incorrect": int((study.trials["correct"] == 0).sum()),
        "accuracy": description.accuracy(study),
        "latitude": description.latitude_bias(study)[0],
        "permutations": SHUFFLES,
        "by": [factor.column for factor in findings.factors],
        "answers": list(map(vars, answers)),
        "methods": methods(
            findings, found_areas.method(request.objects, bool(request.text_reader))
        ),
        "contrasts": [each.to_dict() for each in findings.contrasts],
    }


def _write(path: Path, table: pd.DataFrame) -> None:
    names = list(table)
    write_table(path, (dict(zip(names, row, strict=True)) for row in table.itertuples(False, None)))
