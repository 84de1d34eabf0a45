"""The bare networks beside PyTorch's. It needs no data, no TensorFlow and no PyAV."""

from typing import Any

from benchmarks.options import Options
from benchmarks.timing import show, with_workers
from tdattn_jax.configs.loading import PRESETS, load_config
from tdattn_jax.configs.objects import DETECTOR, Perception

_FRAMES = {"objects": 8, "gaze": 5}
"""Of a clip, in each paper."""
_CLIPS = {"objects": 4, "objects-paper": 2, "gaze-paper": 1}
"""A training step's clips on a CPU, where all the contenders must fit in memory together."""
_BACKBONES = ("resnet18", "resnet50", "dinov2-small")


def peers(options: Options, problem: str, training: bool) -> dict[str, tuple[Any, ...]]:
    """The published network in PyTorch, in each precision that this machine is good at."""
    machine, clips = options.machine, _clips(options, f"{problem}-paper", training)
    work = "peers.network", problem, training, clips, 1 if options.small else _FRAMES[problem]
    specs: dict[str, tuple[Any, ...]] = {f"PyTorch {k}": (*work, k) for k in machine.precisions}
    if machine.platform == "gpu":
        specs[f"torch.compile {machine.precision}"] = *work, machine.precision, True
    return specs


def networks(options: Options) -> None:
    for problem in options.problems:
        presets = [name for name in options.chosen(PRESETS) if load_config(name).problem == problem]
        for step in options.steps if presets else ():
            theirs = peers(options, problem, step == "training")
            ours = {
                f"{name} {step}, {kind}": _ours(options, name, step == "training", kind)
                for name in presets
                for kind in options.machine.precisions
            }
            readings = with_workers(theirs | ours, options.rounds)
            for name in theirs:
                show(f"{problem}-paper {step}, {name}", readings[name], "frames/s")
            for name in ours:
                show(name, readings[name], "frames/s", {peer: readings[peer] for peer in theirs})


def detector(options: Options) -> None:
    """One key frame, beside the same model in transformers."""
    from tdattn_jax.perception.owl_model import detector_folder

    size = (64, 64) if options.small else Perception().detector_size
    work, kinds = (str(detector_folder(DETECTOR)), size), options.machine.precisions
    theirs = {f"PyTorch {kind}": ("peers.detector", *work, kind) for kind in kinds}
    ours = {"ours": ("ours.detector", *work, options.machine.precision)}
    readings = with_workers(theirs | ours, options.rounds)
    name = f"detector, {size[1]}×{size[0]}, {options.machine.precision}"
    show(name, readings.pop("ours"), "frames/s", readings)


def backbones(options: Options) -> None:
    """Each default preset's training step with each backbone, beside its own."""
    for problem in options.problems:
        step = _ours(options, problem, True, "float32")
        specs = {name: (*step, f"model.backbone={name}") for name in _BACKBONES}
        readings = with_workers(specs, options.rounds)
        default = {_BACKBONES[0]: readings[_BACKBONES[0]]}
        for name in _BACKBONES:
            show(f"{problem} training, {name}", readings[name], "frames/s", default)


def _ours(options: Options, preset: str, training: bool, precision: str) -> tuple[Any, ...]:
    spec = "ours.network", preset, training, _clips(options, preset, training)
    return (*spec, 1, precision, "data.size=[64,64]") if options.small else (*spec, 0, precision)


def _clips(options: Options, preset: str, training: bool) -> int:
    if options.machine.platform != "cpu":
        return 8
    return _CLIPS.get(preset, 2) if training and not options.small else 1
