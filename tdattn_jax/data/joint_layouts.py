"""Which of our joints each of another program's key points is."""

import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.statistics import spread
from tdattn_jax.geometry import skeleton
from tdattn_jax.system.errors import UserError

Layout = tuple[int | None, ...]
"""For each key point, its place in `skeleton.JOINTS`, if it has one."""
Points = Float[np.ndarray, "points 3"]

_SIDES = {"l": "left", "r": "right", "left": "left", "right": "right"}
_FEWEST_JOINTS = 3
"""An animal's or a tool's key points may share a name or two with a person's."""


def named_layout(names: Sequence[str]) -> Layout | None:
    """Of names such as `left_wrist`, `LWrist` or `wrist left`. None if they are not a person's."""
    places: dict[str, int] = {}
    for place, joint in enumerate(skeleton.JOINTS):
        side, _, part = joint.rpartition("_")
        for written in [short for short, whole in _SIDES.items() if whole == side] or [""]:
            places |= {written + part: place, part + written: place}
    layout = tuple(places.get(re.sub("[^a-z]", "", str(name).lower())) for name in names)
    return layout if len(set(layout) - {None}) >= _FEWEST_JOINTS else None


def _layout(names: str, count: int) -> Layout:
    """`-` stands for a point that we have no joint for, and so do those after the last name."""
    layout = named_layout(names.split()) or ()
    return layout + (None,) * (count - len(layout))


_COCO = " ".join(skeleton.JOINTS[:17])
_RIGHT_ARM, _LEFT_ARM = "RShoulder RElbow RWrist", "LShoulder LElbow LWrist"
_ARMS = f"{_RIGHT_ARM} {_LEFT_ARM}"
_LEGS, _FACE = "RHip RKnee RAnkle LHip LKnee LAnkle", "REye LEye REar LEar"
_BLAZEPOSE = (
    "Nose - LEye - - REye - LEar REar - - LShoulder RShoulder LElbow RElbow LWrist RWrist "
    "- - - - - - LHip RHip LKnee RKnee LAnkle RAnkle"
)
LAYOUTS = {
    "COCO": _layout(_COCO, 17),
    "Human3.6M": _layout(f"- {_LEGS} - Neck Nose - {_LEFT_ARM} {_RIGHT_ARM}", 17),
    "OpenPose COCO": _layout(f"Nose Neck {_ARMS} {_LEGS} {_FACE}", 18),
    "COCO with a neck": _layout(f"{_COCO} Neck", 18),
    "COCO with feet": _layout(_COCO, 23),
    "OpenPose BODY_23": _layout(f"Nose {_ARMS} {_LEGS} {_FACE}", 23),
    "OpenPose BODY_25": _layout(f"Nose Neck {_ARMS} - {_LEGS} {_FACE}", 25),
    "OpenPose BODY_25B": _layout(_COCO, 25),
    "Halpe": _layout(f"{_COCO} - Neck", 26),
    "MediaPipe": _layout(_BLAZEPOSE, 33),
    "COCO-WholeBody": _layout(_COCO, 133),
    "OpenPose BODY_135": _layout(_COCO, 135),
    "Halpe full body": _layout(f"{_COCO} - Neck", 136),
}  # fmt: skip
"""Of two with as many points, the usual one comes first."""

_SPANS_CM = {
    ("nose", "{}_eye"): 5,
    ("{}_eye", "{}_ear"): 8,
    ("nose", "{}_ear"): 11,
    ("nose", "{}_shoulder"): 26,
    ("{}_ear", "{}_shoulder"): 20,
    ("{}_shoulder", "{}_elbow"): 29,
    ("{}_elbow", "{}_wrist"): 25,
    ("{}_shoulder", "{}_hip"): 50,
    ("{}_hip", "{}_knee"): 42,
    ("{}_knee", "{}_ankle"): 41,
    ("neck", "{}_shoulder"): 17,
    ("neck", "{}_hip"): 50,
}
"""Rough distances in an adult, between joints that keep their distance in most poses."""
_PAIRS = np.array(
    [
        skeleton.indices(*(joint.format(side) for joint in pair))
        for side in ("left", "right")
        for pair in _SPANS_CM
    ]
)
_LENGTHS = np.tile(list(_SPANS_CM.values()), 2)
_FEWEST_SPANS, _SAMPLE_BODIES = 4, 200
_LIKE_A_BODY = 0.45
"""People in photos have a misfit of about 0.25, and in the wrong layout of 0.55 or more."""
_CLEARLY_BETTER, _BETTER = 0.7, 0.9
"""A less usual layout's misfit, as a share of the usual one's. Between these, it is not clear."""
_RARE = ("Human3.6M",)
"""Too seldom saved in 2D to cast doubt on the usual layout, unless it is clearly better."""


def may_be_joints(names: Sequence[str]) -> bool:
    """Whether key points with these names, or with none, can be a person's."""
    counts = {len(layout) for layout in LAYOUTS.values()}
    return not names or len(names) in counts or bool(named_layout(names))


def as_poses(bodies: Sequence[Points], names: Sequence[str] = ()) -> list[np.ndarray]:
    """Bodies that one program wrote, in the layout that their names or else their shapes show."""
    if not bodies:
        return []
    if len(counts := sorted({len(body) for body in bodies})) > 1:
        raise UserError(
            f"some bodies have {counts[0]} key points and others {counts[-1]}. Keep to one layout."
        )
    layout = named_layout(names) if len(names) == counts[0] else None
    layout = layout or _fitting_layout(bodies)
    return [_pose(body, layout) for body in bodies]


def _fitting_layout(bodies: Sequence[Points]) -> Layout:
    possible = [name for name, layout in LAYOUTS.items() if len(layout) == len(bodies[0])]
    if not possible:
        known = ", ".join(f"{name} ({len(layout)})" for name, layout in LAYOUTS.items())
        raise UserError(
            f"its bodies have {len(bodies[0])} key points, without names. The layouts that are "
            f"read are {known}. For another, name the joints in a table of poses."
        )
    if len(possible) == 1:
        return LAYOUTS[possible[0]]

    sample = spread(list(bodies), _SAMPLE_BODIES)
    usual, other = (_misfit(sample, LAYOUTS[name]) for name in possible)
    worth_doubt = _CLEARLY_BETTER if possible[1] in _RARE else _BETTER
    if other >= min(_LIKE_A_BODY, worth_doubt * usual):
        return LAYOUTS[possible[0]]
    if other < _CLEARLY_BETTER * usual:
        return LAYOUTS[possible[1]]
    raise UserError(
        f"its key points fit both the layout {possible[0]} and the layout {possible[1]}. "
        "Give more frames, or name the joints in a table of poses."
    )


def _misfit(bodies: Sequence[Points], layout: Layout) -> float:
    """How far the bodies are from human proportions, at any size: a mean error of log lengths."""
    errors: list[float] = []
    for body in bodies:
        ends = _pose(body, layout)[_PAIRS]
        seen = (ends[..., 2] >= skeleton.MIN_SCORE).all(1)
        scales = np.linalg.norm(ends[seen, 0, :2] - ends[seen, 1, :2], axis=1) / _LENGTHS[seen]
        if len(scales) >= _FEWEST_SPANS and (scale := np.median(scales)) > 0:
            # A limb that points at the camera may look as short as it likes, but never longer.
            errors += np.abs(np.log((scales / scale).clip(min=0.25))).tolist()
    return float(np.mean(errors)) if errors else np.inf


def _pose(body: Points, layout: Layout) -> np.ndarray:
    pose = skeleton.no_pose()
    for joint, (x, y, score) in zip(layout, body, strict=True):
        if joint is not None and np.isfinite([x, y, score]).all():
            pose[joint] = x, y, min(score, 1)
    return pose
