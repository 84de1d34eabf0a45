"""What a resume takes from the run, and keys whose value is `auto`."""

import json

import pytest

from tdattn_jax.backbones.sentences import TextStatistics
from tdattn_jax.configs import loading
from tdattn_jax.configs.loading import PRESETS, Request, flatten, load_config, load_request, updated
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.run import Run, RunCard
from tdattn_jax.system.errors import Stopped, UserError
from tdattn_jax.training.devices import Devices
from tdattn_jax.workflows import folds
from tdattn_jax.workflows.prepare import fit_problem
from tdattn_jax.workflows.resume import resumed
from tdattn_jax.workflows.train import Job

GAZE = "clip,participant,x,y,start_ms,duration_ms\na,p,20,20,0,200\nv,p,20,20,0,200\n"


def begun(path, preset, *settings, steps=30, named=True):
    """A run without checkpoints."""
    request = load_request(preset, settings)
    config = updated(request.config, {"train.steps": steps, "train.eval_every": steps // 3})
    text = TextStatistics(revision=None, mean=[], scale=1, reach=0)
    card = RunCard(preset=request.preset * named, facts={}, data=DataCard(), text=text)
    return Run.create(path, config, card)


def test_a_changed_preset_leaves_a_run_as_it_was(tmp_path, monkeypatch):
    run = begun(tmp_path / "run", "objects", "train.seed=7")
    (tmp_path / "new.toml").write_text('problem = "objects"\nmodel.width = 128\naugment.zoom = 0.4')
    monkeypatch.setitem(loading.PRESETS, "objects", tmp_path / "new.toml")
    config = resumed(load_request("objects"), run)
    assert (config.model.width, config.augment.zoom, config.train.seed) == (96, 0.1, 7)

    (tmp_path / "mine.toml").write_text('extends = "objects"\nmodel.width = 24')
    assert resumed(load_request(tmp_path / "mine.toml"), run).model.width == 24
    assert resumed(Request(load_config("objects")), run).model.width == 128


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("other", ["objects-paper", "gaze"])
def test_another_preset_is_refused(tmp_path, other, named):
    with pytest.raises(UserError, match="was trained with"):
        resumed(load_request(other), begun(tmp_path, "objects", named=named))


@pytest.mark.parametrize(
    ("settings", "steps", "epochs"),
    [([], 30, None), (["train.steps=900"], 900, None), (["train.epochs=2"], None, 2),
     (["train.passes=1"], 30, None), (["train.passes=5"], None, None)],
)  # fmt: skip
def test_only_a_new_length_replaces_the_runs(tmp_path, settings, steps, epochs):
    train = resumed(load_request("objects", settings), begun(tmp_path, "objects")).train
    assert (train.steps, train.epochs, train.eval_every) == (steps, epochs, None)


def test_later_folds_begin_like_the_first(folder, tmp_path, monkeypatch):
    trained = []

    def train(request, folder, path, job, fold):
        if not Run.exists(path) and not trained:
            begun(path, "gaze", "model.width=16", "model.question_gain=0.5")
            trained.append(None)
            raise Stopped
        trained.append((request.config.model.width, request.config.model.question_gain, job.init))

    monkeypatch.setattr(folds, "train", train)
    data, run, devices = DataFolder.open(folder()), tmp_path / "run", Devices.find()
    with pytest.raises(Stopped):
        first = load_request("gaze", ["model.width=16"])
        folds.train_folds(first, data, run, Job(devices, init=tmp_path / "source"), 2)
    folds.train_folds(load_request("gaze"), data, run, Job(devices), 2)
    assert trained[-1] == (16, 1, tmp_path / "source")


@pytest.mark.parametrize("preset", PRESETS)
def test_writing_a_documented_default_changes_nothing(preset):
    config = load_config(preset)
    for key, value in flatten(config).items():
        assert load_config(preset, [f"{key}={json.dumps(value)}"]) == config, key


@pytest.mark.parametrize(
    ("projection", "text", "expected"),
    [("flat", "", [[288, 384], False, True]),
     ("equirectangular", "Who is {}?", [[192, 384], False, False])],
)  # fmt: skip
def test_auto_becomes_a_value_whether_it_is_written_or_not(folder, projection, text, expected):
    rows = [f"{m[0]},{m},{text.format(m)},train,{projection}\n" for m in ("a.png", "v.mp4")]
    data = DataFolder.open(
        folder("clip,media,text,split,projection\n" + "".join(rows), fixations=GAZE)
    )
    keys = "data.size", "augment.mirror", "data.keep_features"
    for settings in ([], [f"{key}=auto" for key in keys]):
        values = flatten(fit_problem(load_config("gaze", settings), data).config)
        assert [values[key] for key in keys] == expected
