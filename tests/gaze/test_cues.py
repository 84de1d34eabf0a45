import threading

import jax
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from tdattn_jax.configs.loading import load_config
from tdattn_jax.gaze import grounding_cues, motion_cues
from tdattn_jax.gaze.cue_encoder import CueEncoder
from tdattn_jax.gaze.cues import CUE_SETS
from tdattn_jax.gaze.painting import Brushes
from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.gaze.search_cues import search_target
from tdattn_jax.layers.mode import Mode
from tdattn_jax.media.frames import Frame
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.pipeline import Perceiver
from tdattn_jax.perception.sources import Given

CONFIG = load_config("gaze", ["data.size=[96,192]", "perception.detector_size=[96,192]"])
NOISE = gaussian_filter(np.random.default_rng(0).random((96, 192)), 2, mode="wrap")
TEXTURE = (200 * (NOISE - NOISE.min()) / np.ptp(NOISE)).astype(np.uint8)
COLOURS = ("red", "green")


def picture(red_x, pan=0):
    """A red square that may move, and a green one that is part of the background."""
    rgb = np.repeat(TEXTURE[..., None], 3, -1)
    rgb[56:88, 144:176, 1] = 255
    rgb = np.roll(rgb, pan, 1)
    rgb[16:48, red_x : red_x + 32] = TEXTURE[:32, :32, None]
    rgb[16:48, red_x : red_x + 32, 0] = 255
    return rgb


@pytest.fixture
def detector(monkeypatch):
    """It finds the two squares, and knows their colours' names. Clear `free` to hold it up."""

    def propose(model, rgb):
        assert propose.free.wait(30)
        propose.calls += 1
        cells = [np.argwhere(rgb[..., channel] == 255)[:, ::-1] for channel in (0, 1)]
        boxes = np.array([[*each.min(0), *each.max(0) + 1] for each in cells]) / [192, 96, 192, 96]
        return boxes, np.eye(2, 512), np.full((2, 1), -1.0), np.full((2, 1), 10.0)

    def embed_texts(model, texts):
        matches = [[name in text or "object" in text for name in COLOURS] for text in texts]
        return np.array(matches) @ np.eye(2, 512)

    propose.calls, propose.free = 0, threading.Event()
    propose.free.set()
    monkeypatch.setattr(owl_model, "propose", propose)
    monkeypatch.setattr(owl_model, "embed_texts", embed_texts)
    return propose


def watcher(projection="flat", background=False):
    problem = GazeProblem(CONFIG, {"maps": ["all"], "projection": projection})
    perceive = Perceiver(problem.needs, background)

    def see(rgb, time_s=0.0, text=""):
        return perceive(Frame(round(10 * time_s), time_s, lambda: rgb), text, Given())

    return problem, see


def peak(values):
    """In the frame's pixels, as x and y."""
    return 8 * np.array(np.unravel_index(values.argmax(), values.shape))[::-1] + 4


def test_brushes_on_a_worked_example():
    brushes = Brushes(np.array([[0.3, 0.4, 0.7, 0.6]]), (100, 100), wraps=False)
    blob, fill = brushes.blobs.reshape(100, 100), brushes.fills.reshape(100, 100)
    deviation = np.sqrt(np.average((np.arange(100) - 49.5) ** 2, weights=blob.sum(0))) / 100
    assert deviation == pytest.approx(np.hypot(0.08, 0.025), rel=1e-3)
    assert brushes.densities.mean() == pytest.approx(1, rel=1e-3)
    assert fill[50, 35] > 0.95 > 0.05 > fill[50, 20]


def test_each_part_of_a_sentence_points_at_what_it_names(detector):
    def cues(text):
        scene = watcher()[1](picture(20), text=text)
        found = grounding_cues.maps(scene, (12, 24), CONFIG, False)
        return dict(zip(grounding_cues.NAMES, np.moveaxis(found, -1, 0), strict=True))

    named = cues("Put the green block on the red one.")
    np.testing.assert_allclose(peak(named["first phrase, best"]), (160, 72), atol=4)
    np.testing.assert_allclose(peak(named["later phrases, best"]), (36, 32), atol=4)
    assert cues("find the giraffe")["first phrase, sure best"].max() < 0.01
    assert not any(values.any() for values in cues(" ").values())
    assert all(np.isfinite(values).all() for values in cues("这是什么?").values())


def test_regions_follow_the_flow_between_key_frames_and_a_cut_starts_anew(detector):
    _, see = watcher()
    scenes = [see(picture(20 + 4 * step), step / 10) for step in range(6)]
    assert detector.calls == 1
    np.testing.assert_allclose(scenes[-1].regions.boxes[:, 0] * 192, (40, 144), atol=3)

    other = picture(100)
    other[other < 255] //= 8
    assert see(other, 0.6).regions.boxes[0, 0] * 192 == pytest.approx(100)


def test_a_live_frame_waits_for_no_detection_but_the_first(detector):
    _, see = watcher(background=True)
    see(picture(20))
    detector.free.clear()
    scenes = [see(picture(20 + 4 * step), step) for step in range(1, 5)]
    assert detector.calls == 1
    assert scenes[-1].regions.boxes[0, 0] * 192 == pytest.approx(36, abs=3)
    detector.free.set()


def test_own_speed_leaves_out_the_camera(detector):
    _, see = watcher()
    see(picture(60))
    found = motion_cues.maps(see(picture(60, pan=4), 0.1), (12, 24), CONFIG, False)
    speed, own = found[..., 0], found[..., 1]
    square, backdrop = (4, 9), (9, 12)
    assert speed[backdrop] > 2 * speed[square]
    assert own[square] > 2 * own[backdrop]


@pytest.mark.parametrize("turn", [32, 160])
def test_the_cues_of_a_panorama_turn_with_it_even_across_the_seam(detector, turn):
    def inputs(rgb):
        problem, see = watcher("equirectangular")
        return problem.encode(see(rgb, text="the red block by the green one"))["viewers"]

    rgb = picture(20)
    rgb[:, 80:120] = 100  # A plain wall, where the picture can be cut open.
    straight, turned = inputs(rgb), inputs(np.roll(rgb, turn, 1))
    for name, stride, error in (("cues", 8, 0.01), ("appearance", 16, 1)):
        assert straight[name].any()
        wanted = np.roll(straight[name], turn // stride, 1)
        np.testing.assert_allclose(turned[name], wanted, atol=error)


@pytest.mark.parametrize(
    ("task", "target"),
    [("Find the remote control on the table.", "remote control"), ("please look for a cup", "cup"),
     ("Where's my red bag?", "red bag"), ("find the object", ""), ("find", ""),
     ("A man tries to find his keys", ""), ("Finders of gold", "")],
)  # fmt: skip
def test_a_search_is_a_request_that_names_a_thing(task, target):
    assert search_target(task) == target


def test_cues_that_training_never_saw_change_nothing():
    """As when a run that was trained on photos without words is given a video and a question."""
    sets, rng = ("things", "grounding", "search", "motion"), np.random.default_rng(0)
    cues = rng.random((1, 4, 4, sum(len(CUE_SETS[name].names) for name in sets)), np.float32)
    blank = cues * (np.arange(cues.shape[-1]) < len(CUE_SETS["things"].names))
    encoder, features = CueEncoder(sets, Mode()), (np.zeros((1, 2, 2, 8)), np.zeros((1, 4, 4, 8)))
    variables = jax.jit(encoder.init)(jax.random.key(0), cues, *features)
    variables["params"]["coarse"] = jax.tree.map(np.ones_like, variables["params"]["coarse"])

    with_words, without = (encoder.apply(variables, x, *features)[0] for x in (cues, blank))
    assert without.any()
    np.testing.assert_array_equal(with_words, without)
