import av
import numpy as np
import pytest

from tdattn_jax.media.frames import read_frames
from tdattn_jax.media.seeking import FrameReader
from tests.media.films import encode, noise

UNEVEN_MS = np.cumsum(np.random.default_rng(0).choice([17, 33, 250], 40)).tolist()
HEVC = {"codec": "libx265", "x265-params": "keyint=8:log-level=none:pools=1:frame-threads=1"}


def assert_as_read_in_order(path, monkeypatch):
    monkeypatch.setattr("tdattn_jax.media.seeking._KEPT_PIXELS", 1)
    reader, frames = FrameReader(path), [(f.time_s, f.rgb) for f in read_frames(path)]
    if path.suffix not in (".avi", ".ts"):  # Only these are decoded from their start.
        monkeypatch.delattr(FrameReader, "_from_start")
    assert len(reader) == len(frames)
    if path.suffix != ".avi":  # It has no times of its own for reordered frames.
        np.testing.assert_allclose(reader.times_s, [time_s for time_s, _ in frames], atol=1e-6)
    for number in np.random.default_rng(1).permutation(len(frames)).tolist():
        np.testing.assert_array_equal(reader.rgb(number), frames[number][1])


def drifting():
    """Smooth enough that the encoders reorder its frames."""
    scene = np.kron(noise(1, shape=(8, 20))[0], np.ones((8, 8, 1), np.uint8))
    return [scene[:, n : n + 96] for n in range(40)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("uneven.mp4", {"times_ms": UNEVEN_MS, "g": "8"}),
        ("open.mkv", {"times_ms": UNEVEN_MS, "x264-params": "keyint=8:open-gop=1"}),
        (
            "phone.mov",
            HEVC | {"times_ms": UNEVEN_MS, "set_up": lambda s: s.set_display_rotation(90)},
        ),
        ("even.mp4", {"x264-params": "keyint=8:open-gop=1"}),
        ("even.mov", HEVC),
        ("in-order.mp4", {"times_ms": UNEVEN_MS, "g": "8", "bf": "0"}),
        ("reordered.avi", {"g": "8"}),
        ("broadcast.ts", {"g": "8"}),
    ],
)
def test_any_frame_is_the_one_that_training_reads(tmp_path, monkeypatch, name, options):
    assert_as_read_in_order(encode(tmp_path / name, drifting(), **options), monkeypatch)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_video_that_was_cut_between_key_frames_keeps_its_numbers(tmp_path, monkeypatch, suffix):
    whole = encode(tmp_path / "whole.mp4", drifting(), g="8", bf="0")
    with av.open(str(whole)) as source, av.open(str(tmp_path / f"cut.{suffix}"), "w") as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux() if packet.size][3:]:
            packet.stream = stream
            cut.mux(packet)
    assert_as_read_in_order(tmp_path / f"cut.{suffix}", monkeypatch)
