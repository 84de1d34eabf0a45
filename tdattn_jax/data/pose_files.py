"""What OpenPose and MMPose write, as the entries of COCO results."""

from typing import Any

import numpy as np

from tdattn_jax.system.errors import UserError

Entry = dict[str, Any]


def pose_entries(content: Any, file_name: str) -> list[Entry] | None:
    """Each has `image_id`, `keypoints` and any `joint_names`. None for another program's JSON."""
    if isinstance(content, dict) and "people" in content:
        bodies = (person["pose_keypoints_2d"] for person in content["people"])
        return [{"image_id": file_name, "keypoints": body} for body in bodies]
    if isinstance(content, dict) and "instance_info" in content:
        # MMPose's demo scripts count a video's frames from 1, and its inferencer from 0.
        items, names = (
            content["instance_info"],
            content.get("meta_info", {}).get("keypoint_id2name"),
        )
        first = int(all(int(item.get("frame_id", 1)) != 0 for item in items))
        named = {"joint_names": [names[key] for key in sorted(names, key=int)]} if names else {}
        return [entry | named for entry in _mmpose(items, first, file_name)]
    if isinstance(content, list) and content and "image_id" not in content[0]:
        is_mmpose = {"instances", "keypoint_scores"} & {*content[0]}
        return _mmpose(content, 0, file_name) if is_mmpose else None
    return None


def _mmpose(items: list[Entry], first_frame: int, file_name: str) -> list[Entry]:
    """The items are a video's frames, or a picture's bodies."""
    entries = []
    for item in items:
        image = int(item["frame_id"]) - first_frame if "instances" in item else file_name
        for body in item.get("instances", [item]):
            if np.shape(body["keypoints"])[1:] != (2,):
                raise UserError(
                    "its key points are not 2D. Save the poses in the picture's pixels."
                )
            points = np.column_stack([body["keypoints"], body["keypoint_scores"]])
            entries.append({"image_id": image, "keypoints": points})
    return entries
