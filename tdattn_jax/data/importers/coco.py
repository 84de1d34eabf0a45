"""COCO's instances file, where an `attended` attribute marks the attended boxes."""

from collections import defaultdict
from pathlib import Path

from tdattn_jax.data.detections import pose_rows
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.sources import Stimuli, only_match
from tdattn_jax.data.tables import as_flag
from tdattn_jax.media import pictures
from tdattn_jax.system.text_files import read_json


def convert(source: Path, draft: Draft) -> None:
    """Each picture is a clip; with `--fps`, each folder of them is one clip's frames."""
    file = only_match(source, "*.json")
    beside = file.parent.parent if file.parent.name == "annotations" else file.parent
    content, stimuli = read_json(file), Stimuli(draft.options.media or beside)
    names = {category["id"]: category["name"] for category in content["categories"]}
    annotations, bodies = defaultdict(list), defaultdict(list)
    for annotation in content["annotations"]:
        annotations[annotation["image_id"]].append(annotation | annotation.get("attributes", {}))
    clips: dict[Path, tuple[str, dict[Path, int]]] = {}
    for image in content["images"]:
        if not (found := stimuli.find(image["file_name"])):
            draft.counts["images were not found and were left out"] += 1
            continue
        media = found["media"].parent if draft.options.fps else found["media"]
        if media not in clips:
            name = media.stem if media.stem not in draft.clips else f"{media.stem}-{image['id']}"
            draft.clip(
                name, media, image.get("text") or image.get("caption") or found.get("text", "")
            )
            frames = pictures.in_folder(media) if media.is_dir() else [media]
            clips[media] = name, {picture: place for place, picture in enumerate(frames)}
        name, frame = clips[media][0], clips[media][1][found["media"]]
        for entry in annotations[image["id"]]:
            if any(entry.get("keypoints", ())):
                bodies[name].append({"frame": frame, "keypoints": entry["keypoints"]})
                continue
            x, y, width, height = map(float, entry["bbox"])
            draft.box(
                name,
                (x, y, x + width, y + height),
                frame=frame,
                label=names[entry["category_id"]],
                attended=as_flag(entry.get("attended")),
                score=entry.get("score"),
                object=entry.get("track_id"),
            )
    for name, entries in bodies.items():
        for row in pose_rows(entries):
            draft.row("poses", name, row)
