import subprocess
import sys

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.frames import Frame
from tdattn_jax.perception import text_reader as reading
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.scene.scene import Needs
from tdattn_jax.scene.words import Word, joined, lines_of
from tdattn_jax.system.errors import UserError


def test_level_slanted_and_upright_words_are_read_where_they_were_drawn(text_reader):
    canvas = FigureCanvasAgg(figure := Figure((9.6, 2.2), dpi=100))
    places = {"New Zealand": (0.1, 0), "42.5%": (0.3, 0), "Revenue": (0.5, 90)}
    places |= {"Profit": (0.6, -90), "September": (0.7, 45), "7": (0.9, 0)}
    drawn = [figure.text(x, 0.3, t, rotation=turn, size=14) for t, (x, turn) in places.items()]
    canvas.draw()

    words = reading.read_words(np.asarray(canvas.buffer_rgba())[..., :3], text_reader)
    lines = {line.text: line.box for line in map(joined, lines_of(words))}
    assert lines.keys() == places.keys() and len(words) == 7
    for text in drawn:
        x1, y1, x2, y2 = text.get_window_extent().extents
        assert lines[text.get_text()] == pytest.approx((x1, 220 - y2, x2, 220 - y1), abs=8)


def test_given_words_need_no_reader_and_others_do(folder, tmp_path):
    root = folder(words="clip,x1,y1,x2,y2,text\na,10,20,80,30,red fox\na,120,20,140,30,007\n")
    given, other = DataFolder.open(root).clips
    needs = Needs((32, 32), 1, text_reader=str(tmp_path / "nowhere"))
    assert next(scenes(given, needs)).words == (
        Word((10, 20, 40, 30), "red"),
        Word((50, 20, 80, 30), "fox"),
        Word((120, 20, 140, 30), "007"),
    )
    with pytest.raises(UserError, match=r"det/inference.onnx does not exist.*--text-reader"):
        next(scenes(other, needs))
    assert next(scenes(other, Needs((32, 32), 1))).words == ()


def test_a_faulty_row_of_words_is_named(folder):
    with pytest.raises(UserError, match=r"words.csv.*x2 \(5\) is not above x1"):
        DataFolder.open(folder(words="clip,x1,y1,x2,y2,text\na,10,20,5,30,fox\n"))


def test_a_video_is_read_again_only_after_it_has_changed(monkeypatch):
    monkeypatch.setattr(reading, "read_words", lambda rgb, _: int(rgb[0, 0, 0]))
    track, shown = reading.WordTracker(""), [(0, 0), (2, 1), (2.5, 99), (3, 200), (3.6, 200)]
    frames = [Frame(0, t, np.full((9, 9, 3), level, np.uint8).copy) for t, level in shown]
    assert [track(frame) for frame in frames] == [0, 0, 99, 99, 200]


def test_the_runtime_starts_only_when_needed_and_with_its_usage_reports_off(text_reader):
    program = """
import os, sys
del os.environ["ORT_DISABLE_TELEMETRY"]
from tdattn_jax.perception import text_models
assert "onnxruntime" not in sys.modules
seen = []
class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
            raise SystemExit(seen != ["1"])
sys.meta_path.insert(0, Watcher())
text_models.load(sys.argv[1])
raise SystemExit(2)
"""
    subprocess.run([sys.executable, "-c", program, text_reader], check=True)
