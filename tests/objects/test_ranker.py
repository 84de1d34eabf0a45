"""The shipped ranker, on scenes that are described to it and on real photos."""

import json

import numpy as np
import pytest
from scipy.special import expit, logit

import tdattn_jax
from tdattn_jax.configs.loading import load_config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import Frame
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.objects.ranker_choice import calibrated, choose_ranked, fit_calibration
from tdattn_jax.perception.pipeline import Perceiver
from tdattn_jax.perception.sources import Given
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import Person

BLANK = np.zeros((480, 640, 3), np.uint8)
COOK = {"ann": (200, 40, 400, 400)}
TABLE = [(280, 300, 400, 380, "cake"), (250, 260, 320, 290, "knife"), (420, 250, 480, 300, "book")]
BODY = {
    "nose": (320, 80), "left_ear": (345, 75), "right_ear": (295, 75),
    "left_shoulder": (380, 150), "right_shoulder": (260, 150),
    "left_elbow": (410, 230), "right_elbow": (230, 230),
    "left_wrist": (430, 300), "right_wrist": (210, 300),
    "left_hip": (360, 350), "right_hip": (280, 350),
}  # fmt: skip
CUPS = [(175, 300, 225, 350, "cup"), (415, 300, 465, 350, "cup")]


@pytest.fixture(scope="module")
def base():
    return tdattn_jax.load("objects-base")


def described(model, text=""):
    return model.stream(text, boxes="none", poses="none")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("cut something", "cake"),
        ("cut with something", "knife"),
        ("devour dinner", "cake"),
        ("wield the cutter", "knife"),
        ("peruse a novel", "book"),
    ],
)
def test_the_words_choose(base, text, label):
    assert described(base, text).step(BLANK, boxes=TABLE, people=COOK).label == label


def test_two_people_get_their_own_objects(base):
    people = {"ann": (40, 60, 200, 440), "bob": (420, 60, 580, 440)}
    cups = [(130, 200, 180, 260, "cup"), (440, 200, 490, 260, "cup")]
    result = described(base, "drink").step(BLANK, boxes=cups, ids=["a", "b"], people=people)
    assert {each.person: each.object for each in result.people} == {"ann": "a", "bob": "b"}


def test_it_follows_a_new_task_within_half_a_second(base):
    stream = described(base, "read the book")
    before = [stream.step(BLANK, boxes=TABLE, people=COOK).label for _ in range(10)]
    after = [stream.step(BLANK, text="cut something", boxes=TABLE, people=COOK) for _ in range(5)]
    assert (set(before), after[-1].label) == ({"book"}, "cake")


def test_a_near_tie_does_not_flicker(base):
    rng, stream, steady, alone = np.random.default_rng(0), described(base), [], []
    for _ in range(20):
        cups = [(*(np.array(cup[:4]) + rng.normal(0, 1)), "cup") for cup in CUPS]
        steady.append(stream.step(BLANK, boxes=cups, ids=[1, 2], pose=BODY).object)
        alone.append(described(base).step(BLANK, boxes=cups, ids=[1, 2], pose=BODY).object)
    assert len(set(alone)) == 2
    assert len(set(steady)) == 1


@pytest.mark.parametrize("moving", [0, 1])
def test_motion_decides_between_equals(base, moving):
    stream, texture = described(base), np.random.default_rng(0).integers(256, size=(9, 9, 3))
    patch = np.kron(texture, np.ones((10, 10, 1)))
    for frame in range(6):
        rgb = BLANK.copy()
        for index, (left, top, *_) in enumerate(CUPS):
            top += 6 * (frame % 2) * (index == moving)
            rgb[top - 20 : top + 70, left - 20 : left + 70] = patch
        result = stream.step(rgb, boxes=CUPS, ids=["0", "1"], pose=BODY)
    assert result.object == str(moving)


def test_idle_hands_attend_to_nothing_until_there_is_a_task(base):
    far = [(590, 10, 630, 50, "cup")]
    idle = described(base).step(BLANK, boxes=far, pose=BODY)
    assert idle.box is None
    assert idle.look is not None
    assert described(base, "fetch the cup").step(BLANK, boxes=far, pose=BODY).label == "cup"
    assert described(base).step(BLANK, boxes=[], pose=BODY).box is None


def test_twin_boxes_share_their_chance():
    candidates = np.array([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.48], [0.6, 0.6, 1, 1]])
    _, choice, chance = choose_ranked(np.array([0.4, 0.3, 0.2, 0.05, 0.05]), candidates)
    assert (choice.candidate, chance, choice.strength) == pytest.approx((0, 0.7, 0.95))


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    true = rng.uniform(0.05, 0.95, 4000)
    claimed = expit(2 * logit(true) + 1)
    line = fit_calibration(claimed, rng.random(4000) < true, np.ones(4000))
    assert calibrated(claimed, line) == pytest.approx(true, abs=0.04)


@pytest.mark.parametrize(("other", "ranks"), [("", True), ("a,0,60,10,90,50,pen,0\n", False)])
def test_the_preset_ranks_where_candidates_are_detected(folder, other, ranks):
    rows = f"clip,frame,x1,y1,x2,y2,label,attended\na,0,110,20,190,90,cup,1\n{other}"
    problem = ObjectsProblem.fit(load_config("objects"), DataFolder.open(folder(boxes=rows)))
    assert problem.config.model.ranker is ranks


def test_the_export_gives_the_same_chances(base, tdattn, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    tdattn("export", "objects-base", tmp_path / "m.onnx", "--text", "eat")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    text = json.loads(session.get_modelmeta().custom_metadata_map["texts"])["eat"]
    names = [each.name for each in session.get_outputs()]
    fed = {each.name: np.zeros(each.shape, np.float32) for each in session.get_inputs()}

    perceive, predictor, state = Perceiver(base.problem.needs), base.predictor("flat"), {}
    for index in range(3):
        shown = tuple(Candidate(row[:4], row[4]) for row in TABLE[index % 2 :])
        given = Given(shown, {}, (Person("ann", COOK["ann"]),))
        scene = perceive(Frame(index, index / 10, lambda: BLANK), "eat", given)
        (expected,), state = predictor([scene], state)

        inputs = base.problem.encode(scene)["ann"] | {"text": np.float32(text)}
        fed |= {name: inputs[name] for name in fed.keys() & inputs.keys()}
        outputs = dict(zip(names, session.run(None, fed), strict=True))
        fed |= {name[len("next_") :]: x for name, x in outputs.items() if name.startswith("next_")}
        corners = boxes_of(scene.candidates) / scene.frame.scale
        *_, chance = choose_ranked(outputs["chances"], corners)
        assert calibrated(chance, base.thresholds) == pytest.approx(expected.score, abs=1e-3)
        assert outputs["look"] * (640, 480) == pytest.approx(expected.look, abs=0.1)


def test_the_shipped_weights_score_on_held_out_photos(base, real):
    """Every sixteenth validation clip of V-COCO. Choosing at random gets about one of them."""
    right = []
    for clip in DataFolder.open(real / "vcoco").split("val")[::16]:
        ((_, result),) = base.watch(clip)
        attended = boxes_of(Labels(clip).attended(0, ""))
        right.append(boxes.iou(np.array([result.box or (0, 0, 0, 0)]), attended).max() >= 0.5)
    assert np.mean(right) >= 0.45
