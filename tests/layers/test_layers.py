import jax
import numpy as np
import pytest
import scipy.ndimage
import torch
from torch.nn import functional

from tdattn_jax.layers.convolution import Conv, TransposedConv, local_mean, max_pool, upsample
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.recurrent import Memory

RNG = np.random.default_rng(0)


def channels_first(x):
    return torch.tensor(np.moveaxis(np.asarray(x), -1, 1).copy())


def assert_same(ours, theirs):
    np.testing.assert_allclose(np.moveaxis(ours, -1, 1), theirs, atol=2e-4)


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize(
    ("form", "size", "stride"),
    [("native", 7, 2), ("slices", 3, 1), ("slices", 1, 2), ("winograd", 3, 1)],
)
def test_every_form_of_convolution_is_pytorchs(form, size, stride, wrap):
    x = RNG.normal(size=(2, *((114, 111) if form == "winograd" else (14, 12)), 64)).astype(
        np.float32
    )
    conv = Conv(64, size, Mode(cpu=form != "native", wrap=wrap), stride, in_loop=form == "slices")
    y, variables = jax.jit(conv.init_with_output)(jax.random.key(0), x)
    margin, kernel = size // 2, np.array(variables["params"]["kernel"]).transpose(3, 2, 0, 1)
    padded = functional.pad(
        channels_first(x), (margin, margin, 0, 0), "circular" if wrap else "constant"
    )
    assert_same(y, functional.conv2d(padded, torch.tensor(kernel), None, stride, (margin, 0)))


@pytest.mark.parametrize(("cpu", "width"), [(False, 5), (True, 5), (True, 512)])
def test_transposed_convolution_and_pooling_are_pytorchs(cpu, width):
    x, mode = RNG.normal(size=(2, 16, 13, width)).astype(np.float32), Mode(training=True, cpu=cpu)
    y, variables = jax.jit(TransposedConv(width // 4, mode).init_with_output)(jax.random.key(0), x)
    kernel = torch.tensor(np.array(variables["params"]["kernel"]).transpose(2, 3, 0, 1))
    assert_same(y, functional.conv_transpose2d(channels_first(x), kernel, None, 2, 1))
    assert_same(max_pool(x, 3, mode), functional.max_pool2d(channels_first(x), 3, 2, 1))
    assert_same(upsample(x, False), functional.interpolate(channels_first(x), None, 2, "bilinear"))


@pytest.mark.parametrize("kind", ["lstm", "gru", "conv3d"])
def test_memory_is_causal_carries_its_state_and_resets(kind):
    x = RNG.normal(size=(1, 6, 4, 4, 3)).astype(np.float32)
    memory, valid_mask = Memory(kind, 4, Mode(cpu=True)), np.ones((1, 6), bool)
    (_, whole), variables = jax.jit(memory.init_with_output)(
        jax.random.key(0), None, x, ~valid_mask, valid_mask
    )
    apply = jax.jit(memory.apply)
    state, first = apply(variables, None, x[:, :3], ~valid_mask[:, :3], valid_mask[:, :3])
    _, second = apply(variables, state, x[:, 3:], ~valid_mask[:, :3], valid_mask[:, :3])
    np.testing.assert_allclose(np.concatenate([first, second], 1), whole, atol=1e-5)
    _, again = apply(
        variables, state, x[:, :3], np.array([[True, False, False]]), valid_mask[:, :3]
    )
    np.testing.assert_allclose(again, first, atol=1e-5)


@pytest.mark.parametrize("kind", ["plain", "wrapped", "strided", "transposed"])
def test_the_cpu_forms_have_the_native_gradients(kind):
    # Only large inputs take Winograd's form. The native transposed gradient is very slow.
    x = RNG.normal(size=(2, 14, 13, 64) if kind == "transposed" else (8, 58, 55, 64)).astype("f4")

    def gradients(cpu):
        mode = Mode(training=True, cpu=cpu, wrap=kind == "wrapped")
        layer = (
            TransposedConv(64, mode)
            if kind == "transposed"
            else Conv(64, 3, mode, 1 + (kind == "strided"))
        )
        variables = layer.init(jax.random.key(0), x[:, :2, :2])
        return jax.jit(jax.grad(lambda *given: jax.numpy.sin(layer.apply(*given)).sum(), (0, 1)))(
            variables, x
        )

    for ours, native in zip(
        *(jax.tree.leaves(gradients(cpu)) for cpu in (True, False)), strict=True
    ):
        np.testing.assert_allclose(ours, native, atol=1e-4 * abs(native).max())


@pytest.mark.parametrize(("size", "shape"), [(3, (8, 12)), (3, (3, 7)), (2, (8, 12))])
def test_poolings_gradient_is_pytorchs_even_among_ties(size, shape):
    x = RNG.integers(3, size=(2, *shape, 4)).astype(np.float32)
    y, pull_back = jax.vjp(lambda x: max_pool(x, size, Mode(training=True, cpu=True)), x)
    dy, theirs = RNG.normal(size=y.shape).astype(np.float32), channels_first(x).requires_grad_()
    functional.max_pool2d(theirs, size, 2, (size - 1) // 2).backward(channels_first(dy))
    assert_same(pull_back(dy)[0], theirs.grad)


@pytest.mark.parametrize("wrap", [False, True])
def test_a_local_mean_is_scipys(wrap):
    x = np.random.default_rng(0).random((2, 9, 12, 3), np.float32)
    borders = ["constant", "wrap" if wrap else "constant"]
    wanted = scipy.ndimage.uniform_filter(x, 7, mode=borders, axes=(1, 2))
    np.testing.assert_allclose(local_mean(x, 7, wrap), wanted, atol=1e-6)
