"""Times everything that a user waits for. Ratios are to the PyTorch peer, in alternating rounds."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import networks
from tdattn_jax.cli.process import restart_with_huge_pages, set_up_process

PARTS = ("networks", "backbones", "training", "prediction", "stages", "export")


def main() -> None:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument(
        "--part",
        action="append",
        choices=(*PARTS, "accuracy"),
        help="default: all but accuracy, an hour's work",
    )
    parser.add_argument(
        "--problem", action="append", choices=("objects", "gaze"), help="default: both"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--video", type=Path, help="real footage of a person; default: a synthetic clip"
    )
    parser.add_argument("--data", type=Path, help="for accuracy; default: synthetic clips")
    options = parser.parse_args()
    parts, rounds = options.part or PARTS, options.rounds
    restart_with_huge_pages()  # The peer inherits the same settings.
    set_up_process()
    print(f"{platform.machine()}, {os.cpu_count()} cores. Medians and ranges of {rounds} rounds.")
    with tempfile.TemporaryDirectory() as folder:
        for problem in options.problem or ("objects", "gaze"):
            for training in (True, False) if "networks" in parts else ():
                networks.run(problem, training, rounds)
            if "backbones" in parts:
                networks.backbones(problem, rounds)
            if "accuracy" in parts:
                from benchmarks import accuracy

                accuracy.run(problem, Path(folder), options.data)
            if set(parts) - {"networks", "backbones", "accuracy"}:
                _with_data(problem, parts, Path(folder), rounds, options.video)


def _with_data(
    problem: str, parts: tuple[str, ...], work: Path, rounds: int, video: Path | None
) -> None:
    from benchmarks import commands, stages

    commands.trained(problem, work)
    source = video or work / problem / "videos" / "0000.mp4"
    if "training" in parts:
        commands.training(problem, work, rounds)
    if "prediction" in parts:
        commands.prediction(problem, work, rounds, source)
    if "stages" in parts:
        if problem == "objects":
            stages.perception(work, source)
        stages.live(problem, work, source)
        stages.pipeline(problem, work)
    if "export" in parts:
        stages.exported(problem, work, rounds)


main()
