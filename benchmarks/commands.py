"""How long the commands that train take, from start to end."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.networks import peers
from benchmarks.options import Options
from benchmarks.timing import Reading, command, show, timed, with_workers
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.logs import read_log

_STEPS = 30
_SMALL = ("train.steps=2", "train.batch_size=1", "train.optimizer=adam", "train.log_every=1")
_ADAPTING_S = 120
"""Of video."""


def train(options: Options, preset: str, data: Path, run: Path, *more: str) -> Reading:
    """Its records are new, so that preparing them counts."""
    brief = [f"--set={setting}" for setting in _SMALL * options.small]
    given = "--data", data, "--run", run, "--records", options.new_folder()
    return command("train", preset, *given, *more, *brief)


def trained(options: Options, problem: str) -> Path:
    """A run that is good enough to time."""
    if not (run := options.work / f"run-{problem}").exists():
        data = options.synthetic(problem, 8 if options.small else 24)
        train(options, problem, data, run, f"--set=train.steps={_STEPS}")
    return run


def train_gaze(options: Options) -> None:
    """With its test score, and the frames that the peer trains on in the same time."""
    data, run = options.data or options.synthetic("gaze", 8), options.new_folder()
    ours = {"ours": lambda: train(options, "gaze", data, run)}
    readings = with_workers(peers(options, "gaze", True), 1, ours)
    (own,) = readings.pop("ours")
    scored = [sys.executable, "-m", "tdattn_jax", "eval", str(run), "--json"]
    report = json.loads(subprocess.run(scored, capture_output=True, check=True).stdout)
    frames = [
        f"{own['value'] * r[0]['value']:.0f} frames of {name}" for name, r in readings.items()
    ]
    name = f"train gaze, {len(DataFolder.open(data).clips)} clips"
    show(name, [own], f"s, or {' or '.join(frames)}; test CC {report['metrics']['all/cc']:.3f}")


def adapt(options: Options) -> None:
    """On synthetic video, whose boxes and joints are given, unless --data names other video."""
    data = options.data or options.synthetic("objects", 4 if options.small else _clips(options))
    seconds = sum(clip.sampled_frames(10) for clip in DataFolder.open(data).clips) / 10
    reading = train(options, "objects", data, options.new_folder(), "--init", "objects-base")
    show(f"train objects --init objects-base, {seconds:.0f} s of video", [reading], "s")


def _clips(options: Options) -> int:
    (clip,) = DataFolder.open(options.synthetic("objects", 1)).clips
    return round(10 * _ADAPTING_S / clip.sampled_frames(10))


def demo(options: Options) -> None:
    """`make train` in an empty folder, with this environment in place of its own."""
    (folder := options.new_folder()).mkdir()
    make = ["make", "-C", folder, "-f", Path(__file__).parents[1] / "Makefile", "-o", ".venv/.cpu"]
    make += ["train", f"BIN={Path(sys.executable).parent}"]
    if options.small:
        command("synth", "objects", folder / "data" / "synthetic-objects", "--clips", 10)
        make.append(f"SET={' '.join(_SMALL)}")
    show("make train", [timed(list(map(str, make)))], "s")


def training(options: Options) -> None:
    """`prepare`, `train` and `eval`. Two sizes of data show whether the memory grows."""
    show("tdattn --help", [command("--help") for _ in range(options.rounds)], "s")
    for problem in options.problems:
        sizes = {
            n: options.synthetic(problem, n) for n in ((8, 16) if options.small else (24, 240))
        }
        for clips, data in sizes.items():
            reading = command("prepare", problem, "--data", data, "--records", options.new_folder())
            show(f"prepare {problem}, {clips} clips", [reading], "s")

        _steady(options, problem, sizes[min(sizes)])
        command("eval", run := trained(options, problem))  # It compiles.
        for clips, data in sizes.items():
            reading = command("eval", run, "--data", data)
            show(f"eval {problem}, the test split of {clips} clips", [reading], "s")


def _steady(options: Options, problem: str, data: Path) -> None:
    waits = []

    def rate() -> Reading:
        run = options.new_folder()
        whole = train(options, problem, data, run, f"--set=train.steps={_STEPS}")
        lines = [line for line in read_log(run) if "loss" in line][1:]
        waits.append({"value": 100 * max(line["input_wait"] for line in lines)})
        return whole | {"value": statistics.mean(line["frames_per_s"] for line in lines)}

    readings = with_workers(peers(options, problem, True), options.rounds, {"ours": rate})
    show(f"train {problem}, steady", readings.pop("ours"), "frames/s", readings)
    show(f"train {problem}, input_wait", waits, "%")
