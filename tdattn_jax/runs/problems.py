"""Which code a config's `problem` names."""

from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.problem import Problem

PROBLEMS: dict[str, type[Problem]] = {"objects": ObjectsProblem, "gaze": GazeProblem}
