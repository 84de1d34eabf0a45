import time

import pytest

from tdattn_jax.system.threads import prefetch


@pytest.mark.parametrize(("size", "ahead"), [(1280 * 720 * 3, 16), (8000 * 6000 * 3, 0)])
def test_reading_ahead_is_bounded_in_bytes(size, ahead):
    made = []
    items = prefetch((made.append(i) or i for i in range(40)), 16, lambda _: size)
    assert next(items) == 0
    time.sleep(0.2)
    assert len(made) == 1 + ahead
    assert list(items) == list(range(1, 40))
