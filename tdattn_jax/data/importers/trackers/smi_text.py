"""SMI's text exports of events and of samples, from BeGaze or the IDF tools. Times are in µs."""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import TrackerMapping, spellings
from tdattn_jax.data.importers.trackers.logs import Display, log_table, names_media, number
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.system.errors import UserError

_EVENTS = "Table Header for Fixations"
_SAMPLES = re.compile(r"(?m)^Time[\t,;]Type[\t,;].*POR X")
_EVENT_COLUMNS = {"start": "Start", "duration": "Duration", "x": "Location X", "y": "Location Y"}
_MESSAGE = "# Message:"
_MICROSECONDS = 1000
Line = tuple[int, list[str]]


def is_smi_text(text: str) -> bool:
    return _EVENTS in text or bool(_SAMPLES.search(text))


def read_smi(file: Path, text: str, mapping: TrackerMapping, account: Account) -> TrackerTable:
    texts = text.splitlines()
    if events := _EVENTS in text:
        at = next(n for n, line in enumerate(texts) if _EVENTS in line) + 1
    else:
        at = next(n for n, line in enumerate(texts) if _SAMPLES.match(line))
    separator = max("\t;,", key="".join(texts[at : at + 1]).count)
    lines = [
        (n, [cell.strip() for cell in line.split(separator)]) for n, line in enumerate(texts, 1)
    ]
    header = lines[at][1] if at < len(lines) else []

    if events:
        columns, own = _EVENT_COLUMNS, [ln for ln in lines if ln[1][0].startswith("Fixation ")]
    else:
        columns, own = _sample_columns(header), [ln for ln in lines if ln[1][1:2] == ["SMP"]]
    gaze = _gaze(file, header, columns, own)
    if events:
        gaze["eye"] = [cells[0].removeprefix("Fixation ") for _, cells in own]
    account.columns(filter(None, header), [*columns.values(), "Event Type", "Type", "Trial"])
    account.drop("lines are headers or other events", sum(any(c) for _, c in lines) - len(gaze))

    messages = [_message(file, line, events) for line in lines if _MESSAGE in line[1][-1]]
    displays = _displays(gaze, sorted(messages), mapping)
    if size := re.search(r"Calibration Area:\W+(\d+)\W+(\d+)", text):
        for shown in displays:
            shown.roles |= {"screen_width": float(size[1]), "screen_height": float(size[2])}
    if subject := re.search(r"(?m)^(?:## )?Subject:[\t,; ]+([^\t,;\r\n]+)", text):
        gaze["participant"] = subject[1].strip()
    return log_table(file, mapping, gaze, displays, account)


def _sample_columns(header: list[str]) -> dict[str, str]:
    eyes = [eye for eye in "RLB" if f"{eye} POR X [px]" in header] or ["R"]
    columns = {"start": "Time"}
    for prefix, eye in zip(("", "other_"), eyes, strict=False):
        columns |= {prefix + axis: f"{eye} POR {axis.upper()} [px]" for axis in "xy"}
    return columns


def _gaze(file: Path, header: list[str], columns: dict[str, str], own: list[Line]) -> pd.DataFrame:
    for name in columns.values():
        if name not in header:
            raise UserError(f"{file} has no column '{name}'. Export it again with that column.")
    places = {role: header.index(name) for role, name in columns.items()}
    for line, cells in own:
        if len(cells) <= max(places.values()):
            raise UserError(f"{file}, line {line}: it is cut short. Export the file again.")
    gaze = pd.DataFrame(
        [[number(cells[n], file, line) for n in places.values()] for line, cells in own],
        columns=list(places),
        dtype=float,
    )
    if "Trial" in header[: max(places.values())]:
        gaze["trial"] = [cells[header.index("Trial")] for _, cells in own]
    times = gaze.reindex(columns=["start", "duration"]) / _MICROSECONDS
    return gaze.assign(**times)


def _message(file: Path, line: Line, events: bool) -> tuple[float, str]:
    """A user event ends with its time and its text; a row among samples starts with its time."""
    at, cells = line
    time = number(cells[-2] if events and len(cells) > 1 else cells[0], file, at)
    return time / _MICROSECONDS, cells[-1].partition(_MESSAGE)[2].strip()


def _displays(
    gaze: pd.DataFrame, messages: list[tuple[float, str]], mapping: TrackerMapping
) -> list[Display]:
    """Experiment Center logs each stimulus's file. Without such messages, each trial shows one."""
    markers = tuple(name.casefold() for name in spellings(mapping, "onset"))
    marked = [time for time, words in messages if words.casefold().startswith(markers)]
    displays = [Display(time, words) for time, words in messages if names_media(words)]
    if not displays:
        firsts = gaze["start"].groupby(gaze.get("trial", np.zeros(len(gaze)))).min().dropna()
        displays = [Display(time) for time in (marked if markers else sorted(firsts))]
    for shown, following in itertools.pairwise(displays):
        shown.offset = following.onset
    for shown in displays:
        shown.onset = next((t for t in marked if shown.onset <= t < shown.offset), shown.onset)
    return displays
