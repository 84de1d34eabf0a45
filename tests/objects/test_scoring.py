import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.objects import loss, scoring
from tdattn_jax.objects.choice import choose

TRAY, CUP = [0.1, 0.1, 0.9, 0.9], [0.4, 0.4, 0.6, 0.6]
CELL_BOXES = st.tuples(*[st.integers(0, 5)] * 2, *[st.integers(1, 5)] * 2).map(
    lambda b: np.array([b[0], b[1], b[0] + b[2], b[1] + b[3]])
)


@given(CELL_BOXES, CELL_BOXES)
def test_iou_counts_cells(first, second):
    masks = np.zeros((2, 10, 10), bool)
    for mask, (x1, y1, x2, y2) in zip(masks, (first, second), strict=True):
        mask[y1:y2, x1:x2] = True
    assert boxes.iou(first[None], second[None]).item() == pytest.approx(
        masks.all(0).sum() / masks.any(0).sum()
    )
    np.testing.assert_allclose(boxes.filled(first[None] / 10, 10, 10), masks[0], atol=1e-6)


def test_nested_boxes_and_a_peak_on_no_candidate():
    candidates = np.array([TRAY, CUP])
    for index, box in enumerate(candidates):
        assert choose(boxes.filled(box[None], 20, 20), candidates, "overlap").candidate == index
    elsewhere = choose(
        boxes.filled(np.array([[0.7, 0.1, 0.9, 0.3]]), 20, 20), candidates[1:], "overlap"
    )
    assert elsewhere.candidate is None
    np.testing.assert_allclose(elsewhere.box, [0.7, 0.1, 0.9, 0.3])


def test_the_ray_starts_at_the_head_and_goes_one_way():
    pose, chosen = skeleton.no_pose(), np.array([[0.55, 0.45, 0.65, 0.55]])
    assert np.isnan(scoring.ray_accuracy(chosen, chosen, pose)).all()
    pose[0] = 0.5, 0.5, 1
    assert scoring.ray_accuracy(chosen, np.array([[0.8, 0.4, 0.9, 0.6]]), pose) == [1]
    assert scoring.ray_accuracy(chosen, np.array([[0.1, 0.4, 0.2, 0.6]]), pose) == [0]


def test_map_auc_counts_ordered_pairs():
    values = np.random.default_rng(0).integers(5, size=(10, 10)).astype(float)
    inside = np.zeros((10, 10), bool)
    inside[4:6, 4:6] = True
    expected = (np.sign(values[inside][:, None] - values[~inside]).mean() + 1) / 2
    assert scoring.map_auc(values, np.array([CUP])) == pytest.approx(expected)


def test_losses_on_a_worked_example():
    logits, target = np.zeros((2, 2), np.float32), np.array([[1, 0], [0, 0]], np.float32)
    assert jax.jit(loss.overlap_loss)(logits, target) == pytest.approx(1 - 2 / 4)
    assert jax.jit(loss.pixel_loss)(logits, target) == pytest.approx(
        (0.75 + 3 * 0.25) * np.log(2) / 4
    )
    assert jax.jit(loss.pixel_loss)(logits, 0 * target) == pytest.approx(0.01 * np.log(2))
