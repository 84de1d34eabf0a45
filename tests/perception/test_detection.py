import pytest

from tdattn_jax.perception.key_frame_detection import best_detections
from tdattn_jax.scene.candidates import Candidate, boxes_of


def test_overlapping_boxes_vote_but_a_part_is_not_drawn_to_its_whole():
    whole, twin = Candidate((0, 0, 100, 100), "cup", 0.9), Candidate((0, 0, 100, 110), "cup", 0.5)
    part, hand = Candidate((0, 0, 100, 45), "lid", 0.3), Candidate((0, 0, 100, 120), "hand", 0.8)
    kept = boxes_of(best_detections([whole, twin, part, hand], ()))
    assert kept[:, 3] == pytest.approx([(9 * 100 + 110) / 10, 120, 45], abs=0.05)

    lid = Candidate((0, 0, 100, 60), "lid", 0.3)
    assert best_detections([whole, lid], ())[1].box == pytest.approx(lid.box)
