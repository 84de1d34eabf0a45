import numpy as np

from tdattn_jax.perception import owl_model


def test_a_picture_is_looked_at_once_and_the_cache_is_bounded(monkeypatch):
    seen = []

    def network(variables, rgb):
        seen.append(rgb.shape)
        return rgb.sum()

    monkeypatch.setattr(owl_model, "_compiled_vision", lambda model, shape, canvas: network)
    monkeypatch.setattr(owl_model, "_vision_variables", lambda model: None)
    ones = np.ones((32, 64, 3), np.uint8)
    assert owl_model.propose("a", ones) == owl_model.propose("a", ones.copy()) == ones.size
    assert len(seen) == 1

    owl_model.propose("b", ones)
    owl_model.propose("a", ones.reshape(64, 32, 3))
    assert seen[1:] == [(32, 64, 3), (64, 32, 3)]

    for value in range(2, 50):
        assert owl_model.propose("a", ones * value) == value * ones.size
    seen.clear()
    owl_model.propose("a", ones)
    assert len(seen) == 1
