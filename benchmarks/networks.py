"""The bare networks beside PyTorch's. It needs no data, no TensorFlow and no PyAV."""

import shutil
from contextlib import ExitStack

from benchmarks.timing import alternate, show, worker

_CLIPS = {"objects": 4, "objects-paper": 2, "gaze": 2, "gaze-paper": 1}
"""A step's clips on a CPU, where all the contenders must fit in memory together."""


def run(problem: str, training: bool, rounds: int) -> None:
    on_gpu, paper = bool(shutil.which("nvidia-smi")), f"{problem}-paper"
    precision = "bfloat16" if on_gpu else "float32"
    clips = {
        name: (8 if on_gpu else count) if training or on_gpu else 1
        for name, count in _CLIPS.items()
    }
    peers = {
        kind: ("peer", problem, training, clips[paper], kind, False)
        for kind in ("float32", "bfloat16")
    }
    if on_gpu:
        peers["compiled bfloat16"] = ("peer", problem, training, clips[paper], "bfloat16", True)
    ours = {name: ("ours", name, training, clips[name], precision) for name in (problem, paper)}
    with ExitStack() as workers:
        specs = peers | ours | {"peak": ("peak",)}
        readings = alternate(
            {n: workers.enter_context(worker(*s)) for n, s in specs.items()}, rounds
        )
    work = "training step" if training else "inference"
    for name in peers:
        show(f"PyTorch {paper} {work}, {name}", readings[name], "frames/s")
    for name in ours:
        for reading, peak in zip(readings[name], readings["peak"], strict=True):
            reading["of_peak"] = reading["flops"] / peak["flops"]
        show(f"{name} {work}", readings[name], "frames/s", {peer: readings[peer] for peer in peers})
