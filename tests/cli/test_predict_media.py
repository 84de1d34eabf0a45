"""`predict` on folders, on sources of one name, and on live sources."""

import functools
import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pillow_heif
import pytest
from PIL import Image

import tdattn_jax
from tdattn_jax.inference.sources import media_clips
from tdattn_jax.media import live
from tdattn_jax.media.frames import read_frames
from tests.media.films import encode, noise, send_bytes, serving, tag_as_sphere, transport_stream

PREDICT = "predict", "rules", "--boxes", "none", "--poses", "none"


def tree(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def folders(out):
    return {table.parent.name: len(pd.read_csv(table)) for table in out.glob("*/attention.csv")}


def test_results_are_replaced_only_for_the_same_source(tdattn, tmp_path):
    monday, out = encode(tmp_path / "video.mp4", noise(2)), tmp_path / "out"
    tdattn(*PREDICT, monday, "--out", out)
    (tmp_path / "moved").mkdir()
    monday = monday.rename(tmp_path / "moved" / "video.mp4")
    tdattn(*PREDICT, monday, "--out", out)

    before, tuesday = tree(out), encode(tmp_path / "video.mp4", noise(3, seed=1))
    assert "--replace" in tdattn(*PREDICT, tuesday, "--out", out, status=2).err
    assert tree(out) == before
    tdattn(*PREDICT, tuesday, "--out", out, "--replace")
    assert folders(out) == {"video": 3}
    tdattn(*PREDICT, monday, tuesday, tuesday, "--out", tmp_path / "both")
    assert folders(tmp_path / "both") == {"moved-video": 2, f"{tmp_path.name}-video": 3}


def test_a_phones_folder(tdattn, tmp_path):
    (phone := tmp_path / "phone" / "day 2").mkdir(parents=True)
    phone, photo = phone.parent, Image.fromarray(noise(1)[0])
    for name in ("IMG_1.JPG", "day 2/a.avif", os.fsdecode(b"caf\xe9.png"), "e\u0301.png"):
        photo.save(phone / name)
    pillow_heif.from_pillow(photo).save(phone / "IMG_2.HEIC")
    encode(phone / "IMG_1.MOV", noise(2))
    encode(phone / os.fsdecode(b"\xe9t\xe9.m2ts"), noise(3))
    (phone / "IMG_1.AAE").touch()
    for _ in range(2):  # The second time, its results are among the media.
        said = tdattn(*PREDICT, phone, "--out", phone / "out")
        assert "IMG_1.AAE" in said.err
    photos = dict.fromkeys(["IMG_1.JPG", "IMG_2", "a", "caf~E9", "é"], 1)
    assert folders(phone / "out") == photos | {"IMG_1.MOV": 2, "~E9t~E9": 3}


def test_pictures_are_photos_unless_they_have_a_rate(tdattn, tmp_path):
    (shots := tmp_path / "shots").mkdir()
    for index, pixels in enumerate(noise(3)):
        Image.fromarray(pixels).save(shots / f"{index}.png")
    tdattn(*PREDICT, shots, "--out", tmp_path / "photos")
    tdattn(*PREDICT, shots, "--out", tmp_path / "film", "--fps", 2)
    assert folders(tmp_path / "photos") == {"0": 1, "1": 1, "2": 1}
    assert list(pd.read_csv(tmp_path / "film/shots/attention.csv")["time_s"]) == [0, 0.5, 1]
    predict = functools.partial(tdattn_jax.load("rules").predict, boxes="none", poses="none")
    assert [result.time_s for result in predict(shots, fps=2)] == [0, 0.5, 1]
    assert [result.time_s for result in predict(shots)] == [0, 0, 0]


def test_the_spherical_tag_sets_the_projection(tmp_path):
    video = encode(tmp_path / "v.mp4", noise(1, shape=(32, 64)))

    def projection(*given):
        return media_clips(video, "", None, *given)[0].projection

    assert (projection(None), projection(None, "equirectangular")) == ("flat", "equirectangular")
    tag_as_sphere(video)
    assert (projection(None), projection("flat")) == ("equirectangular", "flat")


def test_every_session_is_kept(tdattn, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "RECONNECT_S", 0)
    with (
        serving(send_bytes(transport_stream(4))) as door,
        serving(send_bytes(transport_stream(5))) as desk,
        serving(send_bytes(transport_stream(6))) as later,
    ):
        cameras = f"http://{door}/a", f"http://me:se[c@r#et@{desk}/b?token=secret"
        said = tdattn(*PREDICT, *cameras, "--out", tmp_path)
        tdattn(*PREDICT, f"http://{later}/a", "--out", tmp_path, "--replace")
    name = "stream-127.0.0.1"
    assert folders(tmp_path) == {name: 4, f"{name}-2": 5, f"{name}-3": 6}
    written = b"".join(tree(tmp_path).values()).decode("latin-1") + said.out + said.err
    assert not any(secret in written for secret in ("secret", "se[c", "r#et"))


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGHUP, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_stalled_session_is_on_disk_whatever_ends_it(tmp_path, number, status):
    table, over = tmp_path / "stream-127.0.0.1/attention.csv", threading.Event()

    def stall(handler):
        send_bytes(transport_stream(30))(handler)
        over.wait()

    with serving(stall) as host:
        command = "-m", "tdattn_jax", *PREDICT, f"http://{host}/a", "--out", tmp_path
        with subprocess.Popen([sys.executable, *command]) as process:
            try:
                while not table.exists() or len(table.read_text().splitlines()) <= 25:
                    assert process.poll() is None
                    time.sleep(0.1)
                process.send_signal(number)
                assert process.wait(5) == status
            finally:
                process.kill()
                over.set()
    assert list(pd.read_csv(table)["frame"][:25]) == list(range(25))
    assert len(list(read_frames(table.with_name("overlay.mp4")))) >= 10


@pytest.mark.parametrize("before", [["predict"], ["check"], ["check", "data"], ["eval"]])
def test_an_address_in_the_wrong_place_keeps_its_password(tmp_path, before):
    arguments = *before, "rtps://me:s[e@c//r#et@127.0.0.1/a?key=token"
    command = (
        sys.executable,
        "-m",
        "tdattn_jax",
        *arguments,
        *["--out", tmp_path] * (len(before) < 2),
    )
    said = subprocess.run(command, capture_output=True, text=True)
    assert said.returncode == 2
    assert not any(part in said.stdout + said.stderr for part in ("s[e", "r#et", "token"))
