import os
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tdattn_jax.media.frames import read_frames
from tdattn_jax.media.listing import distinct_names, media_in
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import find_file, readable_name
from tdattn_jax.system.logs import console
from tdattn_jax.system.results import results_folder


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True, parents=True)
        (root / name).touch()
    return [root / name for name in names]


def test_every_file_of_a_folder_is_listed_or_named(tmp_path):
    media = touch(tmp_path, "IMG_1.MOV", "b.m2ts", "IMG_1.JPG", "c.HEIC", "d.avif", "day 2/c.png")
    touch(tmp_path, "notes.txt", "day 2/raw.cr3", ".DS_Store", "._c.HEIC", "Thumbs.db")
    (tmp_path / "day 2" / "loop").symlink_to(tmp_path)
    with results_folder(tmp_path / "out", "check") as results:
        touch(results, "overlay.png")
    with console.capture() as said:
        assert media_in(tmp_path) == media
    assert "pictures: notes.txt, day 2/raw.cr3\n" in said.get()
    assert "tdattn's own results" in said.get()
    names = ["IMG_1.MOV", "b", "IMG_1.JPG", f"{tmp_path.name}-c", "d", "day 2-c"]
    assert distinct_names(media) == names


def test_pictures_are_frames_only_with_a_rate(tmp_path):
    photos = touch(tmp_path, "a/2.png", "a/10.png", "b/1.png")
    assert media_in(tmp_path) == photos
    assert media_in(tmp_path, 10) == [tmp_path / "a", tmp_path / "b"]
    assert media_in(tmp_path / "a", 10) == [tmp_path / "a"]
    for width, photo in enumerate(photos, 4):
        Image.new("RGB", (width, 4)).save(photo)
    with pytest.raises(UserError, match=r"10\.png differs in size from 2\.png"):
        list(read_frames(tmp_path / "a", 10))


_PART = st.sampled_from(["a", "A", "b", "a-a", "a-1", "a.png", "é", "e\u0301", "\udce9", "~E9"])
_PATH = st.builds(
    lambda parts, suffix: Path("/", *parts[:-1], parts[-1] + suffix),
    st.lists(_PART, min_size=1, max_size=5),
    st.sampled_from([".png", ".PNG", ".mov"]),
)


@given(st.lists(_PATH, min_size=1, max_size=8, unique=True))
def test_no_two_media_share_a_name_on_any_file_system(paths):
    names = distinct_names(paths)
    assert len({unicodedata.normalize("NFD", n).lower().encode() for n in names}) == len(paths)


def test_a_name_in_a_table_finds_its_file_however_that_is_spelled(tmp_path):
    for name in ("e\u0301te\u0301/café.png", os.fsdecode(b"caf\xe9/cafe\xcc\x81.png")):
        (file,) = touch(tmp_path, name)
        assert find_file(tmp_path / readable_name(name).encode().decode()) == file
    assert find_file(tmp_path / "no/such.png") == tmp_path / "no/such.png"
