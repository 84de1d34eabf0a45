import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze.scoring import GazeScorer
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import measure_frames

CLIPS = "clip,media,text,split\na,a.png,left,test\nb,a.png,right,test\nc,a.png,,test\n"
PLACES = {"a": (40, 50), "b": (160, 50), "c": (100, 30)}


def blurred(x, y):
    spike = np.zeros((100, 200))
    spike[y, x] = 1
    return gaussian_filter(spike, 6, mode="constant", truncate=8)


def scored(folder, maps, clips=CLIPS):
    table = "clip,participant,x,y\n" + "".join(
        f"{name},{viewer},{x + 0.5},{y + 0.5}\n"
        for name, (x, y) in PLACES.items()
        for viewer in "pq"
    )
    clips = (data := DataFolder.open(folder(clips, fixations=table))).clips
    scorer = GazeScorer(GazeData(), data, clips, True)
    example = {"frame": 0, "time_s": 0.0, "labelled": True}
    answers = [(clip, example, {"all": maps[clip.name].astype(np.float32)}) for clip in clips]
    return scorer.scores(measure_frames(answers, scorer, Devices.find(1)), {})


def test_cc_and_task_difference_follow_their_definitions(folder):
    rng, truth = np.random.default_rng(0), np.stack([blurred(*at) for at in PLACES.values()])
    guess = truth + 0.003 * rng.random(truth.shape)
    scores = scored(folder, dict(zip(PLACES, guess * [[[1]], [[7]], [[50]]], strict=True)))

    def correlations(first, second):
        return [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(first, second, strict=True)]

    guess /= guess.sum((1, 2), keepdims=True)
    differences = correlations(guess - guess.mean(0), truth - truth.mean(0))
    np.testing.assert_allclose(scores["all/cc"], correlations(guess, truth), atol=1e-4)
    np.testing.assert_allclose(scores["task_difference_cc"], differences, atol=1e-4)
    assert scores["human:task_difference_cc"].mean() == pytest.approx(1, abs=1e-4)


def test_a_model_that_ignores_the_words_scores_zero_and_one_task_has_no_score(folder):
    same = {name: scale * blurred(60, 50) for name, scale in zip(PLACES, (1, 3, 7), strict=True)}
    assert list(scored(folder, same)["task_difference_cc"]) == [0, 0, 0]
    one_task = pd.DataFrame({"clip": [*PLACES], "media": "a.png", "text": "x", "split": "test"})
    assert "task_difference_cc" not in scored(folder, same, one_task.to_csv(index=False))
