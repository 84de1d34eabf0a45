"""`tdattn import videos`: a data folder of tracked candidates, people and a model's guesses."""

import bisect
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.data import cvat
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.embeddings import Embeddings, embeddings_path, write_embeddings
from tdattn_jax.data.episodes import EPISODE_COLUMNS, GUESSES
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.table_writing import table_writer
from tdattn_jax.geometry.boxes import Box
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.sources import media_clips, with_sources
from tdattn_jax.media.frames import probe
from tdattn_jax.objects.results import ObjectResult
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import with_progress

Row = dict[str, Any]


def convert(source: Path, draft: Draft, run: Run, given: Mapping[str, str | Path | None]) -> None:
    """`attended` stays blank, as no guess is a label. `given` is as for `with_sources`."""
    if run.config.problem != "objects":
        raise UserError(f"{run.path} predicts gaze maps. Draft with a run of attended objects.")
    clips = media_clips(source, draft.options.text, draft.options.fps, None)
    clips = with_sources(clips, draft.unreadable, **given)

    model, labels = Model.of(run), {"object"}
    header = [column.name for column in EPISODE_COLUMNS]
    with table_writer(draft.root / f"{GUESSES}.csv", header) as write_guess:
        for clip in with_progress(clips, "Drafting"):
            with draft.unreadable.collect():
                watched = _Watched(probe(clip.media, clip.fps).frames)
                for _, result in model.watch(clip):
                    watched.add(result)
                _write_clip(clip, watched, draft)
                for row in watched.guesses():
                    write_guess({"clip": clip.name} | row)
                labels |= {track.label for track in watched.objects.tracks.values()}

    if not draft.clips:
        return
    (draft.root / "cvat" / "labels.json").write_text(json.dumps(cvat.raw_labels(labels), indent=1))
    logger.info(
        "This is a draft: no frame is labelled until you confirm or correct the model's guesses "
        "with 'tdattn review'."
    )


@dataclass
class _Tracks:
    """Things by their ids, each with a key for every frame that the model has seen it in."""

    tracks: dict[str, cvat.Track] = field(default_factory=dict)
    _visible: set[str] = field(default_factory=set)

    def add(self, frame: int, keys: Mapping[str, cvat.Key]) -> None:
        for name in self._visible - keys.keys():
            self.tracks[name].keys.append(cvat.Key(frame, None))
        for name, key in keys.items():
            self.tracks.setdefault(name, cvat.Track("")).keys.append(key)
        self._visible = set(keys)


class _Watched:
    """What the model said about one clip. Nothing is written before all of it has been read."""

    def __init__(self, frames: int) -> None:
        self.frames, self.objects, self.people = frames, _Tracks(), _Tracks()
        self.scores: dict[tuple[str, int], float] = {}
        """By a candidate's id and a frame that the model has seen."""
        self.embeddings: dict[str, np.ndarray] = {}
        """By a candidate's id: the sum over its frames."""
        self.seen: list[int] = []
        self._choices: dict[str, dict[int, tuple[str, float]]] = defaultdict(dict)
        """By person and frame: the id of the attended object, or "", and the score."""

    def add(self, result: ObjectResult) -> None:
        frame, attenders = result.frame, defaultdict(list)
        self.seen.append(frame)
        for each in result.people:
            name = each.person if each.person_box else ""  # No table could show such a person.
            self._choices[name][frame] = each.object or "", each.score
            attenders[each.object].append(name)

        shown = {each.person: each.person_box for each in result.people if each.person_box}
        self.people.add(frame, {name: _key(frame, box, []) for name, box in shown.items()})
        self.objects.add(
            frame, {c.id: _key(frame, c.box, attenders[c.id]) for c in result.candidates}
        )
        for found in result.candidates:
            self.objects.tracks[found.id].label = found.label  # Later ones are surer.
            self.scores[found.id, frame] = round(found.score, 3)
            if found.embedding is not None:
                self.embeddings[found.id] = self.embeddings.get(found.id, 0) + found.embedding

    def score(self, name: str, frame: int) -> float:
        return self.scores[name, self.seen[bisect.bisect(self.seen, frame) - 1]]

    def mean_embeddings(self) -> Embeddings:
        totals = enumerate(map(self.embeddings.get, self.objects.tracks), 1)
        return {str(n): each / np.linalg.norm(each) for n, each in totals if each is not None}

    def guesses(self) -> Iterator[Row]:
        numbers = {name: number for number, name in enumerate(self.objects.tracks, 1)}
        ends = dict(zip(self.seen, [*self.seen[1:], self.frames], strict=True))
        for person, own in self._choices.items():
            objects = {frame: name for frame, (name, _) in own.items()}
            for name, run in itertools.groupby(self.seen, objects.get):
                if name is None:  # The person is not there.
                    continue
                frames = list(run)
                row: Row = {"person": person, "start_frame": frames[0]}
                row["end_frame"] = ends[frames[-1]] - 1
                if name:
                    score = round(fmean(own[frame][1] for frame in frames), 2)
                    row |= {"object": numbers[name], "score": score}
                yield row


def _key(frame: int, box: Box, attenders: list[str]) -> cvat.Key:
    corners = tuple(round(side, 2) for side in box)
    return cvat.Key(
        frame, corners, int(bool(attenders)), cvat.SEVERAL.join(filter(None, attenders))
    )


def _write_clip(clip: Clip, watched: _Watched, draft: Draft) -> None:
    info = draft.clip(clip.name, clip.media)
    for tracks in (watched.objects, watched.people):
        tracks.add(info.frames, {})  # CVAT would carry a track on to the end, and so do we.

    for number, (name, track) in enumerate(watched.objects.tracks.items(), 1):
        for key in track.filled(info.frames):
            values: Row = {"label": track.label, "object": number, "guess": key.attended}
            values["score"] = watched.score(name, key.frame)
            draft.box(clip.name, key.box, frame=key.frame, **values)
    if embeddings := watched.mean_embeddings():
        write_embeddings(embeddings_path(draft.root, clip.name), embeddings)
    for name, track in watched.people.tracks.items():
        for key in track.filled(info.frames):
            draft.box(clip.name, key.box, "people", frame=key.frame, person=name)

    # Estimated joints are left out: training estimates them again, with the hands and the faces.
    if isinstance(poses := clip.sources.get("poses"), pd.DataFrame):
        for row in poses.to_dict("records"):
            draft.row("poses", clip.name, row)

    path = draft.root / "cvat" / f"{safe_name(clip.name)}.xml"
    sparse = [track.thinned() for track in watched.objects.tracks.values()]
    cvat.write_draft(path, clip.name, clip.media, info, sparse)
