"""Other programs' boxes and poses, as rows of our tables: OpenPose JSON and COCO results."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted

from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.matching import match
from tdattn_jax.media import pictures
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_json

Row = dict[str, Any]
_OPENPOSE_18 = (17, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3)
_LAYOUTS = {
    17: tuple(range(17)),
    18: (0, *_OPENPOSE_18),
    25: (0, *_OPENPOSE_18[:7], None, *_OPENPOSE_18[7:], *[None] * 6),
}
"""By the number of key points: which of our joints each one is."""
_COCO_NAMES = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,"
    "backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,,wine glass,cup,fork,knife,spoon,"
    "bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
)


def is_detections(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".json"


def detection_rows(path: Path, table: str, media: Path) -> list[Row]:
    """The `boxes` or `poses` of one video, from a JSON file or from OpenPose's folder of them."""
    files = natsorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise UserError(f"{path} holds no JSON files. Name OpenPose's output folder, or a table.")
    stems = [file.stem for file in pictures.in_folder(media)] if media.is_dir() else []
    frames = {stem: number for number, stem in enumerate(stems)}

    def frame_of(image: int | str) -> int:
        """A picture's place in the folder of frames, or else the last number in its name."""
        stem = Path(str(image)).stem.removesuffix("_keypoints")
        if pictures.is_picture(media):
            return 0
        return (
            frames[stem]
            if isinstance(image, str) and stem in frames
            else int(re.findall(r"\d+", stem)[-1])
        )

    entries = []
    try:
        for file in files:
            entries += [entry | {"frame": frame_of(entry["image_id"])} for entry in _entries(file)]
        rows = list(_boxes(entries) if table == "boxes" else pose_rows(entries))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        needed = "bbox" if table == "boxes" else "keypoints"
        raise UserError(
            f"{path} cannot be read as {table} ({error!r}). Give OpenPose JSON, or COCO results "
            f"with {needed} and with the frame's number as image_id."
        ) from None
    return rows


def _entries(file: Path) -> list[Row]:
    """As COCO results, each with its category's `name`."""
    content = read_json(file)
    if isinstance(content, dict) and "people" in content:
        return [
            {"image_id": file.name, "keypoints": p["pose_keypoints_2d"]} for p in content["people"]
        ]
    names, images = dict(enumerate(_COCO_NAMES.split(","), 1)), {}
    if isinstance(content, dict):
        names = {c["id"]: c["name"] for c in content.get("categories", ())} or names
        images = {image["id"]: image["file_name"] for image in content.get("images", ())}
        content = content["annotations"]
    return [
        entry
        | {"image_id": images.get(entry["image_id"], entry["image_id"])}
        | {
            "name": names.get(entry.get("category_id", 0))
            or str(entry.get("category_id", "object"))
        }
        for entry in content
    ]


def _boxes(entries: list[Row]) -> Iterator[Row]:
    for entry in entries:
        x, y, width, height = map(float, entry["bbox"])
        if width > 0 and height > 0:
            corners = dict(zip(CORNERS, (x, y, x + width, y + height), strict=True))
            named = {"label": entry["name"], "object": str(entry.get("track_id", ""))}
            yield {
                "frame": entry["frame"],
                **corners,
                **named,
                "score": float(entry.get("score", 1)),
            }


def pose_rows(entries: list[Row]) -> Iterator[Row]:
    """From a `frame` and flat `keypoints` for each body. Each follows the nearest earlier one."""
    by_frame: dict[int, list[np.ndarray]] = {}
    for entry in entries:
        points, pose = np.reshape(entry["keypoints"], (-1, 3)).astype(float), skeleton.no_pose()
        for joint, point in zip(_LAYOUTS[len(points)], points, strict=True):
            if joint is not None:
                pose[joint] = [*point[:2], min(point[2], 1)]
        if skeleton.extent(pose):
            by_frame.setdefault(entry["frame"], []).append(pose)
    people: list[np.ndarray] = []
    for frame, poses in sorted(by_frame.items()):
        poses.sort(key=lambda pose: -skeleton.extent(pose))
        nearness = [[1 / (1 + _gap(pose, person)) for person in people] for pose in poses]
        pairs = match(np.reshape(nearness, (len(poses), -1)), 0.5)
        for index, pose in enumerate(poses):
            number = pairs.get(index, len(people))
            people[number : number + 1] = [pose]
            yield from skeleton.as_rows(pose, frame=frame, person=str(number + 1))


def _gap(pose: np.ndarray, other: np.ndarray) -> float:
    first, second = (skeleton.seen(p, np.arange(len(p))).mean(0) for p in (pose, other))
    return float(np.linalg.norm(first - second)) / max(map(skeleton.extent, (pose, other)))
