import cv2
import numpy as np

from tdattn_jax.geometry.boxes import iou
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.review.following import follow
from tests.media.films import encode, noise


def test_a_box_is_followed_both_ways_and_has_no_rows_while_it_is_hidden(tmp_path):
    room = cv2.resize(noise(1, 1, (9, 16))[0] // 2, (320, 180))
    thing = cv2.resize(noise(1, 2, (4, 4))[0] // 2 + 127, (40, 40))
    frames, truth = [room.copy() for _ in range(30)], {}
    for n in {*range(30)} - {20, 21, 22}:
        x, y = 20 + 7 * n, 30 + 2 * n
        frames[n][y : y + 40, x : x + 40], truth[n] = thing, (x, y, x + 40, y + 40)

    found = follow(FrameReader(encode(tmp_path / "v.mp4", frames)), 10, truth[10], backwards=True)
    assert found.keys() == truth.keys()
    overlaps = iou(np.array([*found.values()]), np.array([truth[n] for n in found]))
    assert overlaps.diagonal().min() > 0.7
