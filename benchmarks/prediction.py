"""What a user of the built-in runs waits for."""

import itertools
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

import tdattn_jax
from benchmarks.networks import peers
from benchmarks.options import Options
from benchmarks.timing import Reading, command, show, with_workers
from tdattn_jax.media.frames import read_frames, sample
from tdattn_jax.media.pictures import in_folder, resize, write_picture
from tdattn_jax.media.video import VideoWriter

_FPS, _TEXT = 10, "make tea"
_FURTHER_PHOTOS = 8


def footage(options: Options, frames: int) -> Path:
    """The source at 720p and 10 frames a second, played again and again."""
    if not (path := options.work / f"footage-{frames}.mp4").exists():
        source = options.source
        loops = (frame for _ in itertools.count() for frame in sample(read_frames(source), _FPS))
        with closing(VideoWriter(path, _FPS)) as video:
            for index, frame in enumerate(itertools.islice(loops, frames)):
                video.write(resize(frame.rgb, 720, 1280), index / _FPS)
    return path


def video(options: Options) -> None:
    """From a 720p file to its overlay. Two lengths show whether the memory grows."""
    (short, long), theirs = (2, 4) if options.small else (30, 300), peers(options, "objects", False)

    def rate(frames: int) -> Reading:
        reading = _predict(options, "objects-base", footage(options, frames))
        return reading | {"value": frames / reading["value"]}

    rate(2)  # It compiles.
    ours = {"short": lambda: rate(short), "long": lambda: rate(long)}
    readings = with_workers(theirs, options.rounds, ours)
    pairs = zip(readings["short"], readings["long"], strict=True)
    steady = [
        {"value": (long - short) / (long / b["value"] - short / a["value"])} for a, b in pairs
    ]
    rows = {f"{short} frames": readings.pop("short"), f"{long} frames": readings.pop("long")}
    for name, own in (rows | {"without start-up": steady}).items():
        show(f"predict objects-base, 720p, {name}", own, "frames/s", readings)


def live(options: Options) -> None:
    """Frames come at a camera's pace, and every stage is on."""
    frames = [each.rgb for each in read_frames(footage(options, 4 if options.small else 100))]
    for run in options.only or [name for name in options.runs if name.endswith("-base")]:
        model = tdattn_jax.load(run)
        warming = model.stream(_TEXT, wait=True)  # Stages load as the footage first needs them.
        for second, rgb in enumerate(frames[::_FPS]):
            warming.step(rgb, second)
        stream = model.stream(_TEXT)

        def step(numbered: tuple[int, np.ndarray], stream: Any = stream) -> None:
            stream.step(numbered[1], numbered[0] / _FPS)

        latency(f"{run}, one live 720p frame", step, enumerate(frames * 2), 1 / _FPS)


def photo(options: Options) -> None:
    """The whole command for one photo with a new text, and what each further photo adds to it."""
    folder, further = options.new_folder(), 1 if options.small else _FURTHER_PHOTOS
    folder.mkdir()
    if options.photos:
        for file in in_folder(options.photos)[: 1 + further]:
            shutil.copy(file, folder)
    else:
        for frame in itertools.islice(read_frames(options.source), 1 + further):
            write_picture(folder / f"{frame.index}.jpg", frame.rgb)
    first, *others = in_folder(folder)

    for run in options.runs:
        _predict(options, run, first)  # It compiles.
        ones, each = [], []
        for _ in range(options.rounds):
            ones.append(_predict(options, run, first))
            more = _predict(options, run, folder)["value"] - ones[-1]["value"]
            each.append({"value": more / len(others)})
        show(f"predict {run}, one photo", ones, "s")
        show(f"predict {run}, each further photo", each, "s")


def latency(
    name: str, call: Callable[[Any], object], items: Iterable[Any], pace_s: float = 0
) -> None:
    """Without the first call, which compiles."""
    times = []
    for item in items:
        start = time.perf_counter()
        call(item)
        times.append(time.perf_counter() - start)
        time.sleep(max(0, pace_s - times[-1]))
    median, worst = 1000 * np.percentile(times[1:], [50, 99])
    print(f"{name:46} median {median:.3g} ms; 99th percentile {worst:.3g} ms", flush=True)


def _predict(options: Options, run: str, media: Path) -> Reading:
    out = options.new_folder()
    text = f"{_TEXT} for {out.name.rpartition('-')[2]}"  # A new one each time.
    return command("predict", run, media, "--text", text, "--out", out)
