"""`eval --maps` and `eval --against`."""

import contextlib
import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats
from scipy.io import savemat

from tdattn_jax.media.pictures import write_picture
from tdattn_jax.media.video import VideoWriter

PLACES = [(30, 30), (100, 60), (160, 40), (70, 70)]
HEADER = "clip,participant,x,y,start_ms,duration_ms\n"


def spot(x, y, shape=(100, 200), sigma=6):
    rows, columns = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1)) * [[[100]], [[200]]]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2))


def levels(values, kind=np.uint8):
    return np.rint(values * np.iinfo(kind).max).astype(kind)


@pytest.fixture
def photos(folder):
    """Four photos `p0`, …, shown in the clips `c0`, …, on which everyone looks at one place."""
    root = folder(
        "clip,media,text,split\n" + "".join(f"c{n},p{n}.png,,test\n" for n in range(4)),
        fixations=HEADER + "".join(f"c{n},a,{x},{y},,\n" for n, (x, y) in enumerate(PLACES)),
    )
    for n in range(4):
        write_picture(root / f"p{n}.png", np.full((100, 200, 3), n, np.uint8))
    return root


def saved(path, maps):
    path.mkdir()
    for n, values in enumerate(maps):
        np.save(path / f"c{n}.npy", values)
    return path


def report(tdattn, *arguments):
    return json.loads(tdattn("eval", *arguments, "--json").out)


def log_density(values):
    return np.log((values + 1e-12) / (values + 1e-12).sum())


WRITERS = {
    "c{}.png": lambda path, at: write_picture(path, levels(spot(*at, (224, 224)), np.uint16)),
    "P{}.JPG": lambda path, at: write_picture(path, levels(spot(*at, (500, 1000)))),
    "p{}.png.png": lambda path, at: Image.fromarray(levels(spot(*at))).convert("RGBA").save(path),
    "pred_p{}_sal.npy": lambda path, at: np.save(path, 1e-9 * spot(*at, (48, 64))[None, None]),
    "p{}.npz": lambda path, at: np.savez(path, log_density(spot(*at))),
    "c{}.mat": lambda path, at: savemat(path, {"map": spot(*at)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_maps_as_people_save_them_score_alike(tdattn, photos, tmp_path, name):
    (maps := tmp_path / "maps").mkdir()
    for n, (x, y) in enumerate(PLACES):
        WRITERS[name](maps / name.format(n), (x + 6, y))
    found = report(tdattn, "--maps", maps, "--data", photos)
    expected = [np.corrcoef(spot(x, y).ravel(), spot(x + 6, y).ravel())[0, 1] for x, y in PLACES]
    assert found["metrics"]["all/cc"] == pytest.approx(np.mean(expected), abs=0.01)
    assert found["stimuli"] == found["interval_stimuli"]["all/cc"] == 4


def test_every_missing_or_unusable_map_is_named(tdattn, photos, tmp_path):
    maps = saved(tmp_path / "maps", [np.zeros((9, 9)), np.full((9, 9), np.nan)])
    command = "eval", "--maps", maps, "--data", photos
    lines = tdattn(*command, status=2).err.splitlines()
    assert ["no map for the clip 'c2'" in lines[0], "'c3'" in lines[1]] == [True, True]

    write_picture(maps / "c2.png", cv2.applyColorMap(levels(spot(9, 9)), cv2.COLORMAP_JET))
    np.save(maps / "c3.npy", spot(9, 9).T)
    causes = "c0.npy is zero", "c1.npy has values that are NaN", "c2.png is in colour", "Transpose"
    assert all(cause in tdattn(*command, status=2).err for cause in causes)
    np.save(maps / "c0.npy", spot(9, 9) - 0.5)
    np.save(maps / "c1.npy", np.array([{}]))
    (maps / "c2.png").write_text("cut short")
    causes = "c0.npy has values down to -0.5", "c1.npy cannot be read", "c2.png cannot be read"
    assert all(cause in tdattn(*command, status=2).err for cause in causes)
    np.save(maps / "c2.npy", spot(9, 9))
    assert "Keep one of them" in tdattn(*command, status=2).err


def test_a_name_that_two_stimuli_share_is_refused(tdattn, photos, tmp_path):
    for table in photos.glob("*.csv"):  # The clip p1 shows p0.png, and so on.
        text = table.read_text()
        for n in range(4):
            text = text.replace(f"c{n},", f"p{(n + 1) % 4},")
        table.write_text(text)
    (maps := tmp_path / "maps").mkdir()
    for n, at in enumerate(PLACES):
        np.save(maps / f"p{n}.npy", spot(*at))
    command = "--maps", maps, "--data", photos
    assert "could be the map of the clip" in tdattn("eval", *command, status=2).err
    for n in range(4):
        (maps / f"p{n}.npy").rename(maps / f"clip-p{(n + 1) % 4}.npy")
    assert report(tdattn, *command)["metrics"]["all/cc"] > 0.999


def test_a_videos_maps_meet_their_frames(tdattn, folder, tmp_path):
    """The gaze moves by 20 px a frame, so maps that were one frame off would score far less."""
    gaze = "".join(f"v,a,{10 + 20 * n},50,{100 * n},1\n" for n in range(10))
    data = folder(fixations=HEADER + gaze)
    windows = [range(max(0, n - 2), min(10, n + 2)) for n in range(10)]
    truth = np.stack([sum(spot(10 + 20 * n, 50) for n in window) for window in windows])
    truth /= truth.max()

    def film(path, repeats):
        with contextlib.closing(VideoWriter(path / "v.mp4", 10 * repeats)) as video:
            for n, values in enumerate(truth.repeat(repeats, 0)):
                video.write(np.dstack([levels(values)] * 3), n / 10 / repeats)

    def files(path, first, step=1):
        for n in range(0, 10, step):
            write_picture(path / "v" / f"frame_{n + first:04d}.png", levels(truth[n]))

    forms = {
        "array": lambda path: np.save(path / "v.npy", truth),
        "video": lambda path: film(path, 1),
        "faster": lambda path: film(path, 2),
        "from-0": lambda path: files(path, 0),
        "from-1": lambda path: files(path, 1),
        "sparse": lambda path: files(path, 0, 2),
    }
    for name, write in forms.items():
        (tmp_path / name).mkdir()
        write(tmp_path / name)
        found = report(tdattn, "--maps", tmp_path / name, "--data", data)
        assert found["metrics"]["all/cc"] > 0.97, name
        assert found["frames"] == (5 if name == "sparse" else 10)

    np.save(tmp_path / "array/v.npy", truth[::2])
    (tmp_path / "from-1/v/frame_0004.png").unlink()
    (tmp_path / "sparse/v/frame_0004.png").unlink()
    causes = {"array": "holds 5 maps", "from-1": "the number 4", "sparse": "from frame 3 to 5"}
    for name, cause in causes.items():
        assert cause in tdattn("eval", "--maps", tmp_path / name, "--data", data, status=2).err


def test_the_paired_test_is_students_over_stimuli(tdattn, photos, tmp_path):
    shifts = {"near": (1, 2, 3, 4), "far": (7, 9, 8, 12)}
    cc = {}
    for name, own in shifts.items():
        maps = [spot(x + shift, y) for (x, y), shift in zip(PLACES, own, strict=True)]
        saved(tmp_path / name, maps)
        pairs = zip(maps, PLACES, strict=True)
        cc[name] = [np.corrcoef(m.ravel(), spot(*at).ravel())[0, 1] for m, at in pairs]
    command = "--maps", tmp_path / "near", "--data", photos, "--against", tmp_path / "far"
    found = report(tdattn, *command)["against"]["differences"]["all/cc"]
    assert found["difference"] == pytest.approx(np.mean(cc["near"]) - np.mean(cc["far"]), abs=1e-4)
    assert found["p_value"] == pytest.approx(stats.ttest_rel(*cc.values()).pvalue, rel=1e-2)
    verdict = "On 4 stimuli, the model is better than far"
    assert verdict in tdattn("eval", *command, "--report", tmp_path / "page.html").out
    assert verdict in (tmp_path / "page.html").read_text()


def test_information_gain_has_one_baseline_that_never_saw_the_stimulus(tdattn, photos, tmp_path):
    """The photos' places differ, so the best that the others can offer is nearly uniform."""
    maps = saved(tmp_path / "maps", [np.ones((2, 2))] * 4)
    command = "--maps", maps, "--data", photos
    gain = report(tdattn, *command)["metrics"]["all/information_gain"]
    assert abs(gain) < 0.3
    clips = pd.read_csv(photos / "clips.csv").assign(split=["test", "train", "train", "val"])
    clips.to_csv(photos / "clips.csv", index=False)
    assert report(tdattn, *command, "--split", "all")["metrics"]["all/information_gain"] == gain


def test_a_runs_own_predictions_score_as_the_run_does(tdattn, gaze, tmp_path):
    run = shutil.copytree(gaze.run, tmp_path / "run")
    tdattn("predict", run, "--data", gaze.data, "--out", tmp_path / "out", "--maps", "--no-overlay")
    against = report(tdattn, "--maps", tmp_path / "out", "--against", run)["against"]
    assert {"correct/cc", "all/information_gain"} < against["differences"].keys()
    for metric, row in against["differences"].items():
        assert row["difference"] == pytest.approx(0, abs=5e-3), metric
    assert "same problem" in tdattn("eval", run, "--against", "rules", status=2).err


def test_two_object_models_are_paired_on_what_neither_has_seen(tdattn, objects):
    command = "rules", "--data", objects.data, "--against", objects.run
    found = report(tdattn, *command, "--split", "all")
    row, held_out = (
        found["against"]["differences"]["box_accuracy"],
        8 - found["against"]["left_out"],
    )
    assert (
        row["stimuli"]
        == held_out
        == (pd.read_csv(objects.data / "clips.csv")["split"] == "test").sum()
    )
    assert (
        row["model"] == report(tdattn, "rules", "--data", objects.data)["metrics"]["box_accuracy"]
    )
