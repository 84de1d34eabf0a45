"""Times everything that a user waits for. Ratios are to the PyTorch peer, in alternating rounds."""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.options import Options
from benchmarks.timing import Machine, built_in_runs
from tdattn_jax.cli.process import restart_with_huge_pages, set_up_process
from tdattn_jax.configs.loading import PRESETS, SCHEMAS

PARTS = {
    "networks": ("networks", "each preset's bare network"),
    "detector": ("networks", "one key frame of the detector"),
    "video": ("prediction", "predict objects-base, from a 720p file to its overlay"),
    "live": ("prediction", "one live frame"),
    "photo": ("prediction", "one photo through each built-in run, and each further one"),
    "train-gaze": ("commands", "train gaze on --data, with its test score"),
    "adapt": ("commands", "train objects --init objects-base on two minutes of video"),
    "demo": ("commands", "make train"),
    "training": ("commands", "prepare, train and eval, on two sizes of data"),
    "perception": ("stages", "flow, people and detection, one by one"),
    "pipeline": ("stages", "the input pipeline and the metrics"),
    "export": ("stages", "exported models on ONNX Runtime and OpenVINO"),
    "backbones": ("networks", "a training step with each backbone"),
    "accuracy": ("accuracy", "the default and the published network's time to one score"),
}
"""The module that has each part's function, and what it times. Only the chosen are imported."""
_GROUPS = {"prediction": ("video", "live", "photo"), "stages": ("perception", "pipeline")}
_DEFAULT = ("networks", "detector", "prediction")
_STEPS = ("training", "inference")


def main() -> None:
    given = _parser().parse_args()
    parts = [part for name in given.part or _DEFAULT for part in _GROUPS.get(name, [name])]
    restart_with_huge_pages()  # The peer inherits the same settings.
    set_up_process()
    machine = Machine.find()
    print(f"{machine} Medians and ranges of {given.rounds} rounds.", flush=True)
    if given.small:
        print("With --small, the figures only show that each part runs.", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        choices = given.problem or list(SCHEMAS), given.only or (), given.step or _STEPS
        inputs = given.video, given.photos, given.data
        options = Options(machine, Path(folder), *choices, given.rounds, given.small, *inputs)
        for part in parts:
            module = importlib.import_module(f"benchmarks.{PARTS[part][0]}")
            getattr(module, part.replace("-", "_"))(options)


def _parser() -> argparse.ArgumentParser:
    listed = [f"  {name:11} {purpose}" for name, (_, purpose) in PARTS.items()]
    listed += [f"  {name:11} the parts {', '.join(parts)}" for name, parts in _GROUPS.items()]
    parser = argparse.ArgumentParser(
        "make bench ARGS=",
        description=__doc__,
        epilog="\n".join(["parts:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def several(option: str, choices: list[str], purpose: str) -> None:
        parser.add_argument(option, action="append", choices=choices, metavar="NAME", help=purpose)

    several("--part", [*PARTS, *_GROUPS], f"see below; default: {', '.join(_DEFAULT)}")
    several("--problem", list(SCHEMAS), "objects or gaze; default: both")
    several("--only", [*PRESETS, *built_in_runs()], "a preset or a built-in run; default: all")
    several("--step", list(_STEPS), "of the networks, training or inference; default: both")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="tiny inputs, to see that it runs")
    parser.add_argument("--video", type=Path, help="footage of a person; default: a synthetic clip")
    parser.add_argument("--photos", type=Path, help="a folder; default: the video's first frames")
    parser.add_argument("--data", type=Path, help="to train on; default: synthetic clips")
    return parser


main()
