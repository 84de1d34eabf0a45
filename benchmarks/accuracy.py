"""How long the default and the published network train before they reach the same score."""

from pathlib import Path

import numpy as np

from benchmarks.commands import train
from benchmarks.options import Options
from tdattn_jax.runs.logs import read_log
from tdattn_jax.runs.run import Run

_SETTINGS = {
    "objects": ("train.steps=270", "train.eval_every=30"),
    "objects-paper": ("train.steps=120", "train.eval_every=60", "train.batch_size=2"),
    "gaze": ("train.steps=200", "train.eval_every=20"),
    "gaze-paper": ("train.steps=160", "train.eval_every=40"),
}


def curve(options: Options, preset: str, data: Path) -> list[tuple[float, float]]:
    """Minutes of training steps, compilation included, and the validation score after them."""
    run = options.new_folder()
    train(options, preset, data, run, *(f"--set={setting}" for setting in _SETTINGS[preset]))
    opened, minutes, points = Run.open(run), 0.0, []
    config, score = opened.config, f"val/{opened.problem.headline}"
    frames = config.train.log_every * (config.train.batch_size or 0) * config.data.clip_length
    for line in read_log(run):
        if score in line:
            points.append((minutes, line[score]))
        else:
            minutes += frames / line["frames_per_s"] / 60
    print(f"{preset:14}", "; ".join(f"{s:.3f} at {m:.1f} min" for m, s in points), flush=True)
    return points


def accuracy(options: Options) -> None:
    for problem in options.problems:
        _compare(options, problem, options.data or options.synthetic(problem, 240))


def _compare(options: Options, problem: str, data: Path) -> None:
    curves = {name: np.array(curve(options, name, data)) for name in (problem, f"{problem}-paper")}
    shared = min(points[:, 1].max() for points in curves.values())
    for name, points in curves.items():
        print(f"{name} reaches {shared:.3f} within {points[points[:, 1] >= shared][0, 0]:.1f} min")
