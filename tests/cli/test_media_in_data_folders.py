"""Data folders see media as a player shows them, and keep the identity that they had."""

import hashlib
import json
import os
import shutil
from fractions import Fraction

import pandas as pd
from PIL import Image

from tdattn_jax.data.folder import DataFolder
from tests.media.films import encode, noise, tag_as_sphere

FIXATIONS = "clip,participant,x,y,start_ms\nv,p,50,20,0\n"


def test_a_blank_projection_follows_the_tag(folder):
    root = folder("clip,media,text,projection\na,s.mp4,,\nb,s.mp4,,flat\nc,v.mp4,,\n")
    tag_as_sphere(encode(root / "s.mp4", noise(2, shape=(32, 64))))
    assert [clip.spherical for clip in DataFolder.open(root).clips] == [True, False, False]


def test_identity_is_of_the_file_and_not_of_how_it_is_shown(folder):
    def set_up(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    root = folder("clip,media,text,split\nv,w.mkv,,test\n")
    video = encode(root / "w.mkv", noise(26), [*range(0, 2500, 100), 4900], set_up=set_up, bf="0")
    opened = DataFolder.open(root)
    assert (opened.clips[0].info.width, opened.clips[0].info.duration_s) == (128, 5)
    stored = {"width": 64, "height": 48, "frames": 26, "duration_s": 2.6}
    released = [["v", "", "test", None, "flat", stored, video.stat().st_size]]
    assert opened.identity == hashlib.sha256(json.dumps(released).encode()).hexdigest()


def test_an_analysis_of_another_folder_is_replaced_only_when_asked(tdattn, folder, tmp_path):
    data, out = folder(fixations=FIXATIONS), tmp_path / "out"
    other = shutil.copytree(data, tmp_path / "other")
    tdattn("analyze", data, "--out", out)
    assert "--replace" in tdattn("analyze", other, "--out", out, status=2).err
    tdattn("analyze", other, "--out", out, "--replace")
    assert "Gaze in other" in (out / "report.html").read_text()


def test_import_videos_takes_photos_apart_and_any_name(tdattn, tmp_path):
    (shots := tmp_path / "shots").mkdir()
    for name in ("a.png", os.fsdecode(b"caf\xe9.png")):
        Image.new("RGB", (64, 48)).save(shots / name)
    tdattn("import", "videos", shots, tmp_path / "photos")
    tdattn("import", "videos", shots, tmp_path / "film", "--fps", 2)
    assert list(pd.read_csv(tmp_path / "photos/clips.csv")["clip"]) == ["a", "caf~E9"]
    assert [clip.info.frames for clip in DataFolder.open(tmp_path / "film").clips] == [2]


def test_rules_refuses_a_task_that_it_cannot_read(tdattn, folder, tmp_path):
    command = "predict", "rules", folder() / "a.png", "--boxes", "none", "--poses", "none"
    assert (
        "multilingual" in tdattn(*command, "--text", "ถ้วย", "--out", tmp_path / "o", status=2).err
    )


def test_import_videos_keeps_the_drafts_before_and_after_a_bad_file(tdattn, tmp_path):
    (shots := tmp_path / "shots").mkdir()
    for name in ("a.png", "z.png"):
        Image.new("RGB", (64, 48)).save(shots / name)
    (shots / "empty.mp4").touch()
    assert "empty.mp4" in tdattn("import", "videos", shots, tmp_path / "data", status=2).err
    assert [clip.name for clip in DataFolder.open(tmp_path / "data").clips] == ["a", "z"]
    assert sorted(file.stem for file in (tmp_path / "data/cvat").glob("*.xml")) == ["a", "z"]
