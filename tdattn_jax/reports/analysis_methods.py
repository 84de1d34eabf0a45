"""A paragraph for a paper's methods section, on what this analysis did."""

from collections.abc import Iterator
from importlib.metadata import version

from tdattn_jax.analysis.contrasts import MAP_CC
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.analysis.likeness import EDR, MULTIMATCH
from tdattn_jax.reports.analysis_wording import counted


def methods(findings: Findings, of_areas: str) -> str:
    """`of_areas` says how any areas were found."""
    return " ".join(_sentences(findings, of_areas))


def _sentences(findings: Findings, of_areas: str) -> Iterator[str]:
    study = findings.study
    people = "pooled viewers" if study.pooled else counted(study.people.max() + 1, "participant")
    blurs = sorted({study.viewing.stated_blur(each.clips[0]) for each in study.stimuli})
    yield (
        f"We analysed {counted(len(study.points), 'fixation')} of {people} on "
        f"{counted(len(study.stimuli), 'stimulus', 'stimuli')} with tdattn-jax "
        f"{version('tdattn-jax')}. Gaze off the stimulus was left out. Maps weigh each "
        f"{'fixation' if study.pooled else 'viewer'} equally, with a Gaussian blur of σ = "
        f"{blurs[0]}{' on one stimulus; each figure states its own' * (len(blurs) > 1)}."
    )
    if findings.area_gaze:
        yield (
            f"{of_areas}Dwell time is the summed duration of the fixations in an area, and a "
            "visit is an unbroken run of them. Time to first fixation was analysed in the trials "
            "that had one."
        )
    if not (tested := [each for each in findings.contrasts if each.interval]):
        return

    sampled = " and by ".join(
        {"people": "participant", "stimuli": "stimulus"}[unit]
        for unit in ("people", "stimuli")
        if any(unit in each.holds_for for each in tested)
    )
    yield (
        "Each pair of conditions was compared by least squares, within stimuli and within "
        "participants where most had both conditions. Standard errors were clustered by "
        f"{sampled}, with a small-sample correction and Satterthwaite's degrees of freedom. "
        "Effect sizes d are in standard deviations of single trials."
    )
    if {EDR, MAP_CC} & (measures := {each.measure for each in tested}):
        most = max(len(each.trials) for each in study.stimuli) - 1
        sample = f", with {findings.partners} random partners for each trial," * (
            most > findings.partners
        )
        yield (
            f"Different people's scanpaths were compared{sample} by the edit distance on real "
            "sequences, in which fixations match within σ"
            f"{', and by MultiMatch without simplification' * (MULTIMATCH[0] in measures)}. "
            "Whether maps and scanpaths were more alike within conditions than between them was "
            "tested one-sided, by sign flips of whole participants, with a three-moment "
            "approximation to their distribution; all other tests are two-sided."
        )
    yield (
        f"P-values were adjusted for all {counted(len(tested), 'test')} by Holm's method. The 95% "
        "intervals are not adjusted."
    )
