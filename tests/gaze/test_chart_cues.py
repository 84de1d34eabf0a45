import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdattn_jax.configs.loading import load_config
from tdattn_jax.gaze.charts import maps as cues
from tdattn_jax.gaze.charts.question import Question, number
from tdattn_jax.media.frames import Frame
from tdattn_jax.scene.scene import Scene
from tdattn_jax.scene.words import Word
from tests.gaze import drawn_charts
from tests.gaze.drawn_charts import HEIGHT, WIDTH

CONFIG, INF = load_config("gaze-charts"), float("inf")


@functools.cache
def drawn(kind):
    return getattr(drawn_charts, kind)()


def cue_maps(rgb, words, text, shape=(60, 90), wraps=False):
    scene = Scene(Frame(0, 0, lambda: rgb), text, 0, rgb, words=words)
    return cues.maps(scene, shape, CONFIG, wraps)


@pytest.mark.parametrize(
    ("text", "bounds", "extreme"),
    [
        ("Which regions sold more than 1,200 cars in 2011?", (1200, INF), 0),
        ("Who spends at least $700?", (700, INF), 0),
        ("When was the age 70 or higher?", (70, INF), 0),
        ("Which rates are between 10% and 20%?", (10, 20), 0),
        ("Where is the rate below 4.5?", (-INF, 4.5), 0),
        ("Who spends the least?", None, -1),
        ("Which market fell most between 1990 and 2000?", None, -1),
        ("WHICH IS THE HIGHEST?", None, 1),
        ("What is the rate in Ukraine?", None, 0),
    ],
)
def test_what_a_question_asks_for(text, bounds, extreme):
    assert (Question.of(text).bounds, Question.of(text).extreme) == (bounds, extreme)


def test_numbers_as_charts_print_them():
    printed = {"12.5%": 12.5, "$1,200": 1200, "−3": -3, "4,5": 4.5, "12.000": 12000, "'95": 95}
    printed |= {"1.234.567": 1234567, "A4": None, "5-10": None, "1.2.3": None}
    assert {text: number(text) for text in printed} == printed


@pytest.mark.parametrize(
    ("kind", "question", "cue", "answer"),
    [
        ("table", "What is the rate in Ukraine?", "crossing", "38.5"),
        ("table", "what is the rate in ukrane", "crossing", "38.5"),
        ("table", "What is the salary in Chile?", "crossing", "744"),
        ("table", "Which country has the highest rate?", "answer's numbers", "47.5"),
        ("table", "Which country has the highest wages?", "numbers' heads", "Vietnam"),
        ("table", "Where is the rate below 10?", "numbers' heads", "Vietnam"),
        ("bars", "What is the rate in Kenya?", "answer's marks", (22, 3)),
        ("bars", "What is the rate in Kenya?", "their values", "20"),
        ("bars", "Which country smokes least?", "their heads", "Vietnam"),
        ("bars", "Where do more than 40% smoke?", "their heads", "Japan"),
        ("columns", "Which country smokes most?", "answer's marks", (2, 47)),
        ("columns", "How many smoke in Peru?", "answer's marks", (7, 26)),
        ("lines", "How much came from wind in 2005?", "answer's marks", (2005, 20)),
        ("lines", "When did coal peak?", "their times", "2000"),
        ("lines", "When did wind peak?", "answer's marks", (2015, 55)),
        ("lines", "When did wind peak?", "keys", "Wind"),
        ("page", "What are the opening hours?", "shared labels", "Opening"),
    ],
)
def test_a_cue_peaks_on_its_answer(kind, question, cue, answer):
    chart = drawn(kind)
    values = cue_maps(chart.rgb, chart.words, question)[..., cues.NAMES.index(cue)]
    row, column = np.unravel_index(values.argmax(), values.shape)
    peak = (np.array([column, row]) + 0.5) / values.shape[::-1] * (WIDTH, HEIGHT)
    wanted = chart.where(answer) if isinstance(answer, str) else chart.at(*answer)
    assert values.max() > 0.3 and (abs(peak - wanted) < (40, 20)).all()


def test_the_order_of_the_words_does_not_matter():
    chart, question = drawn("lines"), "When did wind peak?"
    both = [cue_maps(chart.rgb, words, question) for words in (chart.words, chart.words[::-1])]
    np.testing.assert_array_equal(*both)


PIECES = [
    "0",
    "5",
    "10",
    "15",
    "2000",
    "95",
    "-3",
    "9" * 400,
    "Peru",
    "the",
    "%",
    "東京",
    "<1",
    "²",
]


@settings(max_examples=40)
@given(
    st.tuples(st.sampled_from([1, 9, 120]), st.sampled_from([1, 200])),
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2), st.sampled_from(PIECES)), max_size=14),
    st.lists(st.sampled_from([*PIECES, "which", "highest", "more than", "under"]), max_size=5),
    st.booleans(),
)
def test_any_picture_words_and_question_give_finite_maps(size, cells, question, wraps):
    rgb = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    words = tuple(Word((30 * x, 40 * y, 30 * x + 20, 40 * y + 9), text) for x, y, text in cells)
    values = cue_maps(rgb, words, " ".join(question), (12, 16), wraps)
    assert values.shape == (12, 16, len(cues.NAMES)) and (values >= 0).all() and values.max() < 10
