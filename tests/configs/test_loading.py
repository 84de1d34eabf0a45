import pytest

from tdattn_jax.configs.loading import PRESETS, load_config, to_toml
from tdattn_jax.system.errors import UserError


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_config_reads_back_the_same(preset, tmp_path):
    (tmp_path / "c.toml").write_text(to_toml(config := load_config(preset)))
    assert load_config(tmp_path / "c.toml").model_dump() == config.model_dump()


def test_settings_beat_the_file_which_beats_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text('extends = "objects-paper"\n[train]\nseed = 3\nsteps = 5')
    train = load_config(tmp_path / "c.toml", ["train.seed=4", "train.precision=bfloat16"]).train
    assert (train.seed, train.steps, train.epochs, train.batch_size) == (4, 5, None, 8)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("train.stepz=1", "Did you mean 'train.steps'"),
        ("data.size=[100,100]", "multiple of 32"),
        ("train.steps", "KEY=VALUE"),
        ("train.learning_rate=nan", "train.learning_rate"),
    ],
)
def test_mistakes_are_named(setting, message):
    with pytest.raises(UserError, match=message):
        load_config("objects", [setting])
