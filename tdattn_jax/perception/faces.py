"""A face near a head, and which way it points, by BlazeFace and the face mesh."""

import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry import boxes
from tdattn_jax.perception import crops, tflite_models
from tdattn_jax.scene.people import Face

_SIZE = 192
_ANCHORS = crops.anchors((48, 1))
_FOREHEAD, _CHIN, _RIGHT_CHEEK, _LEFT_CHEEK = 10, 152, 234, 454
"""Among the mesh's 468 points."""


def find_face(
    source: str, rgb: UInt8[np.ndarray, "h w 3"], head: Float[np.ndarray, "2"], reach: float
) -> Face | None:
    """The face within `reach` pixels of `head`. None if it is turned away, or too small."""
    if not all(tflite_models.has(source, f"face {part}") for part in ("detector", "landmarks")):
        return None
    seen = crops.crop(rgb, np.array([head, head - (0, 2 * reach)]), _SIZE)
    outputs = tflite_models.run(source, "face detector", seen.pixels * 2 - 1)
    faces = crops.decode(outputs, _ANCHORS, seen, min_score=0.5)
    face = min(faces, key=lambda face: float(np.linalg.norm(face.centre - head)), default=None)
    if not face or np.linalg.norm(face.centre - head) > reach:
        return None

    x, y = face.points[1] - face.points[0]  # From the right eye to the left one.
    up = np.array([y, -x]) / max(np.hypot(x, y), 1e-6)
    seen = crops.crop(rgb, np.array([face.centre, face.centre + up * face.size / 2]), _SIZE, 1.5)
    mesh, presence = tflite_models.run(source, "face landmarks", seen.pixels)
    if presence[0] < 0:
        return None

    mesh = mesh.reshape(-1, 3)
    depth = mesh[:, 2] * np.linalg.norm(seen.transform[:, 0])
    mesh = np.column_stack([seen.to_frame(mesh[:, :2]), depth])
    normal = np.cross(mesh[_CHIN] - mesh[_FOREHEAD], mesh[_LEFT_CHEEK] - mesh[_RIGHT_CHEEK])
    x, y, z = (normal / np.linalg.norm(normal)).tolist()
    return Face(boxes.as_box(boxes.around(mesh[:, :2])), (x, y, z))
