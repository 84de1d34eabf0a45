import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tdattn_jax.data.combined import open_folders
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.run import Run, with_split
from tdattn_jax.workflows.folds import _folds


def photos(root, shades, splits=None, source=""):
    """Clips 0, 1, …, whose photos are the same where their shades are."""
    clips, boxes = "clip,media,text,split,label_source\n", "clip,frame,x1,y1,x2,y2,label,attended\n"
    for n, shade in enumerate(shades):
        write_picture(root / f"{n}.png", np.full((40, 40, 3), shade, np.uint8))
        clips += f"{n},{n}.png,look,{splits[n] if splits else ''},{source}\n"
        boxes += f"{n},0,5,5,35,35,cup,1\n"
    (root / "clips.csv").write_text(clips)
    (root / "boxes.csv").write_text(boxes)
    return root


def splits_of(folder):
    return {clip.name: clip.split for clip in folder.clips}


def assert_no_leak(folder):
    sides = {(clip.media.read_bytes(), clip.split) for clip in folder.clips}
    assert len(sides) == len({media for media, _ in sides})


def test_one_folder_is_opened_as_it_is(tmp_path):
    root = photos(tmp_path / "a", range(5))
    assert open_folders([root, root / ".." / "a"]).identity == DataFolder.open(root).identity


def test_the_held_out_side_wins(tmp_path):
    a = photos(tmp_path / "a", [1, 2, 3, 4], ["train", "val", "test", "train"])
    b = photos(tmp_path / "b", [1, 2, 3, 4, 5], ["test", "train", "val", "train", "train"])
    assert splits_of(open_folders([a, b])) == {
        "a/1": "val", "a/2": "test", "a/3": "train", "b/0": "test", "b/3": "train", "b/4": "train",
    }  # fmt: skip


@pytest.mark.parametrize("stated", [None, ["test", "val", "train", "train"] * 5])
def test_a_folder_without_splits_follows_the_other(tmp_path, stated):
    a, b = photos(tmp_path / "a", range(10, 30)), photos(tmp_path / "b", range(20), stated)
    folder = open_folders([a, b])
    assert len(folder.clips) == 40
    assert_no_leak(folder)
    assert open_folders([b, a]).identity == folder.identity


def test_folders_that_share_nothing_are_divided_as_they_are_alone(tmp_path):
    a, b = photos(tmp_path / "a", range(20)), photos(tmp_path / "b", range(20, 40))
    together = splits_of(open_folders([a, b]))
    assert {str(n): together[f"b/{n}"] for n in range(20)} == splits_of(DataFolder.open(b))


def test_a_run_knows_its_folders_after_a_move(tmp_path):
    a, b = photos(tmp_path / "x/data", range(12)), photos(tmp_path / "y/data", range(6, 20))
    card = DataCard.of(trained := open_folders([a, b]), fold=False)
    b = shutil.move(b, tmp_path / "renamed")
    resumed = card.resumed(open_folders([b, a]))
    assert (resumed.identity, resumed.root) == (trained.identity, a)

    alone = splits_of(card.resumed(DataFolder.open(b)))
    assert alone == {str(n): splits_of(trained)[f"data-2/{n}"] for n in range(14)}
    assert alone != splits_of(DataFolder.open(b))
    assert card.splits_in(DataFolder.open(photos(tmp_path / "other", range(50, 53)))) == {}


def test_a_fold_without_clips_of_the_folder_is_passed_over(tmp_path):
    a, b = photos(tmp_path / "a", range(7)), photos(tmp_path / "b", [9])
    folder, rules = open_folders([a, b]), Run.open(Path("rules"))
    cards = [DataCard.of(folder.with_splits(splits), True) for splits in _folds(folder, 3, True)]
    runs = [replace(rules, card=rules.card.model_copy(update={"data": card})) for card in cards]
    (testing,) = with_split(runs, DataFolder.open(b), "test")
    assert testing.card.data.splits["b/0"] == "test"


def test_folds_train_on_guesses_and_never_score_them(tmp_path):
    a = photos(tmp_path / "a", range(8), ["test"] * 8)
    b = photos(tmp_path / "b", range(4, 12), ["train"] * 8, "model guess")
    folder = open_folders([a, b])
    folds = [folder.with_splits(splits) for splits in _folds(folder, 4, True)]
    tested = sorted(clip.name for fold in folds for clip in fold.split("test"))
    assert tested == [f"a/{n}" for n in range(8)]
    for fold in folds:
        assert_no_leak(fold)
        assert {f"b/{n}" for n in range(4, 8)} <= {clip.name for clip in fold.split("train")}
