"""Which code a config's `problem`, or a built-in run's `heuristic`, names."""

from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.objects.heuristic import RulesProblem
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.problem import Problem

PROBLEMS: dict[str, type[Problem]] = {
    "objects": ObjectsProblem,
    "gaze": GazeProblem,
    "rules": RulesProblem,
}
