"""Pictures and videos as phones, cameras and analysis programs save them."""

import struct

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from tdattn_jax.media.frames import probe, read_frames
from tdattn_jax.media.pictures import read_picture
from tdattn_jax.system.errors import UserError
from tests.media.films import encode, noise


@pytest.mark.parametrize(("dtype", "white"), [("f4", 1), ("f4", 255), ("i4", 255), ("u2", 65535)])
def test_deep_grey_has_its_brightness(tmp_path, dtype, white):
    levels = np.array([[0, 51, 204, 255]])
    Image.fromarray((levels * white / 255).astype(dtype)).save(tmp_path / "a.tif")
    assert (read_picture(tmp_path / "a.tif")[..., 0] == levels).all()


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_colour_profile_is_applied_and_a_damaged_one_is_not(tmp_path, mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = bytearray(srgb.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be")))
    red, blue = swapped.index(b"rXYZ"), swapped.index(b"bXYZ")
    for place, tag in ((red, b"bXYZ"), (blue, b"rXYZ")):
        struct.pack_into("4s", swapped, place, tag)

    picture = Image.new(mode, (4, 4), (200, 100, 20))
    for profile, shown in ((bytes(swapped), (20, 100, 200)), (b"damaged", (200, 100, 20))):
        picture.save(tmp_path / "a.png", icc_profile=profile)
        assert np.allclose(read_picture(tmp_path / "a.png"), shown, atol=1)


def test_an_avi_timed_in_milliseconds_is_whole_unless_it_is_cut(tmp_path):
    path = encode(tmp_path / "a.avi", noise(20), codec="mpeg4")
    assert (probe(path).frames, probe(path).duration_s) == (20, 2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(UserError, match="truncated"):
        probe(path)


def test_a_bare_h264_stream_lasts_as_long_as_its_frames(tmp_path):
    path = encode(tmp_path / "a.h264", noise(10))
    times = [frame.time_s for frame in read_frames(path)]
    assert probe(path).duration_s == pytest.approx(times[-1] + times[1])


def test_the_default_track_is_read_and_not_a_preview_before_it(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        tracks = [file.add_stream("libx264", 10) for _ in range(2)]
        for default, track in enumerate(tracks):
            track.width = track.height = 16 + 32 * default
            track.disposition = default
        for track in tracks:
            file.mux(track.encode(av.VideoFrame.from_ndarray(noise(1)[0], "rgb24")))
            file.mux(track.encode())
    assert probe(tmp_path / "a.mp4").width == 48
