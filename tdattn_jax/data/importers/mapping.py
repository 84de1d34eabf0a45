"""How an eye tracker's table is laid out. Each docstring is the key's entry in the manual."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, ValidationError

from tdattn_jax.configs.loading import parse_setting, read_toml
from tdattn_jax.configs.schema import Section
from tdattn_jax.data.fixation_detection import DISPERSION_DEGREES, SHORTEST_MS
from tdattn_jax.system.errors import UserError, suggestion

READY = {path.stem: path for path in sorted(Path(__file__).with_name("mappings").glob("*.toml"))}
Names = str | tuple[str, ...]
"""A column, or several spellings of one."""
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
TimeUnit = Literal["s", "ms", "us", "ns"]


class TrackerMapping(Section):
    participant: Names = (
        "participant", "participant_id", "subject", "subject_id", "subject_nr", "observer",
    )  # fmt: skip
    """Column. Without it, each file or sheet is one participant, named by it or, where names
    repeat, by its folder or its path."""
    restarts: Names = ()
    """Column of a counter that starts again for each participant."""
    recording: Names = ("recording", "session")
    """Column that tells one participant's recordings apart."""
    trial: Names = ("trial", "trial_index", "trial_id", "trial_number")
    """Column. Without it, a showing ends where the stimulus changes or the clock starts again."""
    stimulus: Names = ("stimulus", "clip")
    """Column that names the media, or a clip of `--media`. Without it, the one column that holds
    media files' names does, or else the name of the sheet, the file or its folder."""
    question: Names = ("question", "text")
    """Column. Each question about a stimulus becomes a clip."""
    correct: Names = ("correct", "acc", "accuracy")
    """Column; or give `--answers`."""
    x: Names = ("x", "fixation_x", "fix_x", "gaze_x")
    """Column."""
    y: Names = ("y", "fixation_y", "fix_y", "gaze_y")
    """Column."""
    z: Names = ()
    """Column, for `units = "direction"`."""
    other_x: Names = ()
    """Column of the other eye's samples. The eyes that are tracked are averaged."""
    other_y: Names = ()
    """Column."""
    eye: Names = "eye"
    """Column that says whose row it is. Each trial takes the eye that was tracked longer."""
    valid: Names = ()
    """Column. Rows that say 0 or false are lost gaze. Unset: `valid`, if it varies in a trial."""
    confidence: Names = ()
    """Column. Rows below 0.6 are lost gaze."""
    start: Names = (
        "start_ms", "start", "start_time", "fixation_start", "fix_start",
        "time_ms", "time", "timestamp", "t",
    )  # fmt: skip
    """Column of a fixation's start, or of a sample's time."""
    duration: Names = ("duration_ms", "duration", "fixation_duration", "fix_duration", "dur")
    """Column."""
    end: Names = ()
    """Column, instead of `duration`. Unset: `end` beside `start`, or `end_time` beside
    `start_time`, in a table with no durations."""
    time: Names = ()
    """Column of the row's own time, where `start` is that of its fixation."""
    kind: Names = ()
    """Column of event types. Only the rows that say `Fixation` are kept. Unset: the column that
    says `Fixation` in some rows, and `Saccade` or `Blink` in others."""
    marker: Names = ()
    """Column of logged events. One that ends in `StimulusStart` begins a showing."""
    index: Names = ()
    """Column that numbers the fixations, where each is repeated on every sample's row. The
    last valid row gives its place and duration."""
    time_unit: TimeUnit | Literal["auto"] = "ms"
    """Unset, a unit in the header counts first. `auto` reads the header, or else compares repeated
    rows with their duration."""
    duration_unit: TimeUnit | None = None
    """Where it differs from `time_unit`, and the header does not state it."""
    clock: Literal["stimulus", "recording", "auto"] = "stimulus"
    """`recording` subtracts the time of each showing's first row. `auto` does so if the clock
    runs on from one stimulus to the next."""
    onset: float | Names = ()
    """Number or column: the stimulus's onset on the same clock, to subtract instead. In ASC and
    SMI text files, the message that marks it."""
    period_start: Names = ()
    """Column of an interest period's start. Less `trial_start`, it is the default onset."""
    trial_start: Names = ()
    """Column, on the clock of `period_start`."""
    units: Literal["pixels", "shares", "degrees", "direction"] = "pixels"
    """`shares` run from 0 to 1. `degrees` are visual angle, or longitude and latitude.
    `direction` is a headset's world-relative gaze vector."""
    origin: Literal["top-left", "bottom-left", "centre", "centre-down"] | None = None
    """y runs up from `bottom-left` and `centre`. Unset: `centre` for degrees, else `top-left`."""
    on_screen: bool = False
    """Coordinates are the screen's, so `screen` is asked for unless the stimuli filled it."""
    screen: tuple[PositiveFloat, PositiveFloat] | None = None
    """`[width, height]` in pixels, if coordinates are the screen's and not the stimulus's."""
    screen_width: Names = ()
    """Column, instead of `screen`."""
    screen_height: Names = ()
    """Column."""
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
    """For degrees on flat media, and for raw samples. Unset, the screen is taken to span 40°."""
    dispersion_degrees: PositiveFloat = DISPERSION_DEGREES
    """Raw samples are one fixation while their width plus their height stays within this."""
    shortest_fixation_ms: PositiveFloat = SHORTEST_MS
    """For raw samples."""
    forward: Axis | None = None
    """For directions: the axis towards the frame's centre. Unity `+z`; OpenXR `-z`."""
    up: Axis | None = None
    """For directions. Unity and OpenXR: `+y`."""
    right: Axis | None = None
    """For directions. Unity and OpenXR: `+x`."""
    projection: Literal["flat", "equirectangular"] = "flat"
    """Of the stimuli. Directions imply `equirectangular`."""
    file_kinds: tuple[str, ...] = ()
    """Words in file names that say what a file holds, best first. Of files whose names differ only
    in these, one is read."""
    scene: tuple[str, ...] = ()
    """Patterns for the stimulus in a Pupil Labs recording's folder. Wearers and the video's start
    are read from the files beside it."""


@dataclass(frozen=True)
class Layouts:
    """A vendor's programs write several layouts. A table is read by the first that fits it."""

    mappings: tuple[TrackerMapping, ...]
    required: frozenset[str]
    """The columns that the user named. Those of a ready mapping may be absent."""


def spellings(mapping: TrackerMapping, role: str) -> tuple[str, ...]:
    names = getattr(mapping, role)
    return (names,) if isinstance(names, str) else names if isinstance(names, tuple) else ()


def load_layouts(name: str | None, settings: Sequence[str]) -> Layouts:
    """`name` is a ready mapping or a TOML file; `settings` are `KEY=VALUE` pairs."""
    if name and not (name in READY or Path(name).is_file()):
        raise UserError(f"'{name}' is not a mapping or a TOML file. {suggestion(name, READY)}")
    shared = read_toml(READY.get(name, Path(name))) if name else {}
    layouts = shared.pop("layouts", None) or [{}]
    if not (isinstance(layouts, list) and all(isinstance(layout, dict) for layout in layouts)):
        raise UserError(f"{name}: write each layout's keys below a line [[layouts]].")
    stated = dict(map(parse_setting, settings))
    mappings = tuple(_validated(shared | layout | stated) for layout in layouts)

    own = stated.keys() if name in READY else stated.keys() | shared.keys()
    first, usual = mappings[0], TrackerMapping()
    named = (key for key in own if spellings(first, key) not in ((), spellings(usual, key)))
    return Layouts(mappings, frozenset(named))


def _validated(values: dict[str, Any]) -> TrackerMapping:
    for key in sorted(values.keys() - TrackerMapping.model_fields.keys()):
        raise UserError(
            f"Unknown mapping key '{key}'. {suggestion(key, TrackerMapping.model_fields)}"
        )
    try:
        return TrackerMapping.model_validate(values)
    except ValidationError as invalid:
        key, reason = str(invalid.errors()[0]["loc"][0]), invalid.errors()[0]["msg"]
        raise UserError(f"The mapping's {key} = {values[key]!r}: {reason}.") from None
