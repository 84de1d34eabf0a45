"""A clip: one piece of media, its text, and its rows of every table."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tdattn_jax.data.names import located
from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.media import pictures
from tdattn_jax.media.frames import Frame, MediaInfo, read_frames, sample
from tdattn_jax.media.live import Live

SPLITS = ("train", "val", "test")
AUTO, NONE = "auto", "none"
Source: TypeAlias = pd.DataFrame | str
"""A table's rows, `auto` for an estimate, or `none`."""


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
    info: MediaInfo = field(default=MediaInfo(0, 0, 0, 0))
    """Known for the clips of a data folder."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By the table's name. A table with no rows for this clip is absent."""
    root: Path = Path()
    """The folder that the paths in its tables start from."""
    live: Live | None = None
    """The camera or stream that stands in for `media`."""
    candidates: "Clip | None" = None
    """The same clip with the boxes to choose among, where they are not its own."""
    embeddings: Path | None = None
    """The file with the detector's view of the objects in its `boxes`, if it was drafted."""
    sources: Mapping[str, Source] = field(default_factory=dict)
    """The `boxes`, `poses` or `people` that the user chose instead of its own."""

    @property
    def is_picture(self) -> bool:
        return self.info.frames == 1 or pictures.is_picture(self.media)

    @property
    def spherical(self) -> bool:
        return self.projection == EQUIRECTANGULAR

    def columns(self, with_split: bool) -> dict[str, Any]:
        """Its row of `clips.csv`, without its name and the blank cells."""
        names = ["media", "text", "fps", "projection", "subject", *["split"] * with_split]
        return {name: value for name in names if (value := getattr(self, name))} | dict(self.groups)

    def locate(self, written: str) -> Path:
        return located(self.root, written)

    def frames(self, fps: float, preferred: Collection[int] = ()) -> Iterator[Frame]:
        return sample(
            self.live.frames() if self.live else read_frames(self.media, self.fps), fps, preferred
        )

    def sampled_frames(self, fps: float) -> int:
        """About how many frames `frames` gives."""
        return max(1, min(self.info.frames, round(self.info.duration_s * fps)))
