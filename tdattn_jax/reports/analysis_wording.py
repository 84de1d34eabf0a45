"""An analysis in sentences: how gaze differed, and what the data could not test."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tdattn_jax.analysis.contrasts import MAP_CC, SEPARATION, Contrast
from tdattn_jax.analysis.factors import Factor, open_columns
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.analysis.likeness import EDR, MULTIMATCH
from tdattn_jax.analysis.multimatch import DIMENSIONS
from tdattn_jax.analysis.trial_measures import Measure
from tdattn_jax.data.gaze_tables import CORRECT

LEVEL = 0.05
_MOST_AREAS = 6
_MORE = {
    "fixations": "There were more fixations{}",
    "viewing_ms": "People looked for longer",
    "latitude": "Gaze lay higher",
    "fixation_duration_ms": "Fixations lasted longer",
    "saccade_amplitude_px": "Saccades were larger",
    "saccade_amplitude_deg": "Saccades were larger",
    "rightward": "Gaze lay further right",
    "spread": "Gaze was spread more widely",
    "eccentricity": "Gaze lay further from the centre",
    "transitions": "Gaze moved between the areas more often",
    "dwell": "Gaze dwelt longer{}",
    "first_fixation": "The first fixation{} came later",
    "visits": "There were more visits{}",
    "fixation_share": "A larger share of the fixations fell{}",
}
"""By measure, how a sentence says that it was larger. The braces stand for the area."""
_FROM_MIDDLE = {"latitude": " above the middle", "rightward": " right of the middle"}


@dataclass(frozen=True)
class Answer:
    """To how gaze differed between the conditions of one column."""

    headline: str
    findings: list[tuple[str, str]]
    """Each is a sentence, and the figures behind it."""
    rest: str


def figures(value: float | None) -> str:
    """To three significant digits, but with every digit before the point."""
    if value is None or np.isnan(value):
        return "–"
    decimals = int(np.clip(2 - np.floor(np.log10(abs(value))), 0, 4)) if value else 0
    return f"{value:z,.{decimals}f}".replace("-", "−")


def p_figures(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def label_of(measure: Measure, unit: bool = False) -> str:
    label = f"{measure.label} in “{measure.area}”" if measure.area else measure.label
    return f"{label} ({measure.unit})" if unit and measure.unit else label


def row_label(contrast: Contrast) -> str:
    sides = "" if contrast.sides == contrast.conditions else ": " + " − ".join(contrast.sides)
    return label_of(contrast.measure, unit=True) + sides


def answer(factor: Factor, contrasts: Sequence[Contrast], pooled: bool) -> Answer:
    subject = (
        "between right and wrong answers" if factor.column == CORRECT else f"by {factor.column}"
    )
    tested = [each for each in contrasts if each.by == factor.column and each.interval]
    if not tested:
        return Answer(f"Whether gaze differed {subject} could not be tested.", [], "")
    found = [each for each in tested if each.p_adjusted < LEVEL]
    found.sort(key=lambda each: -abs(each.effect_size or np.inf))
    tests = counted(len(tested), "contrast")
    if not found:
        nearest = min(tested, key=lambda each: each.p_value)
        return Answer(
            f"No difference {subject} was found in {tests}.",
            [],
            f"The nearest was {row_label(nearest)}, for {_pair(nearest)}. "
            f"{_figures(nearest, pooled)} The intervals below show how large a difference may "
            "have been missed.",
        )

    of_trials = [each for each in found if each.sides == each.conditions]
    findings = [*_places(found, pooled), *_measures(of_trials, pooled), *_paths(found, pooled)]
    differing = {each.measure.area or each.measure for each in of_trials}
    same = dict.fromkeys(
        each.measure.label
        for each in tested
        if each.sides == each.conditions and not each.measure.area and each.measure not in differing
    )
    if quiet := {each.measure.area for each in tested} - differing - {""}:
        names = listed(f"“{name}”" for name in sorted(quiet))
        same[f"gaze in {names if len(quiet) <= _MOST_AREAS else f'{len(quiet)} areas'}"] = None
    rest = f"No difference was found in {listed(same, 'or')}." if same else ""
    if (more := len({each.measure.area for each in of_trials} - {""}) - _MOST_AREAS) > 0:
        rest += f" Gaze differed in {counted(more, 'more area')} too; see the tables."
    headline = f"Gaze differed {subject}: {len(found)} of {tests} hold after adjustment."
    return Answer(headline, findings, rest.strip())


def _places(found: Sequence[Contrast], pooled: bool) -> Iterator[tuple[str, str]]:
    if maps := [each for each in found if each.measure == MAP_CC]:
        most = maps[0]
        yield (
            f"People looked at different places{', most of all' * (len(maps) > 1)} for "
            f"{_pair(most, 'and')}: their maps correlate at {most.first:.2f}, where chance gives "
            f"{most.second:.2f}.{_others(maps)}",
            _figures(most, pooled),
        )


def _measures(found: Sequence[Contrast], pooled: bool) -> Iterator[tuple[str, str]]:
    """The largest difference in each measure, and then in each of a few areas."""
    groups: dict[Measure | str, list[Contrast]] = {}
    for each in found:
        groups.setdefault(each.measure.area or each.measure, []).append(each)
    areas = [key for key in groups if isinstance(key, str)][:_MOST_AREAS]
    for key in [*(key for key in groups if isinstance(key, Measure)), *areas]:
        most = groups[key][0]
        measure = most.measure
        (high, higher), (low, lower) = sorted(
            zip((most.first, most.second), most.conditions, strict=True), reverse=True
        )
        unit = f"{' ' * measure.unit[:1].isalpha()}{measure.unit}"
        more = _MORE[measure.name].format(f" in the area “{measure.area}”" * bool(measure.area))
        sentence = (
            f"{more} for “{higher}” than for “{lower}”: {figures(high)} against {figures(low)}"
            f"{unit}{_FROM_MIDDLE.get(measure.name, '')}."
            f"{_others([each for each in groups[key] if each.measure == measure])}"
        )
        if also := dict.fromkeys(c.measure.label for c in groups[key] if c.measure != measure):
            sentence += f" The {listed(also)} there differed too."
        yield sentence, _figures(most, pooled)


def _paths(found: Sequence[Contrast], pooled: bool) -> Iterator[tuple[str, str]]:
    if apart := [each for each in found if each.sides == SEPARATION]:
        measures = {each.measure for each in apart}
        kinds = [d for d, m in zip(DIMENSIONS, MULTIMATCH, strict=True) if m in measures]
        ways = ["edit distance"] * (EDR in measures)
        ways += [f"MultiMatch ({', '.join(kinds)})"] * bool(kinds)
        yield (
            f"Scanpaths were more alike within a condition than between conditions, by "
            f"{listed(ways)}.",
            f"Most by {apart[0].measure.label}, for {_pair(apart[0], 'and')}. "
            f"{_figures(apart[0], pooled)}",
        )
    if varied := [c for c in found if all(side.startswith("within ") for side in c.sides)]:
        more, less = varied[0].conditions[:: 1 if varied[0].difference > 0 else -1]
        yield (
            f"People's scanpaths agreed more for “{more}” than for “{less}”.{_others(varied)}",
            f"Edit distance. {_figures(varied[0], pooled)}",
        )


def _pair(contrast: Contrast, word: str = "against") -> str:
    return f"“{contrast.conditions[0]}” {word} “{contrast.conditions[1]}”"


def _others(contrasts: Sequence[Contrast]) -> str:
    count = len(contrasts) - 1
    return f" {counted(count, 'other pair')} of conditions differed too." if count else ""


def _figures(contrast: Contrast, pooled: bool) -> str:
    """Of the larger side minus the smaller, as the sentences put it."""
    low, high = sorted(np.copysign(1, contrast.difference) * np.array(contrast.interval))
    p, size = p_figures(contrast.p_adjusted), abs(contrast.effect_size or 0)
    parts = [
        f"Difference {figures(abs(contrast.difference))}, 95% interval {figures(low)} to "
        f"{figures(high)}",
        f"{'q' if contrast.measure == MAP_CC else 'd'} = {size:.2f}" * bool(size),
        f"adjusted p {p if '<' in p else '= ' + p}",
        f"{'pooled viewers' if pooled else counted(contrast.people, 'person', 'people')}, "
        f"{counted(contrast.stimuli, 'stimulus', 'stimuli')}.",
    ]
    return "; ".join(filter(None, parts))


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
            f"{_some(untested, contrasts)} cannot be tested: a condition has only one person, or "
            "one person on one stimulus. Their p-value is given as 1."
        )
    if narrow := [each for each in tested if "stimuli" not in each.holds_for]:
        yield (
            f"{_some(narrow, contrasts)} rest on one stimulus in each condition. They hold for "
            "other people, but not for other stimuli."
        )
    if (narrow := [each for each in tested if "people" not in each.holds_for]) and not study.pooled:
        yield f"{_some(narrow, contrasts)} rest on one person, and do not hold for other people."
    for factor in findings.factors:
        own = [each for each in contrasts if each.by == factor.column]
        paired = {each.conditions for each in own if "stimuli" in each.within}
        if apart := [f"“{a}” and “{b}”" for a, b in factor.pairs if (a, b) not in paired]:
            yield (
                "These conditions were mostly shown on different stimuli, so a difference may "
                f"come from the choice of stimuli: {'; '.join(apart[:6])}"
                f"{'; and more' * (len(apart) > 6)}."
            )
        mapped = {each.conditions for each in own if each.measure == MAP_CC}
        if study.people.any() and (few := [p for p in factor.pairs if p in paired - mapped]):
            yield (
                f"The maps and scanpaths of “{few[0][0]}” and “{few[0][1]}”"
                f"{f' (and of {len(few) - 1} more pairs)' * (len(few) > 1)} cannot be tested: no "
                "stimulus has enough people in each."
            )


def _some(some: Sequence[Contrast], every: Sequence[Contrast]) -> str:
    if len(some) == len(every):
        return "The contrasts"
    return f"{len(some)} of the contrasts, such as “{some[0].name}”,"
