import re

import jax
import numpy as np
import pytest
import torch
from scipy.signal import correlate
from scipy.special import expit, softmax

import tdattn_jax
from benchmarks import torch_gaze
from tdattn_jax.backbones.hub import from_torch
from tdattn_jax.backbones.imagenet import normalise
from tdattn_jax.configs.loading import load_config
from tdattn_jax.gaze.loss import difference_loss
from tdattn_jax.gaze.memory import GazeCell, GazeState
from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.layers.mode import Mode
from tdattn_jax.media.frames import read_frames

PAPER = load_config("gaze-paper", ["data.size=[64,128]", "model.memory_width=32"])


def test_the_cell_follows_the_equations_step_by_step():
    rng = np.random.default_rng(0)
    cell = GazeCell(PAPER.model, Mode(cpu=True))
    state = GazeState.empty(1, (3, 4, 5), 2, 2)
    frames = [
        {
            "features": rng.normal(size=(1, 3, 4, 6)),
            "gates": rng.normal(size=(1, 3, 4, 20)),
            "question": rng.random((1, 5)),
        }
        for _ in range(4)
    ]
    shapes = jax.eval_shape(cell.init, jax.random.key(0), state, frames[0])
    variables = jax.tree.map(lambda x: rng.normal(0, 0.3, x.shape), shapes)
    weights, step = variables["params"], jax.jit(cell.apply)

    def dense(layer, x):
        return x @ layer["kernel"] + layer.get("bias", 0)

    def conv(layer, x):
        padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
        return np.concatenate(
            [correlate(padded, k, "valid") for k in np.moveaxis(layer["kernel"], -1, 0)], -1
        )

    def recall(slots, u):
        if not slots:
            return np.zeros(5)
        parts = {"past": np.array(slots), "last": slots[-1], "question": u}
        cues = sum(dense(weights["recall"][name], x).clip(0) for name, x in parts.items())
        return softmax(dense(weights["recall"]["relevance"], cues)[:, 0]) @ np.array(slots)

    h, c, memories = np.zeros((3, 4, 5)), np.zeros((3, 4, 5)), ([], [])
    for frame in frames:
        v, u = frame["features"][0], frame["question"][0]
        sigma = np.concatenate([recall(slots[-2:], u) for slots in memories])
        total = frame["gates"][0] + conv(weights["hidden"], h)
        i, f, o = np.split(
            expit(total[..., :15] + conv(weights["cell"], c) + dense(weights["steer"], sigma)),
            3,
            -1,
        )
        c = f * c + i * np.tanh(total[..., 15:])
        h = o * c
        logits = dense(weights["logit"], h + u)
        for group, slots in enumerate(memories):
            slots.append(
                dense(weights["attended"], (expit(logits[..., [group]]) * v).mean((0, 1))).clip(0)
            )
        state, outputs = step(variables, state, frame)
        np.testing.assert_allclose(outputs["logits"][0], logits, atol=1e-4)


def test_the_difference_loss_is_equation_6():
    rng = np.random.default_rng(0)
    (m, f), raw = rng.random((2, 2, 4, 8)), 1.0 * (rng.random((2, 4, 8)) < 0.3)
    gap = f[0] - f[1]
    expected = np.corrcoef((m * abs(gap)).reshape(2, -1))[0, 1]
    expected += 2 * ((m[0] - m[1] - gap) ** 2 * abs(raw[0] - raw[1])).sum()
    found = jax.jit(lambda *maps: difference_loss(*maps, cell_areas(4, 8, False), PAPER.loss))(
        m, f, raw
    )
    assert found == pytest.approx(expected, rel=1e-4)


@torch.no_grad()
def test_the_paper_preset_is_the_pytorch_peer():
    torch.manual_seed(0)
    rng, peer = np.random.default_rng(0), torch_gaze.Network(3, width=32)
    for layer in peer.encoder.backbone["features"]:
        if hasattr(layer, "weight"):
            torch.nn.init.kaiming_normal_(layer.weight)
    problem = GazeProblem(PAPER, {"maps": ["correct", "incorrect", "all"], "projection": "flat"})
    batch = problem.blank_batch(768, 1, 3) | {
        "image": rng.integers(256, size=(1, 3, 64, 128, 3), dtype=np.uint8),
        "text": rng.normal(size=(1, 3, 768)).astype(np.float32),
        "density": rng.random((1, 3, 4, 8, 3), np.float32),
        "fixations": (rng.random((1, 3, 4, 8, 3)) < 0.3).astype(np.float32),
        "people": np.ones((1, 3, 3)),
        "valid_mask": np.ones((1, 3), bool),
    }
    template = problem.variable_shapes(768)
    mixing = jax.tree.map(lambda x: np.zeros(x.shape), template["params"].pop("aggregation"))
    tensors = {name: x.numpy() for name, x in peer.state_dict().items()}
    variables = from_torch(template, tensors, "^$", lambda n: re.sub(r"stage\d\.", "", n))
    variables["params"]["aggregation"] = mixing
    outputs, _ = jax.jit(problem.network(Mode(cpu=True)).apply)(variables, batch)
    theirs = {
        n: torch.tensor(batch[n][0, ..., :2]).movedim(-1, 1) for n in ("density", "fixations")
    }
    theirs |= {
        "image": torch.tensor(normalise(batch["image"][0])).movedim(-1, 1),
        "text": torch.tensor(batch["text"][0]),
    }
    np.testing.assert_allclose(
        outputs["maps"][0, :, :2], (expected := peer(theirs))["maps"], atol=1e-4
    )
    terms = problem.loss(outputs, batch, problem.stages[0]).values()
    total = sum(term.weight * term.total / term.frames for term in terms)
    assert total == pytest.approx(torch_gaze.loss(expected, theirs).item(), rel=1e-3)


def test_turning_the_camera_turns_the_maps(gaze):
    model, frames = tdattn_jax.load(gaze.run), list(read_frames(gaze.data / "videos/0001.mp4"))[:4]
    straight, turned = model.stream("Where is the cup?"), model.stream("Where is the cup?")
    for frame in frames:
        maps, rolled = straight.step(frame.rgb).maps, turned.step(np.roll(frame.rgb, 128, 1)).maps
        for name, values in maps.items():
            pair = np.stack([values, np.roll(rolled[name], -values.shape[1] // 4, 1)])
            assert np.corrcoef((pair - pair.mean(2, keepdims=True)).reshape(2, -1))[0, 1] > 0.999
            assert values.sum() == pytest.approx(1, abs=1e-4)
