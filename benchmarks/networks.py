"""The bare networks beside PyTorch's. It needs no data, no TensorFlow and no PyAV."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from benchmarks.timing import Reading, alternate, show, worker

_ON_GPU = bool(shutil.which("nvidia-smi"))
_PRECISION = "bfloat16" if _ON_GPU else "float32"
_CLIPS = {"objects": 4, "objects-paper": 2, "gaze": 2, "gaze-paper": 1}
"""A step's clips on a CPU, where all the contenders must fit in memory together."""
_BACKBONES = ("resnet18", "resnet50", "dinov2-small")


def run(problem: str, training: bool, rounds: int) -> None:
    paper = f"{problem}-paper"
    clips = {
        name: (8 if _ON_GPU else count) if training or _ON_GPU else 1
        for name, count in _CLIPS.items()
    }
    peers = {
        kind: ("peer", problem, training, clips[paper], kind, False)
        for kind in ("float32", "bfloat16")
    }
    if _ON_GPU:
        peers["compiled bfloat16"] = ("peer", problem, training, clips[paper], "bfloat16", True)
    ours = {name: ("ours", name, training, clips[name], _PRECISION) for name in (problem, paper)}
    readings = _timed(peers | ours | {"peak": ("peak",)}, rounds)
    work = "training step" if training else "inference"
    for name in peers:
        show(f"PyTorch {paper} {work}, {name}", readings[name], "frames/s")
    for name in ours:
        for reading, peak in zip(readings[name], readings["peak"], strict=True):
            reading["of_peak"] = reading["flops"] / peak["flops"]
        show(f"{name} {work}", readings[name], "frames/s", {peer: readings[peer] for peer in peers})


def backbones(problem: str, rounds: int) -> None:
    """The default preset's training step with each backbone, beside its own."""
    step = "ours", problem, True, 8 if _ON_GPU else _CLIPS[problem], _PRECISION
    readings = _timed({name: (*step, f"model.backbone={name}") for name in _BACKBONES}, rounds)
    default = {_BACKBONES[0]: readings[_BACKBONES[0]]}
    for name in _BACKBONES:
        show(f"{problem} training step, {name}", readings[name], "frames/s", default)


def _timed(specs: Mapping[str, tuple[Any, ...]], rounds: int) -> dict[str, list[Reading]]:
    with ExitStack() as workers:
        return alternate({n: workers.enter_context(worker(*s)) for n, s in specs.items()}, rounds)
