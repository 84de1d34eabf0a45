import jax
import numpy as np
import pytest

import tdattn_jax
from tdattn_jax.configs.loading import load_config, updated
from tdattn_jax.core.types import Kind
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.input_pipeline.augmentation import augment
from tdattn_jax.input_pipeline.batches import training_batches
from tdattn_jax.input_pipeline.windows import Windows
from tdattn_jax.layers.mode import Mode
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.system.errors import UserError
from tdattn_jax.workflows.prepare import fit_problem, prepare

GAZE = "clip,participant,x,y\na,p,5,5\n"
CLIPS = "clip,media,text,split\na,a.png,,train\n"


def test_the_records_features_give_the_map_that_the_picture_gives(folder):
    root, model = folder(CLIPS, fixations=GAZE), tdattn_jax.load("saliency")
    write_picture(
        root / "a.png", np.random.default_rng(0).integers(256, size=(9, 12, 3), dtype="u1")
    )
    changes = {"data.keep_features": True, "train.batch_size": 1}
    changes |= {"augment.zoom": 0, "augment.light": 0, "augment.mirror": False}
    problem = GazeProblem(updated(model.run.config, changes), model.problem.facts)
    stored = prepare(problem, DataFolder.open(root)).sequences("train")
    (batch,) = training_batches(problem, stored, model.run.sentences, range(1), range(1))
    assert "image" not in batch

    outputs, _ = jax.jit(problem.network(Mode(cpu=True)).apply)(model.variables, batch)
    (result,) = model.predict(root / "a.png")
    found = problem.postprocess(outputs)["all"][0, 0]
    np.testing.assert_allclose(found, result.maps["all"], rtol=0.01)


@pytest.mark.parametrize(
    "setting",
    ["augment.zoom=0.1", "augment.mirror=true", "model.frozen_stages=3",
     "model.backbone_weights=random"],
)  # fmt: skip
def test_features_that_would_change_are_not_kept(folder, setting):
    data = DataFolder.open(folder(CLIPS, fixations=GAZE))
    assert fit_problem(load_config("gaze"), data).config.data.keep_features is True
    assert fit_problem(load_config("gaze", [setting]), data).config.data.keep_features is False
    with pytest.raises(UserError, match="keep_features"):
        fit_problem(load_config("gaze", [setting, "data.keep_features=true"]), data)


def test_pictures_share_windows_and_each_is_seen_once_an_epoch():
    windows = Windows([np.ones(8, bool), *[np.ones(1, bool)] * 6], 4, seed=0, packs=True)
    assert len(windows) == 2 + 2
    for epoch in range(3):
        seen = []
        for window in (windows[4 * epoch + place] for place in range(4)):
            owners = np.array([owner for owner, frames in window.parts for _ in frames])
            assert list(window.reset_mask[1:]) == list(owners[1:] > 0)
            seen += list(owners[window.valid_mask])
        assert sorted(seen) == [0] * 8 + [1, 2, 3, 4, 5, 6]


def test_a_map_of_many_channels_is_mirrored():
    x = np.random.default_rng(0).integers(-99, 99, (2, 4, 6, 512)).astype(np.int8)
    mirror = np.array([1, 0, -1, 1, 0, 1, 0], np.float32)
    np.testing.assert_array_equal(augment(x, Kind.MAP, mirror, False), x[:, :, ::-1])
