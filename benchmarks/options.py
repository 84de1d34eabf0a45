"""What every part of the benchmark is told."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import Machine, built_in_runs, command


@dataclass(frozen=True)
class Options:
    machine: Machine
    work: Path
    """A temporary folder."""
    problems: Sequence[str]
    only: Sequence[str]
    """Presets or built-in runs. Empty for all."""
    steps: Sequence[str]
    """`training`, `inference` or both."""
    rounds: int
    small: bool
    video: Path | None
    photos: Path | None
    data: Path | None
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def chosen(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.only or name in self.only]

    @property
    def runs(self) -> list[str]:
        return self.chosen(built_in_runs())

    def new_folder(self) -> Path:
        return self.work / f"folder-{next(self._numbers)}"

    def synthetic(self, problem: str, clips: int) -> Path:
        if not (data := self.work / f"{problem}-{clips}").exists():
            command("synth", problem, data, "--clips", clips)
        return data

    @functools.cached_property
    def source(self) -> Path:
        """The video that footage is made of."""
        return self.video or self.synthetic("objects", 1) / "videos" / "0000.mp4"
