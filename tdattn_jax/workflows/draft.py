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
        name = clip.name
        info, tracks = draft.clip(name, clip.media), _follow(model, clip, name, draft)
        for number, followed in enumerate(tracks, 1):
            for key in followed.filled(info.frames):
                values: dict[str, Any] = {
                    "label": followed.label,
                    "object": number,
                    "guess": key.attended,
                }
                draft.box(name, key.box, frame=key.frame, **values)
        cvat.write_draft(
            draft.root / "cvat" / f"{safe_name(name)}.xml", name, clip.media, info, tracks
        )
        labels |= {followed.label for followed in tracks}
    attributes = [cvat.ATTENDED | {"values": ["false"]}]
    described = [
        {"name": label, "type": "rectangle", "attributes": attributes} for label in sorted(labels)
    ]
    (draft.root / "cvat" / "labels.json").write_text(json.dumps(described, indent=1))
    logger.info(
        "This is a draft: the guesses are a heuristic's, and no frame is labelled "
        "until you correct them."
    )


def _follow(model: Model[ObjectResult], clip: Clip, name: str, draft: Draft) -> list[cvat.Track]:
    """The objects' tracks. The main person's joints go straight to the draft."""
    tracks: dict[str, cvat.Track] = {}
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
            for row in skeleton.as_rows(main.pose, frame=result.frame):
                draft.row("poses", name, row)
    for identity in visible:  # CVAT would carry a track on to the end, and so do we.
        tracks[identity].keys.append(cvat.Key(draft.info(name).frames, None))
    return list(tracks.values())
