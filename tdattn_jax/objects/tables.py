"""The tables that a prediction of attended objects writes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.objects.results import COLUMNS, Attention, ObjectResult, cells

TABLES = {
    "attention": COLUMNS,
    "episodes": ("person", "object", "label", "start_s", "end_s"),
    "candidates": ("frame", "time_s", "object", "label", "score", *CORNERS),
    "hands": ("frame", "time_s", "person", "hand", *CORNERS, "object"),
}
Row = tuple[str, dict[str, Any]]


def tabulate(results: Iterable[ObjectResult], fps: float) -> Iterator[Row]:
    """An episode ends when the next frame begins. The last frame is as long as the one before."""
    ongoing: dict[str, tuple[float, Attention]] = {}
    time_s, interval_s = None, 1 / fps
    for result in results:
        interval_s = interval_s if time_s is None else result.time_s - time_s
        time_s, attending = result.time_s, {each.person: each for each in result.people if each.box}
        for name, (_, last) in list(ongoing.items()):
            if name not in attending or not _continues(last, attending[name]):
                yield _episode(*ongoing.pop(name), time_s)
        for name, each in attending.items():
            ongoing[name] = ongoing[name][0] if name in ongoing else time_s, each
        yield from _frame_rows(result)
    for start_s, last in ongoing.values():
        yield _episode(start_s, last, (time_s or 0) + interval_s)


def _frame_rows(result: ObjectResult) -> Iterator[Row]:
    when = {"frame": result.frame, "time_s": result.time_s}
    yield from (("attention", row) for row in result.rows())
    for each in result.candidates:
        named = {"object": each.id, "label": each.label, "score": each.score}
        yield "candidates", when | named | cells(CORNERS, each.box)
    for person in result.people:
        for hand in person.hands:
            named = {"person": person.person, "hand": hand.side, "object": hand.object}
            yield "hands", when | named | cells(CORNERS, hand.box)


def _episode(start_s: float, last: Attention, end_s: float) -> Row:
    named = {"person": last.person, "object": last.object, "label": last.label}
    return "episodes", named | {"start_s": start_s, "end_s": end_s}


def _continues(last: Attention, now: Attention) -> bool:
    """An unknown object has no identity; it is the same one while its boxes touch."""
    if last.object or now.object:
        return last.object == now.object
    pair = np.array([last.box, now.box])
    return bool((pair.min(0)[2:] >= pair.max(0)[:2]).all())
