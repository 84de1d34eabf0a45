"""Media are what a player shows."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from tdattn_jax.media.frames import probe, read_frames, tagged_projection
from tdattn_jax.system.errors import UserError
from tests.media.films import encode, noise, tag_as_sphere, transport_stream, without_a_packet

MARKED = np.zeros((48, 64, 3), np.uint8)
MARKED[:16, :32] = 200, 40, 40


def shown(path):
    rgb, info = next(read_frames(path)).rgb, probe(path)
    assert rgb.shape == (info.height, info.width, 3)
    return rgb.astype(int)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_orientation_of_a_video_with_wide_pixels(tmp_path, turns, mirrored):
    def set_up(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = encode(tmp_path / "v.mp4", [MARKED] * 2, set_up=set_up)
    expected = np.rot90(MARKED.repeat(2, axis=1), turns)
    assert abs(shown(path) - (np.fliplr(expected) if mirrored else expected)).mean() < 3
    stored = (48, 64) if turns % 2 else (64, 48)
    assert list(probe(path).fingerprint.values()) == [*stored, 2, 0.2]


def test_a_tiled_heic_is_whole_and_upright_under_any_suffix(tmp_path):
    upright, exif = MARKED.repeat(4, 0).repeat(4, 1), Image.Exif()
    exif[0x112] = 6
    stored = Image.fromarray(np.rot90(upright))
    pillow_heif.from_pillow(stored).save(tmp_path / "a.HEIC", tile_size=64, exif=exif.tobytes())
    content = (tmp_path / "a.HEIC").read_bytes()
    assert b"grid" in content
    (tmp_path / "renamed.jpg").write_bytes(content)
    stored.save(tmp_path / "a.avif", exif=exif, speed=10)
    for path in tmp_path.iterdir():
        assert abs(shown(path) - upright).mean() < 3, path
    (tmp_path / "cut.heic").write_bytes(content[:-300])
    with pytest.raises(UserError, match=r"cut\.heic cannot be read"):
        shown(tmp_path / "cut.heic")


def test_a_tall_picture_is_copied_exactly(tmp_path):
    (pixels,) = noise(1, shape=(700, 9))
    Image.fromarray(pixels).save(tmp_path / "a.png")
    np.testing.assert_array_equal(shown(tmp_path / "a.png"), pixels)


def as_hdr(sdr, transfer):
    """By ITU-R BT.2408: white is 203 cd/m², on BT.2020's primaries. 16-bit patches."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * (sdr / 255) ** 2.4 @ np.transpose(to_2020)
    if transfer == 16:
        y = (nits / 10_000) ** (2610 / 16384)
        signal = ((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y)) ** 78.84375
    else:
        light = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000)[:, None] ** (-1 / 6)
        high = 0.17883277 * np.log((12 * light - 0.28466892).clip(1e-9)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), high)
    return (signal * 65535).astype(np.uint16)[None].repeat(32, 0).repeat(32, 1)


@pytest.mark.parametrize(("name", "transfer"), [("hlg.mp4", 18), ("pq.heic", 16)])
def test_hdr_has_ordinary_colours(tmp_path, name, transfer):
    sdr = np.array([[255] * 3, [128] * 3, [200, 40, 40], [40, 160, 60], [224, 172, 140]])
    pixels, path = as_hdr(sdr, transfer), tmp_path / name

    def set_up(stream):
        codec = stream.codec_context
        codec.pix_fmt, codec.colorspace = "yuv420p10le", 9
        codec.color_primaries, codec.color_trc = 9, transfer

    if path.suffix == ".mp4":
        frame = av.VideoFrame.from_ndarray(pixels, "rgb48le")
        encode(path, [frame.reformat(format="yuv420p10le", dst_colorspace=9)], set_up=set_up)
    else:
        tags = {"color_primaries": 9, "transfer_characteristics": transfer}
        pillow_heif.from_bytes("RGB;16", pixels.shape[1::-1], pixels.tobytes()).save(path, **tags)
    assert abs((pixels[16, 16::32] >> 8) - sdr).mean() > 25
    assert abs(shown(path)[16, 16::32] - sdr).mean() < 6


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "m2ts", "flv"])
def test_the_length_of_a_video_whose_rate_varies(tmp_path, suffix):
    times_ms = [*range(0, 1000, 100), *range(1000, 4000, 500), *range(4000, 5000, 100)]
    codec = "libvpx" if suffix == "webm" else "libx264"
    path = encode(tmp_path / f"v.{suffix}", [MARKED] * len(times_ms), times_ms, codec, bf="0")
    assert (probe(path).frames, probe(path).duration_s) == (26, pytest.approx(5, abs=0.01))
    assert [round(1000 * frame.time_s) for frame in read_frames(path)] == times_ms


def test_a_recorded_transport_stream_plays_past_damage_and_joins(tmp_path):
    (path := tmp_path / "v.ts").write_bytes(without_a_packet(transport_stream(30)))
    assert [frame.time_s for frame in read_frames(path)][-1] == pytest.approx(2.9)
    path.write_bytes(transport_stream(30) + transport_stream(20))
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx(np.arange(50) / 10)
    assert probe(path).duration_s == pytest.approx(5)


def test_the_tag_of_a_sphere(tmp_path):
    video = encode(tmp_path / "v.mp4", noise(2, shape=(32, 64)))
    assert (probe(video).projection, tagged_projection(video)) == (None, None)
    assert probe(tag_as_sphere(video)).projection == tagged_projection(video) == "equirectangular"
    for height, xmp, projection in [
        (32, b'<rdf:Description GPano:ProjectionType="equirectangular"/>', "equirectangular"),
        (32, b"<GPano:ProjectionType>equirectangular</GPano:ProjectionType>", "equirectangular"),
        (16, b'<rdf:Description GPano:ProjectionType="equirectangular"/>', None),
        (32, b'<rdf:Description GPano:ProjectionType="cylindrical"/>', None),
    ]:
        Image.new("RGB", (64, height)).save(tmp_path / "a.jpg", xmp=xmp)
        assert probe(tmp_path / "a.jpg").projection == projection


def test_the_host_programs_pillow_is_left_as_it_was(tmp_path):
    pillow_heif.from_pillow(Image.fromarray(MARKED)).save(tmp_path / "a.heic")
    script = """import pathlib, warnings, PIL.Image
from tdattn_jax.media.pictures import read_picture
assert read_picture(pathlib.Path(__import__("sys").argv[1])).shape == (48, 64, 3)
assert PIL.Image.DecompressionBombWarning not in [rule[2] for rule in warnings.filters]
assert ".heic" not in PIL.Image.registered_extensions()"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.heic"], check=True)
