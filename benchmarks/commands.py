"""What a user waits for at the command line, on synthetic data of two sizes."""

import itertools
import statistics
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.timing import Reading, alternate, command, show, worker
from tdattn_jax.media.frames import read_frames, sample
from tdattn_jax.media.pictures import resize, write_picture
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.runs.logs import read_log

_STEPS = 30


def train(preset: str, data: Path, run: Path, *settings: str) -> Reading:
    return command("train", preset, "--data", data, "--run", run, *(f"--set={s}" for s in settings))


def trained(problem: str, work: Path) -> Path:
    """A run that is good enough to time."""
    if not (run := work / f"run-{problem}").exists():
        command("synth", problem, work / problem, "--clips", 24)
        train(problem, work / problem, run, f"train.steps={_STEPS}")
    return run


def footage(source: Path, work: Path, frames: int, height: int) -> Path:
    """`source` at 10 frames a second and 16:9, played again and again."""
    if not (path := work / f"footage-{frames}-{height}.mp4").exists():
        loops = (frame for _ in itertools.count() for frame in sample(read_frames(source), 10))
        with closing(VideoWriter(path, 10)) as video:
            for index, frame in enumerate(itertools.islice(loops, frames)):
                video.write(resize(frame.rgb, height, height * 16 // 9), index / 10)
    return path


def training(problem: str, work: Path, rounds: int) -> None:
    data, names = work / problem, (work / f"{problem}-{number}" for number in itertools.count())
    trained(problem, work)
    show("tdattn --help", [command("--help") for _ in range(rounds)], "s")
    command("synth", problem, large := next(names), "--clips", 240)
    for folder, clips in ((data, 24), (large, 240)):
        show(
            f"tdattn prepare {problem}, {clips} clips",
            [command("prepare", problem, "--data", folder, "--records", next(names))],
            "s",
        )
    totals, waits, clips = [], [], 4 if problem == "objects" else 1

    def steady() -> Reading:
        run = next(names)
        totals.append(train(problem, data, run, f"train.steps={_STEPS}"))
        lines = [line for line in read_log(run)[1:] if "loss" in line]
        waits.append({"value": 100 * max(line["input_wait"] for line in lines)})
        return totals[-1] | {"value": statistics.mean(line["frames_per_s"] for line in lines)}

    with (
        worker("peer", problem, True, clips, "bfloat16", False) as half,
        worker("peer", problem, True, clips, "float32", False) as full,
    ):
        readings = alternate({"float32": full, "ours": steady, "bfloat16": half}, rounds)
    show(f"tdattn train {problem}, steady", readings.pop("ours"), "frames/s", readings)
    show(f"tdattn train {problem}, input_wait", waits, "%")
    show(f"tdattn train {problem}, {_STEPS} steps in all", totals, "s")
    command("eval", trained(problem, work))  # It compiles.
    for folder, clips in ((data, 2), (large, 20)):
        show(
            f"tdattn eval {problem}, {clips} clips",
            [command("eval", trained(problem, work), "--data", folder)],
            "s",
        )


def prediction(problem: str, work: Path, rounds: int, source: Path) -> None:
    run, outs = trained(problem, work), (work / f"out-{problem}-{n}" for n in itertools.count())

    def predict(media: Path, *options: str) -> Reading:
        text = f"make tea for {(out := next(outs)).name}"  # A new one each time.
        return command("predict", run, media, "--text", text, "--out", out, *options)

    def rate(frames: int, height: int, *options: str) -> Reading:
        reading = predict(footage(source, work, frames, height), *options)
        return reading | {"value": frames / reading["value"]}

    write_picture(picture := work / "picture.jpg", next(read_frames(source)).rgb)
    for first in (picture, footage(source, work, 20, 432)):
        predict(first)
    show(f"tdattn predict {problem}, one picture", [predict(picture) for _ in range(rounds)], "s")
    with ExitStack() as workers:
        peers = {
            p: workers.enter_context(worker("peer", problem, False, 1, p, False))
            for p in ("float32", "bfloat16")
        }
        readings = alternate(
            peers | {"ours": lambda: rate(1400, 432, "--boxes", "none", "--poses", "none")}, rounds
        )
    show(
        f"tdattn predict {problem}, 1400 frames, network",
        readings.pop("ours"),
        "frames/s",
        readings,
    )
    for frames in (100, 1000):
        show(
            f"tdattn predict {problem}, {frames} 720p frames, all", [rate(frames, 720)], "frames/s"
        )
