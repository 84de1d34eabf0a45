"""The shipped weights, on real media that they never trained on."""

import json

import numpy as np
import pandas as pd
import pytest

import tdattn_jax
from tdattn_jax.media.frames import read_frames
from tdattn_jax.media.pictures import resize


@pytest.fixture(scope="module")
def model():
    return tdattn_jax.load("gaze-base")


def test_it_follows_the_sentences_of_held_out_photos(tdattn, real, tmp_path):
    clips, gaze = (pd.read_csv(real / f"tis/{name}.csv") for name in ("clips", "fixations"))
    photos = clips["media"][(clips["split"] == "val") & (clips["condition"] == "minor object")]
    clips = clips[clips["media"].isin(photos[:6])]
    clips = clips.assign(media=f"{real}/tis/" + clips["media"])
    clips.to_csv(tmp_path / "clips.csv", index=False)
    gaze[gaze["clip"].isin(clips["clip"])].to_csv(tmp_path / "fixations.csv", index=False)

    report = json.loads(
        tdattn("eval", "gaze-base", "--data", tmp_path, "--split=val", "--json").out
    )
    assert report["clips"] == 24
    assert report["metrics"]["all/cc"] == pytest.approx(0.809, abs=0.01)
    assert report["metrics"]["task_difference_cc"] == pytest.approx(0.469, abs=0.01)


@pytest.mark.parametrize(
    ("thing", "box"),
    [("remote control", (0.19, 0.24, 0.26, 0.48)), ("notebook", (0.01, 0.54, 0.36, 0.99))],
)
def test_a_search_peaks_on_what_it_names(model, real, thing, box):
    (result,) = model.predict(real / "winograd/WinogradImages/Set_1/9_1.jpg", f"Find the {thing}")
    values = result.maps["all"]
    y, x = (np.array(np.unravel_index(values.argmax(), values.shape)) + 0.5) / values.shape
    assert (box[0] < x < box[2], box[1] < y < box[3]) == (True, True)


def test_turning_a_360_camera_turns_its_maps(model, real):
    frames = read_frames(real / "videos/valiant360/overpass-clip.mp4")
    pictures = [resize(next(frames).rgb, 576, 1152) for _ in range(7)][::3]
    straight, turned = (model.stream("find the car", projection="equirectangular") for _ in "ab")
    for rgb in pictures:
        first = straight.step(rgb).maps["all"]
        second = np.roll(turned.step(np.roll(rgb, 288, 1)).maps["all"], -first.shape[1] // 4, 1)
        pair = np.stack([first, second])
        assert np.corrcoef((pair - pair.mean(2, keepdims=True)).reshape(2, -1))[0, 1] > 0.99
