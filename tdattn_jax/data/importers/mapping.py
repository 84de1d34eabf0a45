"""How an eye tracker's table is laid out. Each docstring is the key's entry in the manual."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, ValidationError

from tdattn_jax.configs.loading import parse_setting, read_toml
from tdattn_jax.configs.schema import Section
from tdattn_jax.system.errors import UserError, suggestion

READY = {path.stem: path for path in sorted(Path(__file__).with_name("mappings").glob("*.toml"))}
Names = str | tuple[str, ...]
"""A column, or several spellings of one."""
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
TimeUnit = Literal["s", "ms", "us"]


class TrackerMapping(Section):
    participant: Names = "participant"
    """Column. Without it, each file is one participant, named by the file or, where file names
    repeat, by its folder or its path."""
    restarts: Names = ()
    """Column of a counter that starts again for each participant."""
    stimulus: Names = ("stimulus", "clip")
    """Column that names the media, or a clip of `--media`. Without it, the file's name does."""
    question: Names = ("question", "text")
    """Column. Each question about a stimulus becomes a clip."""
    correct: Names = "correct"
    """Column; or give `--answers`."""
    x: Names = "x"
    """Column."""
    y: Names = "y"
    """Column."""
    z: Names = ()
    """Column, for `units = "direction"`."""
    start: Names = "start_ms"
    """Column of a fixation's start, or of a sample's time."""
    duration: Names = "duration_ms"
    """Column."""
    end: Names = ()
    """Column, instead of `duration`."""
    kind: Names = ()
    """Column of event types. Only the rows that say `Fixation` are kept."""
    index: Names = ()
    """Column that numbers the fixations, where each is repeated on every sample's row."""
    time_unit: TimeUnit | Literal["auto"] = "ms"
    """`auto` reads the header, or else compares repeated rows with their duration."""
    duration_unit: TimeUnit | None = None
    """Where it differs from `time_unit`."""
    clock: Literal["stimulus", "recording"] = "stimulus"
    """`recording` subtracts the time of a participant's first row on each stimulus."""
    onset: Names = ()
    """Column of the stimulus's onset on the same clock, to subtract instead."""
    units: Literal["pixels", "shares", "degrees", "direction"] = "pixels"
    """`shares` run from 0 to 1. `degrees` are visual angle, or longitude and latitude.
    `direction` is a headset's world-relative gaze vector."""
    origin: Literal["top-left", "bottom-left", "centre", "centre-down"] | None = None
    """y runs up from `bottom-left` and `centre`. Unset: `centre` for degrees, else `top-left`."""
    screen: tuple[PositiveFloat, PositiveFloat] | None = None
    """`[width, height]` in pixels, if coordinates are the screen's and not the stimulus's."""
    place: Literal["fit", "centre", "stretch"] = "fit"
    """On the screen, the stimulus was scaled to fit, centred at its own size, or stretched."""
    left: float | Names = ()
    """Number or column. With `top`, `width` and `height`: its exact place on the screen."""
    top: float | Names = ()
    """Number or column."""
    width: float | Names = ()
    """Number or column."""
    height: float | Names = ()
    """Number or column."""
    pixels_per_degree: PositiveFloat | None = None
    """For degrees on flat media."""
    forward: Axis | None = None
    """For directions: the axis towards the frame's centre. Unity `+z`; OpenXR `-z`."""
    up: Axis | None = None
    """For directions. Unity and OpenXR: `+y`."""
    right: Axis | None = None
    """For directions. Unity and OpenXR: `+x`."""
    projection: Literal["flat", "equirectangular"] = "flat"
    """Of the stimuli. Directions imply `equirectangular`."""


def load_mapping(name: str | None, settings: Sequence[str]) -> TrackerMapping:
    """`name` is a ready mapping or a TOML file; `settings` are `KEY=VALUE` pairs."""
    if name and not (name in READY or Path(name).is_file()):
        raise UserError(f"'{name}' is not a mapping or a TOML file. {suggestion(name, READY)}")
    values = read_toml(READY.get(name, Path(name))) if name else {}
    values |= dict(map(parse_setting, settings))
    for key in sorted(values.keys() - TrackerMapping.model_fields.keys()):
        raise UserError(
            f"Unknown mapping key '{key}'. {suggestion(key, TrackerMapping.model_fields)}"
        )
    try:
        return TrackerMapping.model_validate(values)
    except ValidationError as invalid:
        key, reason = str(invalid.errors()[0]["loc"][0]), invalid.errors()[0]["msg"]
        raise UserError(f"The mapping's {key} = {values[key]!r}: {reason}.") from None
