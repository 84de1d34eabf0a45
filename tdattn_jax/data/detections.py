"""Other programs' boxes and poses, as rows of our tables: OpenPose, MMPose and COCO results."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from natsort import natsorted

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.coco import id_of, upright_box, with_attributes
from tdattn_jax.data.joint_layouts import Points, as_poses
from tdattn_jax.data.names import folded
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.data.pose_files import pose_entries
from tdattn_jax.data.scale import scale_to_media
from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.matching import match
from tdattn_jax.media import pictures
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_json

Row = dict[str, Any]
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


def detection_rows(path: Path, table: str, clip: Clip) -> list[Row]:
    """A clip's `boxes` or `poses`, from a JSON file or from a folder with one for each frame."""
    files = natsorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files:
        raise UserError(f"{path} holds no JSON files. Name OpenPose's output folder, or a table.")
    contents = {file.name: read_json(file) for file in files}
    try:
        entries = [entry for name, content in contents.items() for entry in _entries(content, name)]
        placed = [
            entry | {"scale": scale_to_media(entry.get("stated_size", (0, 0)), clip.info)}
            for entry in _with_frames(entries, clip.media)
        ]
        return list(_boxes(placed) if table == "boxes" else _poses(placed))
    except UserError as error:
        raise UserError(f"{path}, for {clip.media}: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        needed = "bbox" if table == "boxes" else "keypoints"
        makers = "" if table == "boxes" else "the JSON of OpenPose or MMPose, or "
        raise UserError(
            f"{path} cannot be read as {table} ({error!r}). Give {makers}COCO results "
            f"with {needed} and with the frame's number as image_id."
        ) from None


def _entries(content: Any, file_name: str) -> list[Row]:
    """As COCO results, each with its category's `name`, and what else the file says of it."""
    if (entries := pose_entries(content, file_name)) is not None:
        return entries
    listed = content if isinstance(content, dict) else {"annotations": content}
    images = {id_of(image["id"]): image for image in listed.get("images", ())}
    categories = {id_of(kind["id"]): kind for kind in listed.get("categories", ())} or {
        id_of(number): {"name": name} for number, name in enumerate(_COCO_NAMES.split(","), 1)
    }

    entries = list(map(with_attributes, listed["annotations"]))
    for entry in entries:
        image = images.get(id_of(entry["image_id"]), {})
        kind = id_of(entry.get("category_id", "object"))
        entry["image_id"] = image.get("file_name", entry["image_id"])
        entry["stated_size"] = image.get("width"), image.get("height")
        entry["name"] = categories.get(kind, {}).get("name") or kind
        entry["joint_names"] = categories.get(kind, {}).get("keypoints")
    return entries


def _with_frames(entries: list[Row], media: Path) -> list[Row]:
    """The frame is a picture's place in the folder of frames, or the last number in its name."""
    stems = {
        image: folded(PureWindowsPath(str(image)).stem).removesuffix("_keypoints")
        for image in {entry["image_id"] for entry in entries}
    }
    if pictures.is_picture(media):
        own = _images_of(media, stems) if len(stems) > 1 else stems
        return [entry | {"frame": 0} for entry in entries if entry["image_id"] in own]

    files = pictures.in_folder(media) if media.is_dir() else []
    places = {folded(file.stem): place for place, file in enumerate(files)}
    frames = {
        image: places[stem]
        if isinstance(image, str) and stem in places
        else int(re.findall(r"\d+", stem)[-1])
        for image, stem in stems.items()
    }
    return [entry | {"frame": frames[entry["image_id"]]} for entry in entries]


def _images_of(picture: Path, stems: dict[Any, str]) -> list[Any]:
    """Among several images, that of this picture. COCO's file names pad their ids with zeros."""
    wanted = folded(picture.stem).lstrip("0")
    if len(own := [image for image, stem in stems.items() if stem.lstrip("0") == wanted]) != 1:
        raise UserError(
            f"it covers {len(stems)} images, of which {len(own)} are named like this picture. "
            "Keep only this picture's entries."
        )
    return own


def _boxes(entries: list[Row]) -> Iterator[Row]:
    for entry in entries:
        if (box := upright_box(entry)) is None:
            raise KeyError("bbox")
        if box[2] > box[0] and box[3] > box[1]:
            yield {
                "frame": entry["frame"],
                **dict(zip(CORNERS, np.tile(entry["scale"], 2) * box, strict=True)),
                "label": entry["name"],
                "object": str(entry.get("track_id", "")),
                "score": float(entry.get("score", 1)),
            }


def _poses(entries: list[Row]) -> Iterator[Row]:
    bodies = [key_points(entry["keypoints"]) * [*entry["scale"], 1] for entry in entries]
    poses = as_poses(bodies, entries[0].get("joint_names") or ()) if entries else []
    return tracked_pose_rows(zip((entry["frame"] for entry in entries), poses, strict=True))


def key_points(written: Any) -> Points:
    """From x, y and a score for each point, flat or nested; or from pairs of x and y."""
    points = np.asarray(written, float)
    if points.shape[1:] == (2,):
        return np.column_stack([points, points.any(1)])
    return points.reshape(-1, 3)


def tracked_pose_rows(bodies: Iterable[tuple[int, np.ndarray]]) -> Iterator[Row]:
    """From the frame and the pose of each body. Each follows the nearest earlier one."""
    by_frame: dict[int, list[np.ndarray]] = {}
    for frame, pose in bodies:
        if skeleton.extent(pose):
            by_frame.setdefault(frame, []).append(pose)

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
