"""An analysis in sentences: how gaze differed, and what the data could not test."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tdattn_jax.analysis.contrasts import MAP_CC, SEPARATION, Contrast
from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.analysis.likeness import EDR, MULTIMATCH
from tdattn_jax.analysis.multimatch import DIMENSIONS
from tdattn_jax.analysis.trial_measures import Measure
from tdattn_jax.data.gaze_tables import CORRECT

LEVEL = 0.05
_MOST_AREAS, _MOST_NAMED = 6, 12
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
_FROM_MIDDLE = {"latitude": " above the middle", "rightward": " to the right"}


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


def answer(findings: Findings, factor: Factor) -> Answer:
    contrasts, pooled = findings.contrasts, findings.study.pooled
    described = list(_correlations(findings.map_correlations.get(factor.column, {})))
    subject = (
        "between right and wrong answers" if factor.column == CORRECT else f"by {factor.column}"
    )
    tested = [each for each in contrasts if each.by == factor.column and each.interval]
    if not tested:
        return Answer(f"Whether gaze differed {subject} could not be tested.", described, "")
    found = [each for each in tested if each.p_adjusted < LEVEL]
    found.sort(key=lambda each: ("stimuli" not in each.within, -abs(each.effect_size or np.inf)))
    tests = counted(len(tested), "contrast")
    if not found:
        nearest = min(tested, key=lambda each: each.p_value)
        return Answer(
            f"No difference {subject} was found in {tests}.",
            described,
            f"The nearest was {row_label(nearest)}, for {_pair(nearest)}. "
            f"{_figures(nearest, pooled)} The intervals below show how large a difference may "
            "have been missed.",
        )

    of_trials = [each for each in found if each.sides == each.conditions]
    sentences = [*_places(found, pooled), *_measures(of_trials, pooled), *_paths(found, pooled)]
    rest = _unfound([each for each in tested if each.sides == each.conditions])
    if (more := len({each.measure.area for each in of_trials} - {""}) - _MOST_AREAS) > 0:
        rest += f" Gaze differed in {counted(more, 'more area')} too; see the tables."
    headline = f"Gaze differed {subject}: {len(found)} of {tests} hold after adjustment."
    return Answer(headline, described + sentences, rest.strip())


def _unfound(contrasts: Sequence[Contrast]) -> str:
    """The measures and areas in which no contrast holds."""
    best: dict[str, list[float]] = {}
    for each in contrasts:
        name = f"gaze in “{each.measure.area}”" if each.measure.area else each.measure.label
        best[name] = np.minimum(best.get(name, 1), [each.p_value, each.p_adjusted]).tolist()
    hinted = [name for name, (p, adjusted) in best.items() if p < LEVEL <= adjusted]
    same = [name for name, (p, _) in best.items() if p >= LEVEL]

    def few(names: list[str], word: str) -> str:
        more = len(names) - _MOST_NAMED
        return listed([*names[:_MOST_NAMED], f"{more} more"] if more > 1 else names, word)

    rest = f"No difference was found in {few(same, 'or')}." if same else ""
    if hinted:
        rest += f" Significant only before adjustment, and so unconfirmed: {few(hinted, 'and')}."
    return rest


def area_summary(findings: Findings) -> str:
    """Which areas drew the most gaze, whatever the condition."""
    shares = {m.area: v for m, v in findings.tested.items() if m.name == "fixation_share"}
    parts = [
        f"“{area}” had {shares[area].mean():.1%} of the fixations"
        + f" and was looked at in {(shares[area] > 0).mean():.0%} of the trials"
        * (not findings.study.pooled)
        for area in sorted(shares, key=lambda area: -shares[area].mean())[:3]
    ]
    lead = "Of the areas, these drew the most gaze where they were present"
    return f"{lead}: {'; '.join(parts)}." if parts else ""


def _correlations(by_pair: Mapping[tuple[str, str], float]) -> Iterator[tuple[str, str]]:
    parts = [
        f"“{a}” and “{b}” {by_pair[a, b]:.2f}" for a, b in sorted(by_pair, key=by_pair.__getitem__)
    ]
    if parts:
        yield (
            f"The maps of one stimulus correlated as follows, the least alike first: "
            f"{'; '.join(parts[:_MOST_NAMED])}.",
            "These are means over the stimuli. They describe the maps, and are no test.",
        )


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
    """The first of `found` for each measure, and then for each of a few areas."""
    groups: dict[Measure | str, list[Contrast]] = {}
    for each in found:
        groups.setdefault(each.measure.area or each.measure, []).append(each)
    areas = [key for key in groups if isinstance(key, str)][:_MOST_AREAS]
    for key in [key for key in groups if isinstance(key, Measure)] + areas:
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
    return f" It also differed in {counted(count, 'other pair')} of conditions." if count else ""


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
