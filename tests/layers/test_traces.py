import numpy as np
import pytest

from tdattn_jax.layers.traces import jit_with_disk_cache


@pytest.fixture
def traced(tmp_path, monkeypatch):
    """Calls a fresh program, as a new process would. Returns its result and whether it traced."""
    monkeypatch.setenv("TDATTN_TRACE_CACHE", str(tmp_path / "traces"))
    calls = []

    def scale(factor, tree):
        calls.append(factor)
        return {"y": factor * tree["x"]}

    def call(factor, size):
        calls.clear()
        return jit_with_disk_cache(scale, factor)({"x": np.ones(size)})["y"].tolist(), bool(calls)

    return call


def test_a_trace_serves_only_the_same_settings_and_shapes(traced):
    assert traced(2, 1) == ([2], True)
    assert traced(2, 1) == ([2], False)
    assert traced(3, 1) == ([3], True)
    assert traced(2, 2) == ([2, 2], True)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:200], lambda b: b[:-300] + bytes(300)]
)
def test_a_damaged_trace_is_made_again(traced, tmp_path, damage):
    traced(2, 1)
    (file,) = (tmp_path / "traces").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert traced(2, 1) == ([2], True)
    assert traced(2, 1) == ([2], False)


def test_a_cache_that_cannot_be_written_does_no_harm(traced, tmp_path):
    (tmp_path / "traces").touch()
    assert traced(2, 1) == ([2], True)
