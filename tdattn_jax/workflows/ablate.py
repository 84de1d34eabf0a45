"""`tdattn ablate`: a preset with one part changed at a time, over several seeds."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
from scipy import stats

from tdattn_jax.configs.loading import Request, flatten, read_toml, updated
from tdattn_jax.configs.schema import AUTO, Config
from tdattn_jax.core.intervals import Units, mean_interval, paired_test, widened
from tdattn_jax.core.metrics import scale_of
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.table_writing import write_table
from tdattn_jax.media.copies import content_id
from tdattn_jax.reports.pages import interval
from tdattn_jax.runs.run import open_runs
from tdattn_jax.system.errors import UserError, suggestion
from tdattn_jax.system.files import write_text
from tdattn_jax.system.logs import logger
from tdattn_jax.system.results import output_folder, results_folder
from tdattn_jax.system.text_files import read_json
from tdattn_jax.workflows.evaluate import Evaluation, evaluate
from tdattn_jax.workflows.folds import train_folds
from tdattn_jax.workflows.prepare import fit_problem
from tdattn_jax.workflows.train import Job, train

_FULL = "full"


def variants(config: Config, only: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The changes of each variant that differs from the config, after the config itself."""
    listed = read_toml(Path(__file__).with_name("ablations.toml"))[config.problem]
    now = flatten(config)
    for name in set(only) - listed.keys() - {_FULL}:
        raise UserError(f"'{name}' is not an ablation. {suggestion(name, listed)}")

    def value(key: str, listed: Any) -> Any:
        """`{ without = [...] }` takes items out of a list."""
        if isinstance(listed, dict):
            return [item for item in now[key] if item not in listed["without"]]
        return listed

    chosen = {
        name: {key: value(key, each) for key, each in changes.items()}
        for name, changes in listed.items()
        if name in only or not only
    }
    return {_FULL: {}} | {n: c for n, c in chosen.items() if any(now[key] != c[key] for key in c)}


def with_fixed_switches(config: Config, fitted: Config) -> Config:
    """A switch that is left at `auto` could follow a variant's change, and make it two."""
    now = flatten(config)
    switches = {key: value for key, value in flatten(fitted).items() if isinstance(value, bool)}
    return updated(config, {key: on for key, on in switches.items() if now[key] == AUTO})


def ablate(
    config: Config,
    folder: DataFolder,
    out: Path,
    job: Job,
    seeds: int,
    only: Sequence[str],
    folds: int | None,
) -> str:
    """Returns the table that it writes. The same call again goes on where it stopped."""
    fitted = fit_problem(config, folder).config
    rows, chosen, config = [], variants(fitted, only), with_fixed_switches(config, fitted)
    by_stimulus = []
    if not folds:
        folder.require_split("test")
    with output_folder(out):
        for seed in range(config.train.seed, config.train.seed + seeds):
            for name, changes in chosen.items():
                logger.info(f"Ablation '{name}', seed {seed}")
                varied = updated(config, changes | {"train.seed": seed})
                result = _result(varied, folder, path := out / name / f"seed-{seed}", job, folds)
                rows.append({"variant": name, "seed": seed, **result["metrics"]})
                by_stimulus += [{"variant": name, **row} for row in result["by_stimulus"]]
        table = pd.DataFrame(rows)
        text = as_markdown(table, pd.DataFrame(by_stimulus), open_runs(path)[0].problem.headline)
        with results_folder(out, "ablate") as temporary:
            write_table(temporary / "runs.csv", table.to_dict("records"))
            write_text(temporary / "table.md", text)
    return text


def _result(
    config: Config, folder: DataFolder, path: Path, job: Job, folds: int | None
) -> dict[str, Any]:
    """The evaluation's report, and the headline metric on each stimulus."""
    request = Request(config)  # Every value is meant: a run with another one is refused.
    if folds:
        train_folds(request, folder, path, job, folds)
    else:
        train(request, folder, path, job)
    runs = open_runs(path)
    result = path / f"test-{runs[0].config.train.steps}.json"
    if not result.exists() or "by_stimulus" not in read_json(result):
        evaluation = evaluate(runs, folder, "test", job.devices, baselines=False)
        values = dataclasses.asdict(evaluation.report) | {"by_stimulus": _by_stimulus(evaluation)}
        write_text(result, json.dumps(values))
    jax.clear_caches()  # Or memory would grow with every variant.
    return read_json(result)


def _by_stimulus(evaluation: Evaluation) -> list[dict[str, Any]]:
    scores = evaluation.scores[evaluation.headline].dropna()
    stimuli = {clip.name: content_id(clip.media) for clip in evaluation.clips}
    groups = scores.groupby(scores.index.get_level_values(0).map(stimuli).rename("stimulus"))
    return groups.agg(score="mean", frames="count").reset_index().to_dict("records")


def as_markdown(table: pd.DataFrame, by_stimulus: pd.DataFrame, headline: str) -> str:
    """Means over the seeds. A ± is Student's 95% margin from the variants' pooled spread between
    seeds. The last two columns are `eval`'s intervals over stimuli, widened by that margin.
    """
    others = ("ray_accuracy", "subtask_accuracy", "correct/cc", "incorrect/cc", "difference_cc")
    metrics = [headline, *(name for name in (*others, "task_difference_cc") if name in table)]
    by_variant = table.groupby("variant", sort=False)[metrics]
    means, seeds = by_variant.mean(), table["seed"].nunique()
    margins = stats.t.ppf(0.975, len(table) - len(means)) * (by_variant.var().mean() / seeds) ** 0.5

    def cell(value: float, margin: float, sign: str = "") -> str:
        return (
            "–" if pd.isna(value) else f"{value:{sign}z.3f}" + f" ± {margin:.3f}" * pd.notna(margin)
        )

    scores = by_stimulus.pivot_table("score", "stimulus", "variant").dropna()
    frames = by_stimulus.groupby("stimulus")["frames"].mean()[scores.index].to_numpy()
    scale, seed_margin = scale_of(headline), np.nan_to_num(margins[headline])

    def intervals(name: str) -> list[str]:
        own = Units(scores[name].to_numpy(), frames)
        gain = paired_test(Units((scores[name] - scores[_FULL]).to_numpy(), frames), scale)
        return [
            interval(widened(mean_interval(own, scale), own.mean, seed_margin, scale)),
            interval(widened(gain.interval, gain.difference, seed_margin * 2**0.5))
            * (name != _FULL),
        ]

    last = [f"{what}, 95% over {len(scores)} stimuli" for what in (headline, "change")]
    rows = [["variant", headline, "change", *metrics[1:], *last], ["---"] * (len(metrics) + 4)]
    for name, row in means.iterrows():
        first, *rest = (cell(row[metric], margins[metric]) for metric in metrics)
        change = cell(row[headline] - means[headline][_FULL], margins[headline] * 2**0.5, "+")
        rows.append([name, first, "" if name == _FULL else change, *rest, *intervals(name)])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
