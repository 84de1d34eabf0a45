"""How often the tests of `tdattn analyze` err, and a large study to time it on.

python -m benchmarks.analysis simulate
python -m benchmarks.analysis relabel DATA
python -m benchmarks.analysis write DATA --fixations 20
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from tdattn_jax.analysis.contrasts import all_contrasts
from tdattn_jax.analysis.crossed import Design, Sides, Units
from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.analysis.pair_tests import BETWEEN, WITHIN, WITHIN_FIRST, WITHIN_SECOND, PairTest
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import SYNTHETIC_MARK, DataFolder
from tdattn_jax.media.pictures import resize, write_picture
from tdattn_jax.system.files import require_vacant
from tdattn_jax.workflows.found_areas import with_found

DESIGNS = ("within", "counterbalanced", "between", "mixed")
app = typer.Typer(help=__doc__, add_completion=False)


def assign(design: str, people: np.ndarray, stimuli: np.ndarray, rng: np.random.Generator) -> Sides:
    """`mixed` is like correctness: about 70% of trials, more of some people and some stimuli."""
    of_person, of_stimulus = (rng.permutation(c.max() + 1)[c] for c in (people, stimuli))
    if design == "mixed":
        ease = sum(rng.normal(size=c.max() + 1)[c] for c in (people, stimuli))
        return 1 + ease + rng.logistic(size=len(people)) > 0
    return (of_person + of_stimulus * (design == "counterbalanced")) % 2 == 0


def layout(design: str, people: int, stimuli: int, rng: np.random.Generator) -> tuple[Units, Sides]:
    """Everyone sees every stimulus: once, or in `within` once in each condition."""
    person, stimulus = np.divmod(np.arange(people * stimuli), stimuli)
    if design != "within":
        return Units(person, stimulus, stimulus), assign(design, person, stimulus, rng)
    person, stimulus = person.repeat(2), stimulus.repeat(2)
    return Units(person, stimulus, stimulus), np.arange(len(person)) % 2 == 0


def trial_rates(
    design: str, people: int, stimuli: int, slopes: float, studies: int = 4000, layouts: int = 20
) -> dict[str, float]:
    """People, stimuli and trials each have a standard deviation of 1. The planted effect is 1.

    `slopes` is that of the effect, over people and over stimuli.
    """
    rng, found = np.random.default_rng(0), []
    layouts = layouts if design == "mixed" else 1
    for _ in range(layouts):
        units, sides = layout(design, people, stimuli, rng)
        own = [
            rng.normal(size=(2, codes.max() + 1, studies // layouts))[:, codes]
            for codes in (units.people, units.stimuli)
        ]
        intercepts, effects = np.sum(own, 0)
        null = (
            intercepts + slopes * (sides[:, None] - 0.5) * effects + rng.normal(size=effects.shape)
        )
        estimate = Design(units, sides).estimate
        without, planted = estimate(null), estimate(null + sides[:, None])
        assert without.variance and planted.variance
        found.append(
            {
                "rejected": np.mean(without.variance.p_value(without.difference) < 0.05),
                "covered": np.mean(abs(planted.difference - 1) < planted.variance.margin()),
                "found": np.mean(planted.variance.p_value(planted.difference) < 0.05),
            }
        )
    return dict(pd.DataFrame(found).mean())


def pair_rates(design: str, people: int, stimuli: int, studies: int = 1000) -> dict[str, float]:
    """A trial is a point of three normal coordinates, plus a half-size one of its person's.

    A pair's value is its squared distance. The planted effect moves one condition by 1 on average.
    """
    rng, found = np.random.default_rng(0), []
    for _ in range(studies):
        units, sides = layout(design, people, stimuli, rng)
        null = rng.normal(size=(len(sides), 3)) + rng.normal(0, 0.5, (people, 3))[units.people]
        shifts = sides * rng.normal(1, 0.5, stimuli)[units.stimuli]
        strata = [np.flatnonzero(units.strata == each) for each in range(stimuli)]
        without, planted = (
            PairTest(((t, ((z[t, None] - z[t]) ** 2).sum(2)) for t in strata), units, sides)
            for z in (null, null + np.outer(shifts, [1, 0, 0]))
        )
        apart = planted.contrast(BETWEEN, WITHIN, 1)
        found.append(
            {
                "rejected": without.contrast(BETWEEN, WITHIN, 1).p_value < 0.05,
                "rejected (agreement)": without.contrast(WITHIN_SECOND, WITHIN_FIRST).p_value
                < 0.05,
                "covered": abs(apart.first - apart.second - 1.25) < apart.variance.margin(),
                "found": apart.p_value < 0.05,
            }
        )
    return dict(pd.DataFrame(found).mean())


@app.command()
def simulate(people: int = 24, stimuli: int = 12, studies: int = 1000) -> None:
    """Per cent of null studies rejected at 5%, of intervals that cover, and of effects found."""
    for design in DESIGNS:
        rows = {
            f"{design}, slopes {slopes}": trial_rates(design, people, stimuli, slopes, 4 * studies)
            for slopes in (0, 0.5)
        }
        rows[f"{design}, pairs"] = pair_rates(design, people, stimuli, studies)
        print((100 * pd.DataFrame(rows).T).round(1).to_string(), flush=True)


@app.command()
def relabel(data: Path, studies: int = 50) -> None:
    """Per cent of tests that reject at 5%, when a real study gets meaningless conditions."""
    study = Study.of(DataFolder.open(data).clips, Viewing(GazeData()))
    assert study
    findings, rng = Findings.of(study, (), with_found(study, None)), np.random.default_rng(0)
    stimuli = pd.factorize(study.trials["stimulus"])[0]
    for design in DESIGNS[1:]:
        rows = []
        for number in range(studies):
            values = pd.Series(np.where(assign(design, study.people, stimuli, rng), "a", "b"))
            factor = Factor("random", values, ("a", "b"), (("a", "b"),))
            for each in all_contrasts(study, [factor], findings.tested, findings.likenesses):
                kind = "areas" if each.measure.area else "trials"
                kind = kind if each.sides == each.conditions else "pairs"
                rows += [(number, kind, each.p_value, each.p_adjusted)] * bool(each.interval)
        table = pd.DataFrame(rows, columns=["study", "kind", "p", "adjusted"])
        rates = (table["p"] < 0.05).groupby(table["kind"]).mean()
        rates["any after adjustment"] = (table.groupby("study")["adjusted"].min() < 0.05).mean()
        print(design, (100 * rates).round(1).to_dict(), flush=True)


@app.command()
def write(data: Path, people: int = 100, stimuli: int = 100, fixations: int = 20) -> None:
    """A synthetic study with two tasks, right and wrong answers, and three areas."""
    require_vacant(data, "DATA")
    rng, clips, areas = np.random.default_rng(0), [], []
    for stimulus in range(stimuli):
        picture = resize(rng.integers(0, 256, (60, 80, 3), np.uint8), 600, 800)
        write_picture(data / f"{stimulus}.jpg", picture)
        for task in ("find", "count"):
            clips.append({"clip": f"{stimulus}-{task}", "media": f"{stimulus}.jpg", "text": task})
            areas += [
                (f"{stimulus}-{task}", f"area {x}", x, 100, x + 200, 400) for x in (0, 250, 500)
            ]

    units, finds = layout("counterbalanced", people, stimuli, rng)
    trials = {
        "clip": np.char.add(units.stimuli.astype(str), np.where(finds, "-find", "-count")),
        "participant": units.people,
        "correct": assign("mixed", units.people, units.stimuli, rng).astype(int),
    }
    rows = pd.DataFrame({name: values.repeat(fixations) for name, values in trials.items()})
    rows[["x", "y"]] = rng.uniform(1, (799, 599), (len(rows), 2)).round(1)
    rows["duration_ms"] = rng.integers(100, 400, len(rows))
    rows["start_ms"] = 450 * (np.arange(len(rows)) % fixations) + rng.integers(0, 50, len(rows))

    rows.to_csv(data / "fixations.csv", index=False)
    pd.DataFrame(clips).to_csv(data / "clips.csv", index=False)
    columns = ["clip", "area", "x1", "y1", "x2", "y2"]
    pd.DataFrame(areas, columns=columns).to_csv(data / "areas.csv", index=False)
    (data / SYNTHETIC_MARK).write_text("This study is simulated.\n")


if __name__ == "__main__":
    app()
