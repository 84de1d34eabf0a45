"""Which code a config's `problem` names."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze import output as gaze_output
from tdattn_jax.gaze.problem import GazeProblem
from tdattn_jax.gaze.scoring import GazeScorer
from tdattn_jax.objects import output as objects_output
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.objects.scoring import ObjectScorer
from tdattn_jax.problem import Output, Problem, Scorer


class Parts(NamedTuple):
    problem: type[Problem]
    scorer: Callable[[Any, DataFolder, list[Clip], bool], Scorer]
    """Given the problem, a folder, the clips to score, and whether baselines are wanted."""
    output: Output


PROBLEMS = {
    "objects": Parts(ObjectsProblem, ObjectScorer.of, objects_output.OUTPUT),
    "gaze": Parts(GazeProblem, GazeScorer.of, gaze_output.OUTPUT),
}
