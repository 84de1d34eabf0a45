"""What is known of a piece of media without decoding it all."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class MediaInfo:
    """The size and the length that a player shows."""

    width: int
    height: int
    frames: int
    duration_s: float
    projection: str | None = None
    """`equirectangular` if the file is tagged as 360°; None if it does not say."""
    stored: tuple[int, int, float] | None = field(default=None, compare=False, repr=False)
    """A video's width, height and duration as its header and packets state them."""

    @property
    def fingerprint(self) -> dict[str, float]:
        """For a data folder's identity: facts of the file, whichever way it is shown."""
        width, height, duration_s = self.stored or (self.width, self.height, self.duration_s)
        return {"width": width, "height": height, "frames": self.frames, "duration_s": duration_s}
