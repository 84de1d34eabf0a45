"""`tdattn import videos`: a data folder of tracked candidates and guesses, to correct in CVAT."""

import json
from pathlib import Path
from typing import Any

from tdattn_jax.data import cvat
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.geometry import skeleton
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.sources import media_clips
from tdattn_jax.media.frames import probe
from tdattn_jax.objects.results import ObjectResult
from tdattn_jax.runs.run import Run
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import with_progress


def convert(source: Path, draft: Draft) -> None:
    """The heuristic's choices go in a column `guess`. `attended` stays blank: none is a label."""
    model, labels = Model.of(Run.open(Path("rules"))), {"object"}
    clips = media_clips(source, draft.options.text, draft.options.fps, None)
    for clip in with_progress(clips, "Drafting"):
        with draft.unreadable.collect():
            labels |= _draft_clip(model, clip, draft)

    if not draft.clips:
        return
    attributes = [cvat.ATTENDED | {"values": ["false"]}]
    described = [
        {"name": label, "type": "rectangle", "attributes": attributes} for label in sorted(labels)
    ]
    (draft.root / "cvat" / "labels.json").write_text(json.dumps(described, indent=1))
    logger.info(
        "This is a draft: the guesses are a heuristic's, and no frame is labelled "
        "until you correct them."
    )


def _draft_clip(model: Model[ObjectResult], clip: Clip, draft: Draft) -> set[str]:
    """Returns its objects' labels. Nothing is written before the whole clip has been read."""
    tracks, joints = _follow(model, clip, probe(clip.media, clip.fps).frames)
    info = draft.clip(clip.name, clip.media)
    for row in joints:
        draft.row("poses", clip.name, row)
    for number, track in enumerate(tracks, 1):
        for key in track.filled(info.frames):
            values: dict[str, Any] = {"label": track.label, "object": number, "guess": key.attended}
            draft.box(clip.name, key.box, frame=key.frame, **values)
    path = draft.root / "cvat" / f"{safe_name(clip.name)}.xml"
    cvat.write_draft(path, clip.name, clip.media, info, tracks)
    return {track.label for track in tracks}


def _follow(
    model: Model[ObjectResult], clip: Clip, frames: int
) -> tuple[list[cvat.Track], list[dict[str, object]]]:
    """The objects' tracks, and the main person's joints."""
    tracks: dict[str, cvat.Track] = {}
    joints: list[dict[str, object]] = []
    visible: set[str] = set()
    for _, result in model.watch(clip):
        for identity in visible - {each.id for each in result.candidates}:
            tracks[identity].keys.append(cvat.Key(result.frame, None))
        for each in result.candidates:
            box = tuple(round(side, 2) for side in each.box)
            key = cvat.Key(result.frame, box, int(each.id == result.object))
            tracks.setdefault(each.id, cvat.Track(each.label)).keys.append(key)
            tracks[each.id].label = each.label  # It grows surer with each detection.
        visible = {each.id for each in result.candidates}
        for main in result.people[:1]:
            joints += skeleton.as_rows(main.pose, frame=result.frame)
    for identity in visible:  # CVAT would carry a track on to the end, and so do we.
        tracks[identity].keys.append(cvat.Key(frames, None))
    return list(tracks.values()), joints
