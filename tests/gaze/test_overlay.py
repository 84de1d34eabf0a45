from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tdattn_jax.data.clip import Clip
from tdattn_jax.gaze import groups
from tdattn_jax.gaze.overlay import draw_result
from tdattn_jax.gaze.results import GazeResult
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.heat import DENSITY
from tdattn_jax.scene.scene import Scene


def spot(times_mean, rest=1.0):
    values = np.full((30, 40), rest)
    values[10:20, :5] = 0
    values[10:20, :5] = times_mean * values.sum() / (values.size - 50 * times_mean)
    return values


def test_a_colour_means_the_same_density_whatever_the_map_and_the_photo():
    grey = np.full((300, 400, 3), 76, np.uint8)
    red = np.full_like(grey, (255, 0, 0))  # As bright as that grey.
    taller = spot(4)
    taller[:, 20:], taller[0, 39] = 0, taller[:, 20:].sum()

    def colour(photo, values):
        return DENSITY.painted(photo, values)[150, 20].astype(int)

    assert (colour(grey, spot(4)) == colour(grey, 7 * taller)).all()
    assert abs(colour(red, spot(4)) - colour(grey, spot(4))).max() < 20
    assert abs(colour(grey, spot(9)) - colour(grey, spot(4))).max() > 30
    assert (DENSITY.painted(grey, np.ones((30, 40))) == grey).all()


def test_the_groups_are_drawn_only_where_they_differ_and_no_caption_hides_the_picture():
    photo = np.full((320, 640, 3), 200, np.uint8)
    scene = Scene(Frame(0, 0, lambda: photo), "Where?", 0, photo)
    maps = {"correct": spot(4), "incorrect": spot(4)[:, ::-1], "all": np.ones((30, 40))}
    one, four = (draw_result(scene, GazeResult(0, 0, {}, maps, None, differ)) for differ in (0, 1))
    assert one.shape[1] == 640 and (one[:320] == photo).all()
    assert (one[320:] == DENSITY.colours[-1]).all(-1).any()
    assert four.shape[1] == 1280 and (four[:320, :640] != photo).any()


@pytest.mark.parametrize(
    ("scores", "shown"),
    [([0.5, 0.6, 0.4, 0.7], True), ([0.9, -0.4, 0.5, 0.1], False), ([0.03, 0.04] * 2, False)],
)
def test_a_difference_needs_a_clear_score_over_stimuli(tmp_path, scores, shown):
    clips = {}
    for index in range(len(scores)):
        (media := tmp_path / f"{index}.png").write_text(str(index))
        clips |= {f"{index}{task}": Clip(f"{index}{task}", Path(media), "") for task in "ab"}
    measures = pd.DataFrame({"difference_cc": np.repeat(scores, 2)}, list(clips))
    found = groups.evidence(measures, clips)
    floor = stats.ttest_1samp(scores, 0, alternative="greater").confidence_interval().low
    assert found == {"difference_cc_floor": pytest.approx(floor)} and groups.differ(found) == shown
    assert not groups.differ(groups.evidence(measures[:2], clips))
