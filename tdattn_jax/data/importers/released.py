"""What the CAD-120 and TIA downloads of Nan et al. share."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.detections import key_points
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.published import OpenPoseFrame
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.importers.sources import last_number
from tdattn_jax.data.joint_layouts import as_poses
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.text_files import read_json, read_text

_ENTRY = ("name", "x1", "y1", "x2", "y2")


def splits(source: Path) -> dict[str, str]:
    """By video. The lists have a line for each frame, and no validation split."""
    return {
        line.strip().rpartition("-")[0]: split
        for split in ("train", "test")
        for line in read_text(source / f"{split}_list.txt").splitlines()
        if line.strip()
    }


@dataclass(frozen=True)
class Video:
    """Its labels are in pixels of the `original`, and its frames are squashed."""

    draft: Draft
    name: str
    info: MediaInfo
    original: tuple[int, int]

    @property
    def _scale(self) -> np.ndarray:
        return np.divide((self.info.width, self.info.height), self.original)

    def attention(self, frame: int, attended: Path, everything: Path | None = None) -> None:
        self.draft.account.columns(_ENTRY, _ENTRY)
        marked, others = self._boxes(attended), self._boxes(everything)
        all_dropped = _entries(attended) and not marked
        known = attended.exists() and not all_dropped
        self.draft.counts["frames have no attention box and are unlabelled"] += not (
            known and marked + others
        )
        corners = np.reshape([box for _, box, _ in marked], (-1, 4))
        for label, box, _ in marked:
            twins = (name for name, other, _ in others if boxes.iou(box[None], other[None]) > 0.8)
            self.draft.box(self.name, box, frame=frame, label=label or next(twins, ""), attended=1)
        for label, box, _ in others:
            if not (boxes.iou(box[None], corners) > 0.8).any():
                self.draft.box(
                    self.name, box, frame=frame, label=label, attended=0 if known else None
                )

    def detections(self, frame: int, file: Path, table: str) -> None:
        for label, box, rest in self._boxes(file):
            score = checked(rest[:1], tuple[float], file)[0]
            self.draft.box(self.name, box, table, frame=frame, label=label, score=score)

    def poses(self, folder: Path, places: Mapping[int, int]) -> None:
        """Of each frame's most prominent person. OpenPose always counts frames from 0."""
        files = {last_number(file): file for file in folder.glob("*_keypoints.json")}
        late = int(0 in files and 0 not in places)
        bodies = [
            (number, key_points(person.pose_keypoints_2d))
            for number, file in sorted(files.items())
            for person in checked(read_json(file), OpenPoseFrame, file).people
        ]
        by_number = defaultdict(list)
        for (number, _), pose in zip(bodies, as_poses([body for _, body in bodies]), strict=True):
            by_number[number].append(pose)
        for number, poses in by_number.items():
            if skeleton.extent(main := max(poses, key=skeleton.extent)):
                frame = places.get(number + late, -1)
                for row in skeleton.as_rows(main * [*self._scale, 1], frame=frame):
                    self.draft.row("poses", self.name, row)

    def _boxes(self, file: Path | None) -> list[tuple[str, np.ndarray, list[Any]]]:
        scaled = (
            (
                str(entry[0]),
                self.draft.mended(self.name, np.array(entry[1:5], float) * np.tile(self._scale, 2)),
                entry[5:],
            )
            for entry in _entries(file)
        )
        return [(label, box, rest) for label, box, rest in scaled if box is not None]


def _entries(file: Path | None) -> list[list[Any]]:
    """Each is [name, x1, y1, x2, y2, ...]."""
    if not (file and file.exists()):
        return []
    if file.suffix == ".txt":
        numbers = read_text(file).replace(",", " ").split()
        entries = [["", *numbers[n : n + 4]] for n in range(0, len(numbers), 4)]
    else:
        content = checked(read_json(file) or [], list[Any], file)
        entries = [content] if content and isinstance(content[0], str) else content
    for entry in checked(entries, list[list[Any]], file):
        checked(entry[1:5], tuple[float, float, float, float], file)
    return entries
