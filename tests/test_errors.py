"""Mistakes and damage are named, with a cure."""

import shutil

import pytest

import tdattn_jax
from tdattn_jax.backbones.hub import model_folder

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def predict(tdattn, folder, tmp_path):
    def refusal(run, *options):
        given = "--text", "make tea", "--poses", "none", "--out", tmp_path / "out", *options
        return tdattn("predict", run, folder() / "a.png", *given, status=2).err

    return refusal


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.json": "{"}, "not valid JSON"),
        ({"config.json": '{"model_type": "roberta"}'}, "model_type: Input should be 'bert'"),
        ({"tokenizer.json": None, "vocab.txt": None}, "tokenizer in"),
        ({"tokenizer.json": "{"}, "tokenizer in"),
        ({"model.safetensors": "cut"}, "cannot be read"),
    ],
)
def test_a_broken_text_encoder(predict, objects, tmp_path, files, cause):
    (local := tmp_path / "encoder").mkdir()
    for file in model_folder(ENCODER, "").iterdir():
        if file.name not in files:
            (local / file.name).symlink_to(file)
        elif files[file.name]:
            (local / file.name).write_text(files[file.name])
    assert cause in predict(objects.run, "--boxes", "none", "--text-encoder", local)


def test_a_text_encoder_given_as_the_detector(predict):
    assert "Name an OWL-ViT" in predict("rules", "--detector", model_folder(ENCODER, ""))


def test_a_run_whose_config_is_edited_or_gone(predict, objects, tmp_path):
    config = shutil.copytree(objects.run, tmp_path / "run") / "config.toml"
    config.write_text(config.read_text().replace("width = 16", "width = 24"))
    assert "weights do not fit" in predict(config.parent, "--boxes", "none")
    config.unlink()
    assert "has no config.toml" in predict(config.parent)


@pytest.mark.parametrize(
    ("card", "cause"), [('{"folds": 2}', "fold-1 is not trained yet"), ("[]", "Copy the run again")]
)
def test_unfinished_or_damaged_folds(tdattn, objects, tmp_path, card, cause):
    shutil.copytree(objects.run, tmp_path / "fold-0")
    (tmp_path / "folds.json").write_text(card)
    assert cause in tdattn("eval", tmp_path, status=2).err


def test_a_run_with_no_readable_checkpoint_keeps_its_curves(tdattn, objects, tmp_path):
    run = shutil.copytree(objects.run, tmp_path / "run")
    for notes in run.glob("checkpoints/*/notes.json"):
        notes.unlink()
    assert "Every checkpoint" in tdattn(*objects.command(run), status=2).err
    assert (run / "metrics.jsonl").read_text() == (objects.run / "metrics.jsonl").read_text()


@pytest.mark.parametrize(
    ("preset", "setting"),
    [("objects", "model.encoder=three-stream"), ("objects-paper", "model.decoder=light")],
)
def test_parts_that_do_not_fit_together(tdattn, tmp_path, preset, setting):
    command = "train", preset, "--data", tmp_path, "--run", tmp_path, "--set", setting
    assert "'three-stream' needs" in tdattn(*command, status=2).err


def test_check_says_why_no_preset_could_train(tdattn, folder):
    assert "no attended box" in tdattn("check", folder()).err


@pytest.mark.parametrize("score", [60, float("nan")])
def test_a_score_that_is_no_share(score):
    with pytest.raises(tdattn_jax.UserError, match=f"data.min_score = {score}"):
        tdattn_jax.load("rules", min_score=score)


def test_a_gaze_run_says_that_it_takes_no_boxes(tdattn, gaze, folder, tmp_path):
    command = "predict", gaze.run, folder() / "a.png", "--out", tmp_path / "out"
    assert "no use for --boxes." in tdattn(*command, "--boxes", "auto").err
    assert "no use" not in tdattn(*command).err
