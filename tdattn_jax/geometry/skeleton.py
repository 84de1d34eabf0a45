"""The joints of a pose, which is an array [joint, (x, y, score)] in this order."""

import numpy as np
from jaxtyping import Float

JOINTS = (
    "nose", "left_eye", "right_eye", "left_ear", "right_ear",
    "left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist",
    "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle", "neck",
)  # fmt: skip
MIN_SCORE = 0.1
"""A joint below this score is unseen."""


def indices(*names: str) -> np.ndarray:
    return np.array([JOINTS.index(name) for name in names])


def both(part: str) -> np.ndarray:
    return indices(f"left_{part}", f"right_{part}")


HEAD = np.concatenate([indices("nose"), both("eye"), both("ear")])
_CHAINS = (
    ("neck", "{}_shoulder", "{}_elbow", "{}_wrist"),
    ("neck", "{}_hip", "{}_knee", "{}_ankle"),
    ("nose", "{}_eye", "{}_ear"),
)
LIMBS = np.array(
    [indices("neck", "nose")]
    + [
        indices(chain[link].format(side), chain[link + 1].format(side))
        for side in ("left", "right")
        for chain in _CHAINS
        for link in range(len(chain) - 1)
    ]
)


def no_pose() -> Float[np.ndarray, "joints 3"]:
    return np.zeros((len(JOINTS), 3), np.float32)


def seen(pose: Float[np.ndarray, "joints 3"], among: np.ndarray) -> Float[np.ndarray, "n 2"]:
    """The positions of those joints of `among` that are seen."""
    return pose[among][pose[among, 2] >= MIN_SCORE, :2]


def head(pose: Float[np.ndarray, "joints 3"]) -> Float[np.ndarray, "2"] | None:
    """The mean of the nose, eyes and ears."""
    points = seen(pose, HEAD)
    return points.mean(0) if len(points) else None


def extent(pose: Float[np.ndarray, "joints 3"]) -> float:
    """The diagonal of the box around the seen joints."""
    points = seen(pose, np.arange(len(JOINTS)))
    return float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0.0


def with_neck(pose: Float[np.ndarray, "joints 3"]) -> Float[np.ndarray, "joints 3"]:
    """COCO has no neck: a missing one goes between the shoulders."""
    shoulders, pose = seen(pose, both("shoulder")), pose.copy()
    if pose[-1, 2] < MIN_SCORE and len(shoulders):
        pose[-1] = [*shoulders.mean(0), pose[both("shoulder"), 2].max()]
    return pose


def as_rows(pose: Float[np.ndarray, "joints 3"], **shared: object) -> list[dict[str, object]]:
    """The seen joints, as rows of `poses.csv`."""
    return [
        shared | {"joint": joint, "x": x, "y": y, "score": score}
        for joint, (x, y, score) in zip(JOINTS, pose.tolist(), strict=True)
        if score >= MIN_SCORE
    ]
