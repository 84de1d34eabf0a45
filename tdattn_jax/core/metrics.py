"""The values that each metric can take, which decide the form of its interval."""

from tdattn_jax.core.intervals import SHARE, UNBOUNDED, Scale

_SCALES = {
    "accuracy": SHARE,
    "recall": SHARE,
    "map_auc": SHARE,
    "cc": Scale(-1, 1),
    "sim": Scale(0, 1),
    "sauc": Scale(0, 1),
    "auc_judd": Scale(0, 1),
    "kld": Scale(0),
    "distance": Scale(0, 2**0.5),
}
"""By the end of a metric's name."""


def scale_of(metric: str) -> Scale:
    return next((scale for end, scale in _SCALES.items() if metric.endswith(end)), UNBOUNDED)
