"""Areas of interest that nobody drew: the words in a stimulus, and objects named in words."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.analysis.findings import Areas
from tdattn_jax.analysis.study import Study
from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.area_table import AREAS
from tdattn_jax.data.clip import AUTO, NONE, Clip
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry.boxes import Box
from tdattn_jax.perception.vocabulary import BODY, FACE, HAND, PERSON, noun_phrases
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.scene import Needs, Scene
from tdattn_jax.scene.words import Word
from tdattn_jax.system.terminal import with_progress

ANY_WORD, TASK_WORDS, WORD = "any word", "words of the task", "word: "
WORD_MARGIN = 0.5
"""Around a word, in heights of its letters: neither gaze nor a tracker lands on them exactly."""
OBJECT_FPS, _WORD_FPS = 10, 2
_LEAST_SCORE = 0.75
"""Of a detection. The built-in runs take less sure ones, since they choose among them."""
_MOST_PEOPLE = 12
_UNUSED_SIZE = (32, 32)
Row = dict[str, Any]


def find_areas(study: Study, objects: Perception | None, text_reader: str | None) -> pd.DataFrame:
    """Rows for `areas.csv`. In a video, each holds from one sampled frame until the next."""
    rows: list[Row] = []
    for stimulus in with_progress(study.stimuli, "Finding areas"):
        followed = list(_objects(stimulus.clips[0], objects)) if objects else []
        for clip in stimulus.clips:
            read = _words(clip, text_reader) if text_reader else ()
            rows += [{"clip": clip.name, **row} for row in (*followed, *read)]
    return AREAS.frame(rows)


def with_found(study: Study, found: pd.DataFrame | None) -> Areas:
    """The data folder's own areas, and the found ones.

    Single words are too many to test. They have transitions only where there are no other areas.
    """
    own = [
        clip.tables["areas"].assign(clip=name)
        for name, clip in study.clips.items()
        if "areas" in clip.tables
    ]
    rows = pd.concat([*own, AREAS.frame([]) if found is None else found], ignore_index=True)
    names = set() if found is None else set(found["area"])
    words = frozenset(name for name in names if name.startswith(WORD))
    unordered = frozenset(names & {ANY_WORD, TASK_WORDS})
    unordered |= words if set(rows["area"]) - words - unordered else set()
    return Areas({str(clip): its for clip, its in rows.groupby("clip")}, words, unordered)


def notes(
    study: Study, found: pd.DataFrame, objects: Perception | None, words: bool
) -> Iterator[str]:
    """A note on each thing that some stimuli lack, and that the found ones may be wrong."""
    if objects and len(found):
        yield (
            "A detector found the named objects, and it can mistake one thing for another. Check "
            "their outlines in the folder 'scanpaths', and their rows in found_areas.csv."
        )
    stimuli = dict(zip(study.trials["clip"], study.trials["stimulus"], strict=True))
    for name in [*(objects.objects if objects else ()), *[ANY_WORD] * words]:
        having = {stimuli[clip] for clip in found["clip"][found["area"] == name].unique()}
        if lacking := [each.name for each in study.stimuli if each.name not in having]:
            yield (
                f"No {'word' if name == ANY_WORD else f'“{name}”'} was found in “{lacking[0]}”"
                f"{f' or in {len(lacking) - 1} more stimuli' * (len(lacking) > 1)}."
            )


def method(objects: Perception | None, words: bool) -> str:
    """Sentences for the methods paragraph, each with a space after it."""
    of_objects = (
        "Areas of named objects were detected by OWL-ViT, and of people also by BlazePose, and "
        "followed through videos at "
        f"{OBJECT_FPS} frames a second. "
    )
    of_words = (
        "Areas of words came from words.csv or else the text reader PP-OCRv6, with a margin of "
        f"{WORD_MARGIN} times their height. "
    )
    return of_objects * bool(objects) + of_words * words


def _objects(clip: Clip, settings: Perception) -> Iterator[Row]:
    """A tracked object's label can waver, so it has the one that it had most often."""
    parts = {BODY[name.lower()]: name for name in settings.objects if name.lower() in BODY}
    things = {name for name in settings.objects if name.lower() not in BODY}
    settings = settings.model_copy(update={"people": _MOST_PEOPLE})
    needs = Needs(_UNUSED_SIZE, OBJECT_FPS, perception=settings, min_score=_LEAST_SCORE)
    sources = {"boxes": AUTO, "poses": AUTO if parts else NONE}

    times, seen = [], []
    for number, scene in enumerate(
        _scenes(replace(clip, text="", tables={}, sources=sources), needs)
    ):
        times.append(scene.frame.time_s)
        seen += [(number, each.id, each.label, each.box) for each in scene.candidates]
        bodies = (each for person in scene.people for each in _body_parts(person))
        seen += [(number, part, parts[part], box) for part, box in bodies if part in parts and box]

    votes: dict[str, Counter[str]] = {}
    for _, identity, label, _ in seen:
        votes.setdefault(identity, Counter())[label] += 1
    spans = _spans(clip, times)
    for number, identity, _, box in seen:
        if (name := votes[identity].most_common(1)[0][0]) in things or identity in parts:
            yield _row(name, box, spans[number])


def _body_parts(person: Person) -> Iterator[tuple[str, Box | None]]:
    yield PERSON, person.box
    yield FACE, person.face.box if person.face else None
    yield from ((HAND, hand.box) for hand in person.hands)


def _words(clip: Clip, text_reader: str) -> Iterator[Row]:
    shown: list[tuple[float, Sequence[Word]]] = []
    for scene in _scenes(clip, Needs(_UNUSED_SIZE, _WORD_FPS, text_reader=text_reader)):
        if not shown or scene.words != shown[-1][1]:
            shown.append((scene.frame.time_s, scene.words))

    nouns = {token for phrase in noun_phrases(clip.text) for token in _tokens(phrase)}
    asked = {t for t in _tokens(clip.text) if t in nouns or not re.fullmatch("[a-z]+", t)}
    for (_, words), times in zip(shown, _spans(clip, [t for t, _ in shown]), strict=True):
        for word in words:
            if tokens := _tokens(word.text):
                x1, y1, x2, y2 = word.box
                upright = y2 - y1 > 2 * (x2 - x1) and len(word.text) > 2
                margin = WORD_MARGIN * (x2 - x1 if upright else y2 - y1)
                box = np.add(word.box, [-margin, -margin, margin, margin])
                box = box.clip(0, [clip.info.width, clip.info.height] * 2)
                names = [ANY_WORD, WORD + " ".join(tokens), *[TASK_WORDS] * bool(asked & {*tokens})]
                yield from (_row(name, box, times) for name in names)


def _tokens(text: str) -> list[str]:
    """Without case or punctuation. A number such as 1,500.5 stays whole."""
    return re.findall(r"\w+(?:(?<=\d)[.,]\d+)*", text.casefold())


def _scenes(clip: Clip, needs: Needs) -> Iterable[Scene]:
    from tdattn_jax.perception.pipeline import scenes  # Most analyses need none of its networks.

    return scenes(clip, needs)


def _spans(clip: Clip, times_s: Sequence[float]) -> list[Row]:
    """When each of these frames is the one on show."""
    if clip.is_picture:
        return [{}] * len(times_s)
    edges = 1000 * np.array([*times_s, max(clip.info.duration_s, times_s[-1] + 1e-3)])
    return [{"start_ms": start, "end_ms": end} for start, end in itertools.pairwise(edges)]


def _row(name: str, box: Box | np.ndarray, times: Row) -> Row:
    return {"area": name, **dict(zip(CORNERS, box, strict=True)), **times}
