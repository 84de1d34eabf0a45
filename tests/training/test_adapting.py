import shutil
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

from tdattn_jax.configs.loading import load_request
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import spare_for_validation
from tdattn_jax.runs.logs import read_log
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.workflows import adapt


def copy_of(study, tmp_path, **columns):
    data = shutil.copytree(study.data, tmp_path / "data", ignore=shutil.ignore_patterns("records"))
    pd.read_csv(data / "clips.csv").assign(**columns).to_csv(data / "clips.csv", index=False)
    return data


def test_a_training_without_gain_leaves_the_source_as_it_was(tdattn, objects, tmp_path):
    """The data has one task and no validation split, and the command names no model setting."""
    data, run = copy_of(objects, tmp_path, text="make tea", split="train"), tmp_path / "run"
    boxes = pd.read_csv(data / "boxes.csv")
    boxes.assign(label="my gadget").to_csv(data / "boxes.csv", index=False)
    settings = "steps=2", "batch_size=2", "learning_rate=1e-12", "optimizer=adam", "eval_every=0"
    command = ["train", "objects", "--data", data, "--run", run, "--set=data.clip_length=4"]
    command += [f"--set=train.{each}" for each in settings]
    said = tdattn(*command, "--init", objects.run).err
    assert "1 of the training clips" in said

    source, adapted = Run.open(objects.run), Run.open(run)
    assert adapted.config.model == source.config.model
    assert adapted.config.data.size == source.config.data.size == (64, 64)
    assert adapted.card.text == source.card.text
    assert adapted.sentences("make tea").any()
    assert set(adapted.problem.needs.labels) == {"my gadget", *source.problem.needs.labels}
    assert [line["step"] for line in read_log(run) if "val/box_accuracy" in line] == [0, 2]

    assert "no gain" in said
    best, start = adapted.best(), source.best()
    assert (best.step, best.thresholds) == (0, start.thresholds)
    assert jax.tree.all(jax.tree.map(np.array_equal, best.variables, start.variables))

    records = list((data / "records").iterdir())
    shutil.rmtree(run / "checkpoints" / "2")
    assert "steps 1 to 2" in tdattn(*command).err
    assert list((data / "records").iterdir()) == records


def test_saliency_leaves_the_words_to_the_new_data(folder):
    data, source = DataFolder.open(folder()), Run.open(Path("saliency"))
    request = load_request("gaze", ["model.slots=2"])
    config = adapt.adapted(request, source, data, ())
    assert (config.model.film, config.model.question_gain) == (True, 1)
    assert (config.model.slots, config.data.size) == (2, (288, 384))
    assert config.train == request.config.train
    assert not adapt.keeps_words(config, source)


def test_the_defaults_are_gentle_unless_stated(objects):
    data, source = DataFolder.open(objects.data), Run.open(objects.run)
    usual = load_request("objects").config.train
    gentle = adapt.adapted(load_request("objects"), source, data, ()).train
    assert gentle.learning_rate < usual.learning_rate
    assert gentle.frames[0] < usual.frames[0]
    stated = load_request("objects", ["train.learning_rate=0.01", "train.passes=1"])
    assert adapt.adapted(stated, source, data, ()).train == stated.config.train


@pytest.mark.parametrize(("name", "cause"), [("rules", "no weights"), ("saliency", "gaze")])
def test_a_source_that_cannot_be_adapted_is_refused(name, cause):
    with pytest.raises(UserError, match=cause):
        adapt.open_source(Path(name), load_request("objects").config)


def test_a_few_clips_all_train(objects):
    clips = DataFolder.open(objects.data).clips
    assert [len(spare_for_validation(clips[:count])) for count in (1, 3, 4, 8)] == [0, 0, 1, 1]
