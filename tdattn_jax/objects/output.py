"""From the network's maps to each person's attended object."""

from collections.abc import Mapping

import numpy as np

from tdattn_jax.core.types import Arrays
from tdattn_jax.geometry import boxes
from tdattn_jax.objects import overlay, tables
from tdattn_jax.objects.choice import DEFAULT_NOTHING, choose
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.objects.ranker_choice import DEFAULT_SOMETHING, GRID, calibrated, choose_ranked
from tdattn_jax.objects.results import UNKNOWN, Attention, ObjectResult
from tdattn_jax.objects.timeline import draw_timeline
from tdattn_jax.problem import Output, Thresholds
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.scene import Scene


def read_out(
    problem: ObjectsProblem, scene: Scene, outputs: Mapping[str, Arrays], thresholds: Thresholds
) -> ObjectResult:
    frame = scene.frame
    if problem.ranks:
        ranked = tuple(
            _ranked(scene, each, outputs[each.name], thresholds) for each in scene.people
        )
        maps = ranked[0].maps if ranked else {"attention": np.zeros(GRID, np.float32)}
        return ObjectResult(frame.index, frame.time_s, ranked, scene.candidates, maps, False)

    least = thresholds.get("nothing", DEFAULT_NOTHING)
    people = [_attention(problem, scene, each, outputs[each.name], least) for each in scene.people]
    maps = {"attention": next(iter(outputs.values()))["attention"]}
    return ObjectResult(frame.index, frame.time_s, tuple(people), scene.candidates, maps)


def _ranked(scene: Scene, person: Person, outputs: Arrays, thresholds: Thresholds) -> Attention:
    """Hands without a head look nowhere."""
    scale, candidates = scene.frame.scale, scene.candidates_for(person)
    attention, choice, chance = choose_ranked(outputs["chances"], boxes_of(candidates) / scale)
    only_hands = person.head is None and bool(person.hands) and not person.pose[:, 2].any()
    look = None if only_hands or person.box is None else boxes.as_point(outputs["look"] * scale[:2])
    if choice.candidate is None or choice.strength < thresholds.get("nothing", DEFAULT_SOMETHING):
        return Attention.of(person, None, 0.0, attention, look=look)

    score, peak = float(calibrated(chance, thresholds)), boxes.as_point(choice.peak * scale[:2])
    return Attention.of(person, candidates[choice.candidate], score, attention, peak, look=look)


def _attention(
    problem: ObjectsProblem, scene: Scene, person: Person, outputs: Arrays, least: float
) -> Attention:
    """A map whose peak is below `least` means that nothing is attended."""
    scale, candidates = scene.frame.scale, scene.candidates_for(person)
    choice = choose(outputs["attention"], boxes_of(candidates) / scale, problem.config.model.choice)
    if choice.candidate is None:
        chosen = Candidate(boxes.as_box(choice.box * scale), UNKNOWN)
    else:
        chosen = candidates[choice.candidate]
    return Attention.of(
        person,
        chosen if choice.strength >= least else None,
        choice.strength,
        outputs["attention"],
        peak=boxes.as_point(choice.peak * scale[:2]),
        subtask=problem.subtasks[outputs["class"]] if problem.subtasks else None,
    )


OUTPUT = Output(
    read_out,
    tables.TABLES,
    tables.tabulate,
    overlay.draw_result,
    overlay.draw_labels,
    draw_timeline,
)
