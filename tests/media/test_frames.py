from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from tdattn_jax.media.frames import probe, read_frames, sample
from tdattn_jax.media.listing import media_in
from tdattn_jax.system.errors import UserError

UPRIGHT = np.zeros((48, 64, 3), np.uint8)
UPRIGHT[:16, :16] = 255


def write_video(path, pixels, times_ms, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30)
        stream.height, stream.width = pixels.shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = time_ms
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def first(path):
    return next(read_frames(path)).rgb.astype(int)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phones_video_is_upright(tmp_path, rotation):
    path = write_video(tmp_path / "v.mp4", np.rot90(UPRIGHT, -rotation // 90), [0, 100], rotation)
    assert abs(first(path) - UPRIGHT).mean() < 3
    assert (probe(path).width, probe(path).height) == (64, 48)


def test_metadata_need_not_be_utf8(tmp_path):
    path = write_video(tmp_path / "v.mp4", UPRIGHT, [0, 100])
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", "Café".encode("latin-1")))
    assert probe(path).frames == 2


def test_frames_are_sampled_by_their_timestamps(tmp_path):
    path = write_video(tmp_path / "v.mp4", UPRIGHT, [0, 20, 40, 100, 130, 500, 600])
    assert [(f.index, round(f.time_s, 2)) for f in sample(read_frames(path), 10)] == [
        (0, 0),
        (3, 0.1),
        (5, 0.5),
        (6, 0.6),
    ]
    assert [frame.index for frame in sample(read_frames(path), 10, {2, 4})] == [2, 4, 5, 6]


def test_every_kind_of_picture_reads_as_a_viewer_shows_it(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / "turned.jpg", exif=exif)
    Image.fromarray(UPRIGHT[..., 0]).save(tmp_path / "grey.png")
    Image.fromarray(UPRIGHT[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * UPRIGHT, 255 - UPRIGHT[..., 0]])).save(tmp_path / "clear.png")
    for path in tmp_path.iterdir():
        assert (abs(first(path) - UPRIGHT).mean() < 3, probe(path).width) == (True, 64), path
    assert media_in(tmp_path, fps=10) == [tmp_path]
    write_video(tmp_path / "v.mp4", UPRIGHT, [0])
    assert len(media_in(tmp_path)) == 5


def test_a_huge_picture_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 60000 60000 255 ")
    with pytest.raises(UserError, match="million pixels"):
        probe(tmp_path / "a.pgm")
