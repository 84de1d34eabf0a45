"""What the page shows is what training reads."""

from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.labels import Labels
from tdattn_jax.data.object_tables import BOXES
from tdattn_jax.review import attended, episodes
from tdattn_jax.review.episodes import Episode

FRAMES = 6
CHOICES = st.none() | st.sets(st.sampled_from("abc"), max_size=2).map(lambda s: tuple(sorted(s)))
BY_FRAME = st.lists(CHOICES, min_size=FRAMES, max_size=FRAMES)


def timeline(choices):
    return tuple(Episode(n, n + 1, each) for n, each in enumerate(choices) if each is not None)


def by_frame(own):
    found = (episodes.episode_at(own, frame) for frame in range(FRAMES))
    return [each and each.objects for each in found]


@given(
    st.sets(st.tuples(st.integers(0, FRAMES - 1), st.sampled_from("abc")), min_size=1),
    st.lists(st.lists(BY_FRAME, min_size=1, max_size=3), min_size=2, max_size=3),
)
def test_after_any_edits_the_table_says_what_the_timelines_say(shown, sessions):
    cells = {"clip": "v", "x1": 0, "y1": 0, "x2": 9, "y2": 9}
    rows = BOXES.frame([cells | {"frame": n, "object": name} for n, name in sorted(shown)])
    rows = rows.astype({"frame": int}).assign(note=range(len(rows)))

    for session in sessions:  # People come and go, as when they are merged and that is undone.
        wanted = dict(zip("123", session, strict=False))
        rows = attended.with_timelines(rows, {p: timeline(own) for p, own in wanted.items()})
        assert set(rows["note"]) == set(range(len(shown)))

        labels = Labels(Clip("v", Path(), "", tables={"boxes": rows}))
        read_back = attended.timelines_in(rows, list(wanted))
        for person, choices in wanted.items():
            trained = person in labels.attenders or (person == "1" and not labels.attenders)
            for frame, choice in enumerate(choices):
                there = {name for n, name in shown if n == frame}
                usable = there and choice is not None and (not choice or there & {*choice})
                expected = there & {*choice} if usable else None
                found = labels.attended(frame, person) if trained else None
                assert (None if found is None else {each.id for each in found}) == expected
                if there:
                    again = by_frame(read_back[person])[frame]
                    assert (None if again is None else {*again}) == expected


@given(BY_FRAME, BY_FRAME, st.integers(0, FRAMES))
def test_confirming_guesses_fills_only_the_gaps_before_the_playhead(labels, guesses, end):
    filled = episodes.with_gaps_filled(timeline(labels), timeline(guesses), end)
    pairs = enumerate(zip(labels, guesses, strict=True))
    assert by_frame(filled) == [g if own is None and n < end else own for n, (own, g) in pairs]


def test_an_edge_moves_both_neighbours_and_stops_at_the_next_edge():
    own = (Episode(0, 2, ("a",)), Episode(2, 4, ("b",)), Episode(5, 6, ()))
    moved = [episodes.with_edge_moved(own, *move) for move in ((2, 3), (2, 99), (4, 99), (0, 1))]
    assert [[each[:2] for each in result] for result in moved] == [
        [(0, 3), (3, 4), (5, 6)],
        [(0, 4), (5, 6)],
        [(0, 2), (2, 5), (5, 6)],
        [(1, 2), (2, 4), (5, 6)],
    ]


def test_frames_that_no_edit_touches_keep_their_cells():
    cells = {"clip": "v", "x1": 0, "y1": 0, "x2": 9, "y2": 9}
    written = [(0, "a", 1), (0, "b", None), (1, "a", 1), (1, "b", None)]
    rows = BOXES.frame([cells | {"frame": n, "object": o, "attended": a} for n, o, a in written])
    changed = attended.with_timelines(rows, {"": (Episode(0, 1, ("a",)), Episode(1, 2, ("b",)))})
    np.testing.assert_array_equal(changed["attended"], [1, np.nan, 0, 1])
