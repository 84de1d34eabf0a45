"""One person's timeline: episodes in order, which do not overlap. Its gaps are unlabelled."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Episode(NamedTuple):
    start: int
    end: int
    """The frame after its last."""
    objects: tuple[str, ...]
    """In sorted order. None at all means that nothing is attended."""
    score: float | None = None
    """Of a guess."""


Timeline = tuple[Episode, ...]


def episode_at(timeline: Timeline, frame: int) -> Episode | None:
    return next((each for each in timeline if each.start <= frame < each.end), None)


def next_change(timeline: Timeline, frame: int, end: int) -> int:
    """The first edge after `frame`, or else `end`."""
    return min([edge for each in timeline for edge in each[:2] if edge > frame] + [end])


def cleared(timeline: Timeline, start: int, end: int) -> Timeline:
    before = (each._replace(end=min(each.end, start)) for each in timeline if each.start < start)
    after = (each._replace(start=max(each.start, end)) for each in timeline if each.end > end)
    return (*before, *after)


def with_episode(timeline: Timeline, episode: Episode) -> Timeline:
    return _ordered([*cleared(timeline, episode.start, episode.end), episode])


def with_edge_moved(timeline: Timeline, edge: int, to: int) -> Timeline:
    """The episodes that meet at `edge` grow or shrink, at most until one of them is gone."""
    edges = [frame for each in timeline for frame in each[:2]]
    earlier, later = [e for e in edges if e < edge], [e for e in edges if e > edge]
    to = min([max([to, *earlier]), *later])
    return _ordered(
        each._replace(
            start=to if each.start == edge else each.start, end=to if each.end == edge else each.end
        )
        for each in timeline
    )


def with_gaps_filled(timeline: Timeline, other: Timeline, end: int) -> Timeline:
    """Before `end`, it takes the episodes of `other` wherever it has none."""
    starts = [each.start for each in other]
    taken = (
        each._replace(start=max(each.start, start), end=min(each.end, stop))
        for start, stop in _gaps(timeline, end)
        for each in other[max(0, bisect_left(starts, start) - 1) : bisect_left(starts, stop)]
    )
    return _ordered([*timeline, *taken])


def with_objects(timeline: Timeline, renamed: Callable[[str], str | None]) -> Timeline:
    """An episode whose objects all become None is dropped: it does not turn into 'nothing'."""
    changed = (
        (each, tuple(sorted({new for old in each.objects if (new := renamed(old))})))
        for each in timeline
    )
    return tuple(each._replace(objects=new) for each, new in changed if new or not each.objects)


def _gaps(timeline: Timeline, end: int) -> Iterator[tuple[int, int]]:
    edges = [0, *(min(frame, end) for each in timeline for frame in each[:2]), end]
    return ((a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b)


def _ordered(episodes: Iterable[Episode]) -> Timeline:
    return tuple(sorted((each for each in episodes if each.start < each.end), key=lambda e: e[:2]))
