"""Users' text is drawn in its own script."""

import io
import warnings

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tdattn_jax.media.drawing import WHITE, Canvas, write
from tdattn_jax.media.fonts import font_runs
from tdattn_jax.media.pictures import resize
from tdattn_jax.reports.pages import new_figure

WORDS = ["杯子", "컵은", "कप", "ไหน", "κούπα", "чашка"]


def ink(pixels):
    """What was drawn, at one size."""
    rows, columns = np.nonzero(pixels > 64)
    return resize(pixels[rows.min() : rows.max(), columns.min() : columns.max()], 12, 24).ravel()


@pytest.mark.parametrize("word", WORDS)
def test_a_word_looks_as_freetype_draws_it(word):
    ((font, _),) = font_runs(word)
    ours, reference = np.zeros((120, 400, 3), np.uint8), Image.new("L", (400, 120))
    write(ours, word, 10, 90, WHITE, 64)
    ImageDraw.Draw(reference).text((10, 10), word, 255, ImageFont.truetype(font, 64))
    assert np.corrcoef(ink(ours[..., 0]), ink(np.asarray(reference)))[0, 1] > 0.8


def test_no_script_of_a_mixed_caption_is_drawn_as_question_marks():
    def caption(words):
        canvas = Canvas(np.zeros((100, 640, 3), np.uint8))
        canvas.caption("cup: " + " ".join(words))
        return canvas.pixels.tobytes()

    reversed_one = [[w[::-1] if w is word else w for w in WORDS] for word in WORDS]
    assert len({caption(words) for words in [WORDS, *reversed_one]}) == len(WORDS) + 1


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_a_figure_lacks_no_glyph(kind):
    with warnings.catch_warnings(action="error"), new_figure(4, 1) as figure:
        figure.suptitle(" ".join(WORDS))
        figure.savefig(file := io.BytesIO(), format=kind)
    assert kind == "png" or all(
        name in file.getvalue() for name in (b"CJK", b"Thai", b"Devanagari")
    )
