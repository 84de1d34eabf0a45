"""COCO's instances file, where an `attended` attribute marks the attended objects."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.coco import id_of, upright_box, with_attributes
from tdattn_jax.data.detections import key_points, tracked_pose_rows
from tdattn_jax.data.importers.attention import Row, add_frame
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.published import CocoFile, read_published
from tdattn_jax.data.importers.sources import Stimuli, only_match
from tdattn_jax.data.joint_layouts import as_poses, may_be_joints
from tdattn_jax.data.scale import scale_to_media
from tdattn_jax.data.tables import as_flag
from tdattn_jax.media import pictures
from tdattn_jax.media.frames import probe
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.logs import logger

_MOST_NAMED = 5


def convert(source: Path, draft: Draft) -> None:
    """Each picture is a clip; with `--fps`, each folder of them is one clip's frames."""
    file = only_match(source, "*.json")
    content = read_published(file, CocoFile, draft.account)
    poses, faults = defaultdict(list), Faults()
    with faults.collect(f"{file}: "):
        annotations = _annotations(content)
        for clip, frame, scale, image in _placed_images(file, content["images"], draft):
            entries = annotations.pop(id_of(image["id"]), [])
            for entry in entries:
                if "pose" in entry:
                    poses[clip].append((frame, entry["pose"] * [*scale, 1]))
            objects = [e for e in entries if "pose" not in e or as_flag(e.get("attended"))]
            add_frame(draft, clip, frame, [_object(entry, scale) for entry in objects])
    faults.raise_any()

    for clip, bodies in poses.items():
        for row in tracked_pose_rows(bodies):
            draft.row("poses", clip, row)
    unplaced = sum(map(len, annotations.values()))
    draft.account.drop("annotations are of images that were left out or are not listed", unplaced)


def _annotations(content: dict[str, Any]) -> dict[str, list[Row]]:
    """By image. Each gains its `label`, and a person with key points gains a `pose`."""
    categories = {id_of(category["id"]): category for category in content["categories"]}
    by_image, bodies = defaultdict(list), defaultdict(list)
    for entry in map(with_attributes, content["annotations"]):
        category = id_of(entry["category_id"])
        entry["label"] = categories[category]["name"]
        by_image[id_of(entry["image_id"])].append(entry)
        if np.any(entry.get("keypoints") or ()):
            bodies[category].append(entry)

    for category, entries in bodies.items():
        names = categories[category].get("keypoints") or ()
        if may_be_joints(names):  # Else they are the parts of an object.
            poses = as_poses([key_points(entry["keypoints"]) for entry in entries], names)
            for entry, pose in zip(entries, poses, strict=True):
                entry["pose"] = pose
    return by_image


def _placed_images(
    file: Path, images: list[Row], draft: Draft
) -> Iterator[tuple[str, int, np.ndarray, Row]]:
    """Adds their clips. Gives each one's clip, frame, and the factors that scale its labels."""
    beside = file.parent.parent if file.parent.name == "annotations" else file.parent
    located = Stimuli(draft.options.media or beside).find_all(i["file_name"] for i in images)
    clips: dict[Path, tuple[str, dict[Path, int]]] = {}
    ambiguous = Faults()
    for image in images:
        if not (found := located[image["file_name"]]):
            draft.counts["images were not found and were left out"] += 1
            continue
        scale, info = None, probe(picture := found["media"])
        with ambiguous.collect(f"{picture}: "):
            scale = scale_to_media((image.get("width"), image.get("height")), info)
        if scale is None:
            continue

        media = picture.parent if draft.options.fps else picture
        if media not in clips:
            name = media.stem if media.stem not in draft.clips else f"{media.stem}-{image['id']}"
            text = image.get("text") or image.get("caption") or found.get("text", "")
            draft.clip(name, media, text)
            frames = pictures.in_folder(media) if media.is_dir() else [media]
            clips[media] = name, {path: place for place, path in enumerate(frames)}
        yield clips[media][0], clips[media][1][picture], scale, image

    if ambiguous.messages and not clips:
        raise UserError(ambiguous.messages[0])
    draft.counts["images do not fit their labels and were left out"] += len(ambiguous.messages)
    for message in ambiguous.messages[:_MOST_NAMED]:
        logger.warning(f"Left out {message}")


def _object(entry: Row, scale: np.ndarray) -> Row:
    box = upright_box(entry)
    return {
        "box": box and np.tile(scale, 2) * box,
        "label": entry["label"],
        "attended": as_flag(entry.get("attended")),
        "score": entry.get("score"),
        "object": entry.get("track_id"),
        "person": entry.get("person"),
    }
