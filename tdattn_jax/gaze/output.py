"""From the network's maps to results and their table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tdattn_jax.core.types import Arrays
from tdattn_jax.data.gaze_tables import CORRECT
from tdattn_jax.gaze import groups, overlay
from tdattn_jax.gaze.problem import VIEWERS, GazeProblem
from tdattn_jax.gaze.results import COLUMNS, GazeResult
from tdattn_jax.geometry.boxes import as_point, peak_of
from tdattn_jax.problem import Output, Thresholds
from tdattn_jax.scene.scene import Scene


def read_out(
    problem: GazeProblem, scene: Scene, outputs: Mapping[str, Arrays], thresholds: Thresholds
) -> GazeResult:
    frame, maps = scene.frame, {name: outputs[VIEWERS][name] for name in problem.facts["maps"]}
    peaks = {name: as_point(peak_of(values) * frame.scale[:2]) for name, values in maps.items()}
    differ = CORRECT in maps and groups.differ(thresholds)
    return GazeResult(frame.index, frame.time_s, peaks, maps, outputs[VIEWERS]["recall"], differ)


def caveat(problem: GazeProblem, thresholds: Thresholds) -> str:
    if CORRECT not in problem.facts["maps"] or groups.differ(thresholds):
        return ""
    return (
        "held-out data have not shown that this run tells right from wrong answerers, so any "
        "difference between its maps 'correct' and 'incorrect' is noise. Use the map 'all'."
    )


def tabulate(results: Iterable[GazeResult], fps: float) -> Iterator[tuple[str, dict[str, Any]]]:
    return (("attention", row) for result in results for row in result.rows())


OUTPUT = Output(
    read_out,
    {"attention": COLUMNS},
    tabulate,
    overlay.draw_result,
    overlay.draw_labels,
    caveat=caveat,
)
