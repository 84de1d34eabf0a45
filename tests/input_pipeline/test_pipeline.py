import os
import shutil

import numpy as np
import pytest

from tdattn_jax.configs.loading import load_config
from tdattn_jax.configs.schema import AugmentConfig
from tdattn_jax.core.types import Kind
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.input_pipeline.augmentation import augment, draw_view
from tdattn_jax.input_pipeline.quiet import tfds
from tdattn_jax.input_pipeline.records import Records
from tdattn_jax.system.errors import UserError
from tdattn_jax.workflows.prepare import fit_problem


def records(study, data):
    folder = DataFolder.open(data)
    return Records(fit_problem(load_config(study.preset), folder), folder)


def test_tfds_opens_the_records(objects):
    stored = records(objects, objects.data)
    examples = list(
        tfds.builder_from_directory(stored.path).as_dataset(split="train").as_numpy_iterator()
    )
    assert len(examples) == sum(
        clip.info.frames for clip in DataFolder.open(objects.data).split("train")
    )
    assert examples[0]["image"].shape == (64, 64, 3)


def test_an_edit_or_a_new_video_makes_records_stale_and_damage_is_named(objects, tmp_path):
    data = shutil.copytree(objects.data, tmp_path / "data")
    track = (stored := records(objects, data)).sequences("train")[0]
    track.path.write_bytes(track.path.read_bytes()[::-1])
    with pytest.raises(UserError, match=track.path.name):
        track.read([0])
    os.utime(data / "videos/0000.mp4")
    replaced = records(objects, data).path
    (data / "boxes.csv").write_text((data / "boxes.csv").read_text().replace(",0,", ",1,", 1))
    assert len({stored.path, replaced, records(objects, data).path}) == 3


@pytest.mark.parametrize("seed", range(4))
def test_augmentation_moves_everything_together(seed):
    image = np.zeros((64, 64, 3), np.uint8)
    image[16:32, 32:48] = 255
    example = {
        "image": image,
        "flow": (image[..., :2] // 255 * 40).astype(np.int8),
        "pose": np.array([[0.625, 0.375, 1]], np.float32),
        "boxes": np.array([[0.5, 0.25, 0.75, 0.5]], np.float32),
    }
    kinds = dict(zip(example, (Kind.PICTURE, Kind.FLOW, Kind.POINTS, Kind.BOXES), strict=True))
    view = draw_view(AugmentConfig(zoom=0.2, light=0, mirror=True), 0, np.random.default_rng(seed))
    moved = {name: augment(x[None], kinds[name], view, False)[0] for name, x in example.items()}
    cells = np.argwhere(moved["image"][..., 0] > 127)[:, ::-1]
    np.testing.assert_allclose(
        np.r_[cells.min(0), cells.max(0) + 1], moved["boxes"][0] * 64, atol=0.6
    )
    np.testing.assert_allclose(cells.mean(0) + 0.5, moved["pose"][0, :2] * 64, atol=0.6)
    np.testing.assert_allclose(
        moved["flow"][tuple(cells.mean(0).astype(int)[::-1])], 40 / view[2:4], atol=0.6
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("groups", [1, 3])
def test_a_sphere_turns_and_mirrors_without_losing_a_cell(seed, groups):
    rng = np.random.default_rng(seed)
    view = draw_view(AugmentConfig(light=0, mirror=True), 16, rng)
    for kind, x in [
        (Kind.MAP, rng.random((2, 8, 16, groups)).astype(np.float16)),
        (Kind.PICTURE, rng.integers(256, size=(2, 32, 64, 3), dtype=np.uint8)),
    ]:
        columns = (np.arange(x.shape[2]) - round(view[4] * x.shape[2])) % x.shape[2]
        wanted = x[:, :, columns if view[2] > 0 else -1 - columns]
        np.testing.assert_array_equal(augment(x, kind, view, True), wanted)


def test_a_stated_accuracy_is_part_of_the_records(folder):
    def path(accuracy):
        clips = f"clip,media,text,split,accuracy\na,a.png,look,train,{accuracy}\n"
        data = DataFolder.open(folder(clips, maps="clip,frame,group,density\na,0,correct,a.png\n"))
        return Records(fit_problem(load_config("gaze"), data), data).path

    assert path(0.3) != path(0.6)
