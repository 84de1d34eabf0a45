"""bfloat16 is forced here, so these tests run the same products on any processor."""

import re
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from torch.nn import functional

import tdattn_jax
from tdattn_jax.backbones.dinov2 import Block
from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.layers import precision
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode
from tdattn_jax.system.errors import UserError

RNG = np.random.default_rng(0)
ROUNDED = Mode(training=True, cpu=True, operands=jnp.bfloat16)


def normal(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def rounded(x):
    return torch.tensor(np.asarray(x)).bfloat16().float().requires_grad_()


def compiled_with_gradients(function, *given):
    def both(dy, *given):
        y, pull_back = jax.vjp(function, *given)
        return y, *pull_back(dy)

    dy = normal(*jax.eval_shape(function, *given).shape)
    return jax.jit(both).lower(dy, *given).compile(), dy


def products(compiled):
    """The types of each product's operands and result, after XLA has widened what it must."""
    text = compiled.as_text()
    types = dict(re.findall(r"(%\S+) = (\w+)\[", text))
    found = re.findall(r"(%\S+) = \S+ (?:dot|convolution)\((%\S+), (%[^)]+)\)", text)
    return [(types[left], types[right], types[result]) for result, left, right in found]


@pytest.mark.parametrize(
    ("size", "stride", "in_loop", "side"), [(3, 2, False, 49), (3, 1, True, 9), (1, 2, False, 25)]
)
def test_a_convolution_and_its_gradients_are_pytorchs_on_rounded_operands(
    size, stride, in_loop, side
):
    x, kernel = normal(2, side, side + 3, 64), normal(size, size, 64, 128)
    layer = Conv(128, size, ROUNDED, stride, use_bias=False, in_loop=in_loop)
    compiled, dy = compiled_with_gradients(
        lambda x, kernel: layer.apply({"params": {"kernel": kernel}}, x), x, kernel
    )
    assert products(compiled) == [("bf16", "bf16", "f32")] * 3

    inputs, weights = rounded(x), rounded(kernel)
    y = functional.conv2d(
        inputs.permute(0, 3, 1, 2), weights.permute(3, 2, 0, 1), None, stride, size // 2
    ).permute(0, 2, 3, 1)
    y.backward(rounded(dy))
    wanted = y.detach(), inputs.grad, weights.grad
    for ours, theirs in zip(compiled(dy, x, kernel), wanted, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5 * float(theirs.abs().max()))


def test_every_product_of_a_transformer_block_keeps_its_bfloat16_operands():
    x = normal(2, 130, 384)
    shapes = jax.eval_shape(Block(Mode()).init, jax.random.key(0), x)
    variables = jax.tree.map(lambda leaf: normal(*leaf.shape) / 20, shapes)
    half, dy = compiled_with_gradients(Block(ROUNDED).apply, variables, x)
    assert products(half) == [("bf16", "bf16", "f32")] * 8 * 3

    y, pull_back = jax.vjp(jax.jit(Block(Mode()).apply), variables, x)
    ours, exact = half(dy, variables, x), (y, *pull_back(dy))
    for pair in zip(ours, exact, strict=True):
        flat, wanted = (np.concatenate([*map(np.ravel, jax.tree.leaves(tree))]) for tree in pair)
        assert 0 < np.linalg.norm(flat - wanted) < 0.01 * np.linalg.norm(wanted)


def test_rounding_moves_sentences_far_less_than_one_word_does():
    name, texts = "sentence-transformers/all-MiniLM-L6-v2", ["take the red cup", "take a blue cup"]
    exact, half = (SentenceEncoder(name, None, "", kind)(texts) for kind in ("float32", "bfloat16"))
    assert 0 < np.linalg.norm(half - exact) < 0.03 * np.linalg.norm(exact[0] - exact[1])


def test_a_new_run_predicts_in_bfloat16_on_a_processor_that_has_it(gaze, monkeypatch):
    rgb = RNG.integers(256, size=(64, 128, 3), dtype=np.uint8)
    monkeypatch.delenv("TDATTN_PRECISION")

    def predicted(has_instructions, **settings):
        monkeypatch.setattr(precision, "_processor_has_bfloat16", lambda: has_instructions)
        return tdattn_jax.load(gaze.run, **settings).stream("where is it?").step(rgb).maps["all"]

    exact = predicted(False)
    assert 0 < abs(predicted(True) - exact).max() < 0.01 * exact.max()
    np.testing.assert_array_equal(predicted(True, settings={"predict.precision": "float32"}), exact)


@pytest.mark.parametrize(
    ("platform", "capability", "expected"),
    [("gpu", "7.0", False), ("gpu", "7.5", False), ("gpu", "8.0", True), ("gpu", "12.0", True),
     ("tpu", "", True)],
)  # fmt: skip
def test_gpus_before_ampere_have_no_bfloat16(platform, capability, expected):
    device = SimpleNamespace(platform=platform, compute_capability=capability)
    assert precision.has_bfloat16(device) == expected


def test_a_mistyped_precision_is_refused(monkeypatch):
    monkeypatch.setenv("TDATTN_PRECISION", "half")
    with pytest.raises(UserError, match="TDATTN_PRECISION is 'half'"):
        precision.fastest_operands()
