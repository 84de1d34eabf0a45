"""The page of `tdattn analyze`: its answer first, then the tables and some of the figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.media.pictures import read_picture, resize
from tdattn_jax.reports import analysis_wording as wording
from tdattn_jax.reports.analysis_figures import Drawn
from tdattn_jax.reports.pages import inline, write_page

_MOST_AREAS, _MOST_TRANSITIONS, _MOST_COLUMNS = 20, 10, 12
_SCALE = 0.65
"""Of a figure on the page, where its text is then as large as the page's."""


def write_report(
    path: Path, title: str, summary: Mapping[str, Any], findings: Findings | None, drawn: Drawn
) -> None:
    """`summary` is what `analysis.json` holds."""

    def picture(stem: Path) -> str:
        pixels = read_picture(Path(f"{stem}.png"))
        return inline(resize(pixels, *(round(_SCALE * side) for side in pixels.shape[:2])))

    sections = (
        [_section(findings, factor, drawn) for factor in findings.factors] if findings else []
    )
    write_page(
        path,
        "analysis.html",
        **summary,
        title=title,
        sections=sections,
        overall=_means(findings, None) if findings and not sections else {},
        area_summary=wording.area_summary(findings) if findings else "",
        drawn=drawn,
        picture=picture,
        wording=wording,
    )


def _section(findings: Findings, factor: Factor, drawn: Drawn) -> dict[str, Any]:
    own = [each for each in findings.contrasts if each.by == factor.column]
    return {
        "column": factor.column,
        "answer": wording.answer(findings, factor),
        "chart": drawn.charts.get(factor.column),
        "maps": drawn.conditions.get(factor.column, ()),
        "means": _means(findings, factor) if len(factor.levels) <= _MOST_COLUMNS else {},
        "pairs": {pair: [c for c in own if c.conditions == pair] for pair in factor.pairs},
    }


def _means(findings: Findings, factor: Factor | None) -> dict[str, pd.DataFrame]:
    """Tables by their heading, with a column for each condition."""
    trials = findings.study.trials
    values = factor.values if factor else pd.Series("all trials", trials.index)
    levels: Sequence[str] = factor.levels if factor else ["all trials"]

    def by_condition(numbers: pd.Series) -> pd.Series:
        return numbers.groupby(values.to_numpy()[numbers.index]).mean()

    def table(rows: Mapping[str, pd.Series]) -> pd.DataFrame:
        means = {label: by_condition(numbers) for label, numbers in rows.items()}
        return pd.DataFrame(means).T.reindex(columns=levels).map(wording.figures)

    counts = trials.groupby(values).agg(
        trials=("clip", "size"), people=("participant", "nunique"), stimuli=("stimulus", "nunique")
    )
    counts = counts.drop(columns=["people"] * findings.study.pooled).T[list(levels)]
    plain = {wording.label_of(m, True): v for m, v in findings.tested.items() if not m.area}
    tables = {"Mean of a trial": pd.concat([counts.map("{:,}".format), table(plain)])}

    shares = {m.area: v for m, v in findings.tested.items() if m.name == "fixation_share"}
    areas = sorted(shares, key=lambda area: -shares[area].mean())[:_MOST_AREAS]
    for kind in dict.fromkeys((m.label, m.unit) for m in findings.tested if m.area):
        of_kind = {m.area: v for m, v in findings.tested.items() if (m.label, m.unit) == kind}
        heading = f"Areas: {kind[0]}" + f" ({kind[1]})" * bool(kind[1])
        tables[heading] = table({area: of_kind[area] for area in areas if area in of_kind})
    if areas and not findings.study.pooled:
        tables["Areas: share of trials with a fixation"] = table({a: shares[a] > 0 for a in areas})
    if findings.area_gaze and len(findings.area_gaze.transitions):
        tables["Commonest transitions, in a trial that has both areas"] = table(
            _transitions(findings)
        )
    return tables


def _transitions(findings: Findings) -> dict[str, pd.Series]:
    assert findings.area_gaze
    steps = findings.area_gaze.transitions.groupby(["from_area", "to_area"])
    present = findings.area_gaze.trials.groupby("area")["number"]
    rows = {}
    for first, second in steps["transitions"].sum().nlargest(_MOST_TRANSITIONS).index:
        both = sorted({*present.get_group(first)} & {*present.get_group(second)})
        counts = steps.get_group((first, second)).set_index("number")["transitions"]
        rows[f"{first} → {second}"] = counts.reindex(both, fill_value=0)
    return rows
