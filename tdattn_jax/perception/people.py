"""People through a video: each keeps a name, and is followed from their last pose."""

import itertools
from dataclasses import dataclass

import numpy as np

from tdattn_jax.data.annotations import FIRST_PERSON, Poses
from tdattn_jax.geometry import skeleton
from tdattn_jax.perception.blazepose import Body, Region, find_body, find_regions

_SEARCH_EVERY = 3
_REMEMBERED = 30
"""Frames for which a lost person can return under the same name."""
_UPPER_BODY = np.concatenate([skeleton.HEAD, skeleton.both("shoulder")])


@dataclass
class _Person:
    name: str
    body: Body
    lost: int = 0
    prominence: float = 0


class PeopleTracker:
    """Give it a video's frames in order."""

    def __init__(self, source: str, most: int) -> None:
        self._source, self._most = source, most
        self._people: list[_Person] = []
        self._frames, self._names = itertools.count(), itertools.count(int(FIRST_PERSON))
        self._main = FIRST_PERSON

    def __call__(self, rgb: np.ndarray) -> Poses:
        """The most prominent person so far comes first. Nobody in sight is a pose of no joints."""
        seen: list[_Person] = []
        for person in self._people:
            body = None if person.lost > 1 else self._body(rgb, person.body.region, seen, 0.5)
            person.body, person.lost = (body, 0) if body else (person.body, person.lost + 1)
            seen += [person] if body else []
        for region in self._search(rgb) if len(seen) < self._most else ():
            known = any(_gap(region, person.body.region) < 0.3 for person in seen)
            body = None if known or len(seen) == self._most else self._body(rgb, region, seen, 0.8)
            # A second look, from the first one's joints, sharpens them and drops phantoms.
            if body and (body := self._body(rgb, body.region, seen, 0.9)):
                seen.append(self._recognise(body))
        for person in seen:
            person.prominence += skeleton.extent(person.body.pose)
        self._people = [person for person in self._people if person.lost <= _REMEMBERED]
        self._people.sort(key=lambda person: -person.prominence)
        poses = {person.name: person.body.pose for person in self._people if not person.lost}
        self._main = next(iter(poses), self._main)
        return poses or {self._main: skeleton.no_pose()}

    def _search(self, rgb: np.ndarray) -> list[Region]:
        """The whole frame and, for smaller people, its two ends: all at first, then in turn."""
        (height, width), frame = rgb.shape[:2], next(self._frames)
        if frame % _SEARCH_EVERY:
            return []
        long, short = max(height, width), min(height, width)
        whole = (width - long) // 2, (height - long) // 2, long
        squares = [whole]
        if long > short:
            squares += [(0, 0, short), (width - short, height - short, short)]
        squares = [squares[frame // _SEARCH_EVERY % len(squares)]] if frame else squares
        return [r for square in squares for r in find_regions(self._source, rgb, square, 0.5)]

    def _body(
        self, rgb: np.ndarray, region: Region, others: list[_Person], least: float
    ) -> Body | None:
        body = find_body(self._source, rgb, region)
        if body.presence < least or not _plausible(body):
            return None
        return None if any(_same(body, other.body) for other in others) else body

    def _recognise(self, body: Body) -> _Person:
        lost = [p for p in self._people if p.lost and _gap(body.region, p.body.region) < 1]
        if not lost:
            self._people.append(_Person(str(next(self._names)), body))
            return self._people[-1]
        person = min(lost, key=lambda person: _gap(body.region, person.body.region))
        person.body, person.lost = body, 0
        return person


def _plausible(body: Body) -> bool:
    """The model also invents bodies for hands alone: a real one shows a head and shoulders, and
    does not hang upside down, as those seen in a hand from above do.
    """
    size, rise = _size(body.region), body.region[0, 1] - body.region[1, 1]
    return bool((body.pose[_UPPER_BODY, 2] > 0.5).sum() >= 4 and size > 8 and rise > -0.5 * size)


def _same(first: Body, second: Body) -> bool:
    apart = np.linalg.norm(first.pose[_UPPER_BODY, :2] - second.pose[_UPPER_BODY, :2], axis=1)
    return bool(apart.mean() < 0.2 * max(_size(first.region), _size(second.region)))


def _size(region: Region) -> float:
    return float(np.linalg.norm(region[0] - region[1]))


def _gap(first: Region, second: Region) -> float:
    """In half body heights."""
    return float(np.linalg.norm(first - second, axis=1).mean()) / _size(second)
