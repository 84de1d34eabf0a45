"""EyeLink's ASC files, as edf2asc writes them, with the messages that Data Viewer understands."""

import itertools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import TrackerMapping, spellings
from tdattn_jax.data.importers.trackers.logs import Display, log_table, names_media, number
from tdattn_jax.data.importers.trackers.table import TrackerTable, find_header
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_text

_NUMBER = r"-?\d+(?:\.\d+)?"
_MESSAGE = re.compile(rf"MSG\s+({_NUMBER})\s+(?:(-?\d+)\s+)?(.*)")
"""A whole number before the text says how many milliseconds earlier the event happened."""
_SCREEN = re.compile(r"(?:DISPLAY|GAZE)_COORDS\s*=?" + rf"[\s,]*({_NUMBER})" * 4)
_VARIABLE = re.compile(r"!V TRIAL_VAR\s+(\S+)\s*(.*)")
_PYGAZE_VARIABLE = re.compile(r"var\s+(\S+)\s*(.*)")
"""As OpenSesame logs them. Outside a recording, nothing shows whose trial's they are."""
_PICTURE = re.compile(rf"!V IMGLOAD\s+(FILL|TOP_LEFT|CENTER)\s+(.+?)((?:\s+{_NUMBER}){{0,4}})")
_FRAME = re.compile(rf"!V VFRAME\s+\d+\s+({_NUMBER})\s+({_NUMBER})\s+(.+?)(?:\s+resize(.*))?")
_ONSET = re.compile(r"(?i)SYNCTIME|DISPLAY[ _]ON|(image|picture|stim|stimulus|video)[ _]?onset")
_TOGETHER_MS = 50
"""Messages this close together describe one display."""


@dataclass
class _Trial:
    name: str
    begun: float
    started: float = np.nan
    """When recording started."""
    ended: float = np.inf
    messages: list[tuple[float, str]] = field(default_factory=list)
    screen: dict[str, float | str] = field(default_factory=dict)


def read_asc(file: Path, mapping: TrackerMapping, account: Account) -> TrackerTable:
    """The tracker's own fixations; or its samples, if the file was converted without events."""
    lines = [line.strip() for line in read_text(file).splitlines()]
    trials = _trials(file, lines)
    gaze = _fixations(file, lines)
    used = ["EFIX" if len(gaze) else "samples", "MSG", "START", "END"]
    gaze = gaze if len(gaze) else _samples(file, lines)
    if gaze.empty:
        raise UserError(f"{file} has no EFIX lines and no samples. Convert it again with edf2asc.")

    kinds = ("samples" if line[0].isdigit() else line.split()[0] for line in lines if line)
    account.columns((k for k in kinds if k == "samples" or (k.isalpha() and k.isupper())), used)
    account.drop("lines are messages or other events", sum(map(bool, lines)) - len(gaze))
    displays = [shown for trial in trials for shown in _displays(file, trial, mapping)]
    return log_table(file, mapping, gaze, displays, account)


def _fixations(file: Path, lines: list[str]) -> pd.DataFrame:
    """EFIX, eye, start, end, duration, x, y and more."""
    rows = []
    for line, text in enumerate(lines, 1):
        if text.startswith("EFIX"):
            if len(cells := text.split()) < 7:
                raise UserError(f"{file}, line {line}: it is cut short. Convert the file again.")
            rows.append([cells[1], *(number(cells[n], file, line) for n in (2, 4, 5, 6))])
    return pd.DataFrame(rows, columns=["eye", "start", "duration", "x", "y"])


def _samples(file: Path, lines: list[str]) -> pd.DataFrame:
    """Time; then x, y and pupil size for each eye that the line SAMPLES names."""
    rows, eyes = [], 1
    for line, text in enumerate(lines, 1):
        if text.startswith(("SAMPLES", "START")):
            eyes = 2 if "LEFT" in text and "RIGHT" in text else 1
        elif re.match(r"\d+(\.\d)?\s", text) and len(cells := text.split()) > 3 * eyes:
            places = (0, 1, 2, 3 * eyes - 2, 3 * eyes - 1)
            rows.append([number(cells[n], file, line) for n in places])
    columns = ["start", "x", "y", "other_x", "other_y"]
    return pd.DataFrame(rows, columns=columns, dtype=float).assign(duration=np.nan)


def _trials(file: Path, lines: list[str]) -> list[_Trial]:
    """Each runs from a message TRIALID to the next; in a file with none, from START to START."""
    marked = any("TRIALID" in text for text in lines if text.startswith("MSG"))
    trials, screen = list[_Trial](), dict[str, float | str]()
    for line, text in enumerate(lines, 1):
        if message := _MESSAGE.fullmatch(text):
            time, words = float(message[1]) - float(message[2] or 0), message[3]
            if corners := _SCREEN.match(words):
                left, top, right, bottom = map(float, corners.groups())
                screen = {"screen_width": right - left + 1, "screen_height": bottom - top + 1}
            if words.startswith("TRIALID"):
                trials.append(_Trial(words.removeprefix("TRIALID").strip(), time))
            elif trials:
                trials[-1].messages.append((time, words))
        elif found := re.match(r"(START|END)\s+(\S+)", text):
            time = number(found[2], file, line)
            if found[1] == "START" and not marked:
                trials.append(_Trial("", time))
            if trials and found[1] == "START":
                trials[-1].started, trials[-1].ended = np.fmin(trials[-1].started, time), np.inf
            elif trials:
                trials[-1].ended = time
        if trials:
            trials[-1].screen = screen
    if not trials:
        raise UserError(f"{file} has no line START and no TRIALID. Convert it again with edf2asc.")
    for trial, following in itertools.pairwise(trials):
        trial.ended = min(trial.ended, following.begun)
    return trials


def _displays(file: Path, trial: _Trial, mapping: TrackerMapping) -> list[Display]:
    live = (words for time, words in trial.messages if trial.started <= time <= trial.ended)
    variables = {v[1]: v[2] for words in live if (v := _PYGAZE_VARIABLE.match(words))}
    variables |= {v[1]: v[2] for _, words in trial.messages if (v := _VARIABLE.match(words))}
    recorded = float(np.fmax(trial.started, trial.begun))
    drawn = _drawn(trial)

    # Experiment Builder loads its own snapshots of the screen, and a variable names the stimulus.
    header = find_header(mapping, "stimulus", variables)
    files = [name for name, value in variables.items() if names_media(value)]
    named = variables[header] if header else variables[files[0]] if len(files) == 1 else ""
    stems = [PureWindowsPath(shown.stimulus).stem.casefold() for shown in drawn]
    snapshots = any("runtime" in PureWindowsPath(shown.stimulus).parts for shown in drawn)
    unmatched = named and PureWindowsPath(named).stem.casefold() not in stems
    onset = _marked_onset(trial, mapping)
    if not drawn or (unmatched and (snapshots or names_media(named))):
        if onset is None and len(drawn) > 1:
            raise UserError(
                f"{file}: trial {trial.name} shows {len(drawn)} displays, and none is named "
                f"'{named}'. Name the message that marks its onset with --set onset=MESSAGE."
            )
        ends = [shown.onset for shown in drawn if onset and shown.onset > onset + _TOGETHER_MS]
        drawn = [Display(drawn[0].onset if drawn else recorded, named, min(ends, default=np.inf))]

    # A program may log its picture before or after the recording. Then only a marker times it.
    for shown in drawn:
        logged_live = recorded <= shown.onset < trial.ended - _TOGETHER_MS
        shown.onset = shown.onset if logged_live else recorded
    if onset is not None:
        nearest = min(drawn, key=lambda shown: abs(shown.onset - onset)).onset
        drawn = [replace(s, onset=onset) if s.onset == nearest else s for s in drawn]
    elif spellings(mapping, "onset"):
        return []

    changes = [shown.onset for shown in drawn]
    changes += [time for time, words in trial.messages if words.startswith("!V CLEAR")]
    for shown in drawn:
        later = (time for time in changes if time > shown.onset + _TOGETHER_MS)
        shown.offset = min(shown.offset, trial.ended, *later)
        shown.roles |= trial.screen | {"trial": trial.name}
        shown.variables = variables
    return drawn


def _marked_onset(trial: _Trial, mapping: TrackerMapping) -> float | None:
    markers = tuple(name.casefold() for name in spellings(mapping, "onset"))
    for time, words in trial.messages:
        if words.casefold().startswith(markers) if markers else _ONSET.match(words):
            return time
    return None


def _drawn(trial: _Trial) -> list[Display]:
    """The pictures and videos that the messages load, each with its place on the screen."""
    drawn = list[Display]()
    for time, words in trial.messages:
        if picture := _PICTURE.fullmatch(words):
            how, name, numbers = picture[1], picture[2], picture[3].split()
            if how == "FILL" and trial.screen:
                numbers = [0, 0, *trial.screen.values()]
        elif frame := _FRAME.fullmatch(words):
            size = re.findall(_NUMBER, frame[4] or "")
            how, name, numbers = "TOP_LEFT", frame[3], [frame[1], frame[2], *size]
        else:
            continue
        if not drawn or drawn[-1].stimulus != name:
            values = [*map(float, numbers), *[np.nan] * 4]
            place = dict(zip(("left", "top", "width", "height"), values, strict=False))
            drawn.append(Display(time, name, roles={**place, "anchor": 0.5 * (how == "CENTER")}))
    return drawn
