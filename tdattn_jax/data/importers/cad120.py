"""CAD-120 (Koppula et al., IJRR 2013): with the labels of Nan et al., or Cornell's own."""

import csv
from pathlib import Path

from tdattn_jax.data.importers import released
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.importers.sources import last_number, numbered_frames
from tdattn_jax.system.logs import logger
from tdattn_jax.system.text_files import read_json, read_text

_FPS, _ORIGINAL = 30, (640, 480)
_BOX_COLUMNS = ("frame", "object", "x1", "y1", "x2", "y2")


def convert(source: Path, draft: Draft) -> None:
    if (source / "raw_image_224").is_dir():
        _convert_released(source, draft)
        return
    for labels in sorted(source.glob("Subject*_annotations/*/activityLabel.txt")):
        for sequence in _lines(labels):
            _convert_sequence(labels.parent, sequence, draft.options.media or source, draft)
    logger.info(
        "This release has no attention labels: an object that is not 'stationary' stands in."
    )


def _convert_released(source: Path, draft: Draft) -> None:
    actions: dict[str, str] = {}
    for file in source.glob("action_annotation/*_list_action_dict.json"):
        actions |= checked(read_json(file), dict[str, str], file)
    for video, split in released.splits(source).items():
        if not (folder := source / "raw_image_224" / video).is_dir():
            draft.counts["listed videos have no frames and were left out"] += 1
            continue
        subject, _, rest = video.partition("_rgbd_images_")
        task = rest.rpartition("_")[0].replace("_", " ")
        info = draft.clip(video, folder, task, _FPS, split=split, subject=subject)
        clip, places = released.Video(draft, video, info, _ORIGINAL), numbered_frames(folder)
        for n, frame in places.items():
            named = source / "attention_annotation_name" / video / f"attention-{n:04d}.json"
            plain = source / "attention_annotation" / video / f"{video}-AttentionBox-{n:04d}.txt"
            everything = (
                source / "allobjects_annotation_name" / video / f"all_objects_{n + 1:04d}.json"
            )
            clip.attention(frame, named if named.exists() else plain, everything)
            clip.detections(
                frame, source / "CAD120_focusloss_detection" / video / f"{n:04d}.json", "detections"
            )
        clip.poses(source / "skeleton_openpose_json" / video, places)
        keys = {frame: f"{video}-{n:04d}" for n, frame in places.items()}
        draft.steps(video, {frame: actions[key] for frame, key in keys.items() if key in actions})


def _convert_sequence(labels: Path, sequence: list[str], media: Path, draft: Draft) -> None:
    name, subject = sequence[0], labels.parent.name.removesuffix("_annotations")
    frames = sorted((media / f"{subject}_rgbd_images" / labels.name / name).glob("RGB_*.png"))
    if not frames:
        draft.counts["sequences have no frames and were left out"] += 1
        return
    # Depth pictures lie among the frames, so the clip gets a folder of links.
    (folder := draft.root / "frames" / frames[0].parent.name).mkdir(parents=True)
    for frame in frames:
        (folder / f"{last_number(frame):05d}.png").symlink_to(frame.resolve())
    draft.clip(name, folder, labels.name.replace("_", " "), _FPS, subject=subject)
    pairs = [entry.split(":") for entry in sequence[3:]]
    objects = dict(checked(pairs, list[tuple[str, str]], labels / "activityLabel.txt"))
    places, steps = numbered_frames(folder), _lines(file := labels / "labeling.txt")
    checked([step[:4] for step in steps], list[tuple[str, int, int, str]], file)
    draft.account.columns([*_BOX_COLUMNS, "transform"], _BOX_COLUMNS)
    segments = {
        n: (activity, dict(zip(objects, affordances, strict=False)))
        for video, first, last, activity, *affordances in steps
        if video == name
        for n in places
        if int(first) <= n <= int(last)
    }
    boxes: dict[int, dict[str, object]] = {}
    for number in objects:
        for line in _lines(file) if (file := labels / f"{name}_obj{number}.txt").exists() else ():
            checked(line[:6], tuple[int, str, float, float, float, float], file)
            if (box := draft.mended(name, line[2:6])) is not None:
                boxes.setdefault(int(line[0]), {})[number] = box
    for n, present in boxes.items():
        involved = {
            o
            for o, affordance in segments.get(n, ("", {}))[1].items()
            if affordance != "stationary"
        }
        known = n in segments and involved <= present.keys()
        draft.counts[
            "frames lack a sub-activity or an involved box and are unlabelled"
        ] += not known
        for number, corners in present.items():
            attended = int(number in involved) if known else None
            draft.box(
                name,
                corners,
                frame=places.get(n, -1),
                label=objects[number],
                object=number,
                attended=attended,
            )
    draft.steps(name, {places[n]: activity for n, (activity, _) in segments.items()})


def _lines(path: Path) -> list[list[str]]:
    rows = (
        [cell.strip() for cell in row if cell.strip()]
        for row in csv.reader(read_text(path).splitlines())
    )
    return [row for row in rows if row]
