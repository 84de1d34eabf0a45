"""A clip: one piece of media, its text, and its rows of every table."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from tdattn_jax.media import pictures
from tdattn_jax.media.frames import Frame, MediaInfo, read_frames, sample

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    media: Path
    text: str
    fps: float | None = None
    """The rate of a folder of frames."""
    projection: str = "flat"
    split: str = "test"
    subject: str = ""
    groups: Mapping[str, str] = field(default_factory=dict)
    """The further columns of `clips.csv`."""
    info: MediaInfo = MediaInfo(0, 0, 0, 0)
    """Known for the clips of a data folder."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By the table's name. A table with no rows for this clip is absent."""
    root: Path = Path()
    """The folder that the paths in its tables start from."""

    @property
    def is_picture(self) -> bool:
        return self.info.frames == 1 or pictures.is_picture(self.media)

    def locate(self, written: str) -> Path:
        return located(self.root, written)

    def frames(self, fps: float, preferred: Collection[int] = ()) -> Iterator[Frame]:
        return sample(read_frames(self.media, self.fps), fps, preferred)

    def sampled_frames(self, fps: float) -> int:
        """About how many frames `frames` gives."""
        return max(1, min(self.info.frames, round(self.info.duration_s * fps)))


def located(root: Path, written: str) -> Path:
    """A path as a table gives it: absolute or relative, with either kind of slash."""
    return root / Path(written.replace("\\", "/"))
