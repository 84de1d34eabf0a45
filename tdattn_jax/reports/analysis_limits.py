"""What an analysis could not test, in sentences."""

from collections.abc import Iterator, Sequence

from tdattn_jax.analysis.contrasts import MAP_CC, Contrast
from tdattn_jax.analysis.factors import Factor, open_columns
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.reports.analysis_wording import listed

_MOST_AREAS = 6
"""Of those that one sentence names."""


def limits(findings: Findings) -> Iterator[str]:
    """What could not be tested, or holds less widely than a reader would assume."""
    study, contrasts = findings.study, findings.contrasts
    if not findings.factors:
        columns = [f"--by {name}" for name in open_columns(study)]
        cure = f"Try {listed(columns, 'or')}." if columns else "Add a column of conditions to "
        cure += "" if columns else "clips.csv or fixations.csv, and name it with --by."
        yield f"No conditions were compared: no stimulus has several tasks or answers. {cure}"
    if study.pooled:
        yield (
            "The viewers are pooled, so nothing shows how much people differ. The tests allow for "
            "other stimuli, but hold only for these viewers; if each condition had its own "
            "viewers, a difference may be one between those groups. Whether the maps differ by "
            "more than chance, the number and order of a person's fixations, saccades and "
            "scanpaths cannot be tested."
        )
    missing = {
        "start_ms": "viewing time" + " or time to first fixation" * bool(findings.area_gaze),
        "duration_ms": "fixation duration" + " or dwell time" * bool(findings.area_gaze),
    }
    for column, lost in missing.items():
        if study.fixations[column].isna().all():
            yield f"The fixations have no {column}, so there is no {lost}."

    tested = [each for each in contrasts if each.interval]
    if untested := [each for each in contrasts if not each.interval]:
        yield (
            f"{_some(untested, contrasts)} cannot be tested, as a condition has too few people. "
            "Their p-value is given as 1."
        )
    if narrow := [each for each in tested if "stimuli" not in each.holds_for]:
        yield (
            f"{_some(narrow, contrasts)} rest on too few stimuli to show how stimuli differ. They "
            "hold for other people, but not for other stimuli."
        )
    if (narrow := [each for each in tested if "people" not in each.holds_for]) and not study.pooled:
        yield f"{_some(narrow, contrasts)} rest on too few people to hold for others."
    for factor in findings.factors:
        own = [each for each in contrasts if each.by == factor.column]
        paired = {each.conditions for each in own if "stimuli" in each.within}
        if apart := [f"“{a}” and “{b}”" for a, b in factor.pairs if (a, b) not in paired]:
            yield (
                "These conditions were mostly shown on different stimuli, so a difference may "
                f"come from the choice of stimuli: {'; '.join(apart[:6])}"
                f"{'; and more' * (len(apart) > 6)}."
            )
        if lone := _one_sided_areas(findings, factor):
            names = [f"“{area}” (only for “{value}”)" for area, value in lone.items()]
            names[_MOST_AREAS:] = [f"{len(lone) - _MOST_AREAS} more"] * (len(lone) > _MOST_AREAS)
            yield (
                f"These areas exist for only one value of '{factor.column}', so they are not "
                f"compared: {listed(names)}. To compare one, give it rows in areas.csv for the "
                "other clips too."
            )
        if moved := _areas_that_move(findings, factor):
            yield (
                f"Areas such as “{min(moved)}” are drawn differently for each value of "
                f"'{factor.column}', so a difference in their gaze may be one of size or place."
            )
        mapped = {each.conditions for each in own if each.measure == MAP_CC}
        if study.people.any() and (few := [p for p in factor.pairs if p in paired - mapped]):
            yield (
                f"The maps and scanpaths of “{few[0][0]}” and “{few[0][1]}”"
                f"{f' (and of {len(few) - 1} more pairs)' * (len(few) > 1)} cannot be tested: no "
                "stimulus has enough people in each."
            )


def _one_sided_areas(findings: Findings, factor: Factor) -> dict[str, str]:
    """Those that the trials of only one condition have, each with that condition."""
    found: dict[str, str] = {}
    for measure, shares in findings.tested.items() if factor.pairs else ():
        if measure.name == "fixation_share":
            values = set(factor.values[shares.index].unique()) - {""}
            found |= {measure.area: values.pop()} if len(values) == 1 else {}
    return found


def _areas_that_move(findings: Findings, factor: Factor) -> set[str]:
    """Those whose shapes differ between a stimulus's clips, where the clips are the conditions."""
    clips, moved = findings.study.trials["clip"], set[str]()
    if not findings.areas.rows or factor.values.groupby(clips).nunique().max() > 1:
        return moved
    for stimulus in findings.study.stimuli:
        shapes: dict[str, set[frozenset[tuple[float, ...]]]] = {}
        for clip in (each.name for each in stimulus.clips if each.name in findings.areas.rows):
            for area, rows in findings.areas.rows[clip].groupby("area"):
                shapes.setdefault(area, set()).add(frozenset(map(tuple, rows[CORNERS].to_numpy())))
        moved |= {area for area, drawn in shapes.items() if len(drawn) > 1}
    return moved - findings.areas.untested


def _some(some: Sequence[Contrast], every: Sequence[Contrast]) -> str:
    if len(some) == len(every):
        return "The contrasts"
    return f"Some contrasts ({len(some)}, such as “{some[0].name}”)"
