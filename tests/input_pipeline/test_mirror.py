import numpy as np

from tdattn_jax.core.types import Kind
from tdattn_jax.geometry.skeleton import JOINTS, no_pose
from tdattn_jax.input_pipeline.augmentation import augment


def test_a_mirrored_left_wrist_is_a_right_wrist():
    pose, expected = no_pose(), no_pose()
    pose[JOINTS.index("left_wrist")], pose[JOINTS.index("nose")] = (0.75, 0.5, 1), (0.5, 0.25, 0.5)
    expected[:, 0] = 1
    expected[JOINTS.index("right_wrist")], expected[0] = (0.25, 0.5, 1), (0.5, 0.25, 0.5)
    mirror, whole = np.array([1, 0, -1, 1, 0, 1, 0]), np.array([0, 0, 1, 1, 0, 1, 0])
    np.testing.assert_array_equal(augment(pose[None], Kind.POINTS, mirror, False)[0], expected)
    np.testing.assert_array_equal(augment(pose[None], Kind.POINTS, whole, False)[0], pose)
