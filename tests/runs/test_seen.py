"""Media are known by their content, and what a run has seen is not held out."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.configs.loading import flatten, load_config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import fold_splits
from tdattn_jax.media.copies import content_id
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.run import Run
from tdattn_jax.runs.seen import held_out, seen_by, with_clips
from tdattn_jax.training.report import summarise
from tdattn_jax.workflows import ablate
from tdattn_jax.workflows.check import warnings
from tdattn_jax.workflows.prepare import fit_problem


def study(root, pictures, splits=None, text=""):
    """Clip n has a file of its own, whose pixels come from the seed `pictures[n]`."""
    for n, seed in enumerate(pictures):
        write_picture(
            root / f"{n}.png",
            np.random.default_rng(seed).integers(256, size=(48, 64, 3), dtype=np.uint8),
        )
    names = [f"c{n}" for n in range(len(pictures))]
    clips = {
        "clip": names,
        "media": [f"{name[1:]}.png" for name in names],
        "text": [text.format(name) for name in names],
    }
    pd.DataFrame(clips | ({"split": splits} if splits else {})).to_csv(
        root / "clips.csv", index=False
    )
    gaze = "".join(f"{name},p,40,30,0,200\n" for name in names)
    (root / "fixations.csv").write_text("clip,participant,x,y,start_ms,duration_ms\n" + gaze)
    return DataFolder.open(root)


@pytest.mark.parametrize(("name", "changed"), [("a.mp4", -1), ("a.mp4", 0), ("a.bmp", 100_000)])
def test_large_files_are_told_apart_and_their_copies_are_not(tmp_path, name, changed):
    content = bytearray(np.random.default_rng(0).bytes(5_000_000))
    (first := tmp_path / name).write_bytes(content)
    assert content_id(shutil.copy(first, tmp_path / f"copy-{name}")) == content_id(first)
    content[changed] ^= 1
    (other := tmp_path / f"other-{name}").write_bytes(content)
    assert content_id(other) != content_id(first)


def test_copies_share_a_side_unless_a_run_had_them_apart(tmp_path):
    data = study(tmp_path, [n // 3 for n in range(30)])
    for splits in [{clip.name: clip.split for clip in data.clips}, *fold_splits(data.clips, 3)]:
        assert len({(n // 3, splits[f"c{n}"]) for n in range(30)}) == 10
        assert set(splits.values()) == {"train", "val", "test"}
    earlier = {f"c{n}": ("train", "val", "test")[n % 3] for n in range(30)}
    apart = data.preserve_splits(earlier)
    assert {clip.name: clip.split for clip in apart.clips} == earlier
    assert any("two sides" in warning for warning in warnings(apart))


def test_copies_are_one_unit_of_an_interval(tmp_path):
    scores = pd.DataFrame({"cc": [0.2, 0.8]}, ["c0", "c1"])
    for name, pictures, interval in (("same", [0, 0], None), ("other", [0, 1], (-1, 1))):
        clips = study(tmp_path / name, pictures).clips
        assert summarise(scores, scores, clips, {}, {}, "cc").intervals["cc"] == interval


def test_what_was_seen_is_passed_down_a_chain(tmp_path):
    first = with_clips({}, study(tmp_path / "a", [0, 1, 2], ["train", "val", "test"]).clips)
    second = with_clips(first, study(tmp_path / "b", [3, 0], ["train", "val"]).clips)
    for split, left in (("test", ["c2"]), ("val", ["c1", "c2"])):
        clips = study(tmp_path / split, [0, 1, 2, 3], [split] * 4).clips
        assert [clip.name for clip in held_out(second, clips)] == left


def test_a_run_without_hashes_goes_by_its_folder(tmp_path):
    own = study(tmp_path / "own", [0, 1], ["train", "test"])
    data = DataCard(path=str(own.root.resolve()), splits={"c0": "train", "c1": "test"})
    run = Run.open(Path("saliency"))
    run = replace(run, card=run.card.model_copy(update={"seen": None, "data": data}))
    other = study(tmp_path / "other", [1, 0], ["test", "test"])
    assert [clip.name for clip in held_out(seen_by(run, other), other.clips)] == ["c0"]


def test_eval_leaves_out_a_renamed_photo_that_saliency_trained_on(tdattn, real, tmp_path):
    study(tmp_path, [0, 1], ["test", "test"])
    shutil.copy(real / "osie/data/stimuli/1001.jpg", tmp_path / "mine.jpg")
    clips = tmp_path / "clips.csv"
    clips.write_text(clips.read_text().replace("0.png", "mine.jpg"))
    report = json.loads(tdattn("eval", "saliency", "--data", tmp_path, "--json").out)
    assert (report["clips"], report["notes"]["left_out_as_seen"]) == (1, 1)
    clips.write_text(clips.read_text().replace("1.png", "mine.jpg"))
    assert "is held out" in tdattn("eval", "saliency", "--data", tmp_path, status=2).err


def test_the_no_question_ablation_changes_only_what_reads_the_words(tmp_path, monkeypatch):
    data, trained = (
        study(tmp_path / "data", [0, 1, 2], ["train", "train", "test"], "Who is {}?"),
        [],
    )

    def scores(config, *_):
        trained.append(flatten(fit_problem(config, data).config))
        if len(trained) == 2:
            raise InterruptedError
        return {"metrics": {}, "by_stimulus": []}

    monkeypatch.setattr(ablate, "_result", scores)
    with pytest.raises(InterruptedError):
        ablate.ablate(load_config("gaze"), data, tmp_path / "out", None, 1, ["no-question"], None)
    full, varied = trained
    assert [key for key in full if full[key] != varied[key]] == [
        "model.cues",
        "model.question_gain",
    ]


def test_the_definition_that_runs_store_stays(tmp_path):
    (tmp_path / "a.png").write_bytes(b"abc")
    assert content_id(tmp_path / "a.png") == hashlib.sha256(b"3:abc").hexdigest()[:20]
