"""The `objects` problem, as the pipeline, the trainer and the predictor see it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import numpy as np

from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.data.annotations import Annotations, Candidates
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.object_tables import MAX_ATTENDED
from tdattn_jax.geometry import skeleton
from tdattn_jax.layers.mode import Mode
from tdattn_jax.objects import overlay, results
from tdattn_jax.objects.loss import loss_terms
from tdattn_jax.objects.metrics import DEFAULT_NOTHING, ObjectScorer
from tdattn_jax.objects.network import TEXT_FIELDS, ObjectNetwork
from tdattn_jax.objects.observer import MAX_CANDIDATES, Observer, Scene
from tdattn_jax.objects.rules import Rules
from tdattn_jax.objects.timeline import draw_timeline
from tdattn_jax.problem import Problem, Stage, Thresholds, Track, fit_clip_length
from tdattn_jax.system.errors import UserError


class ObjectsProblem(Problem):
    """Its facts: `classes`, `classes_are_subtasks`, `labels`, and their `attended` counts."""

    config: ObjectsConfig
    chooses_boxes = True
    headline = "box_accuracy"
    inputs: ClassVar[tuple[str, ...]] = ("image", "flow", "pose", "text", "subtask")
    tables = results.TABLES

    @classmethod
    def fit(cls, config: ObjectsConfig, folder: DataFolder) -> Self:
        clips = folder.require_split("train")
        boxes = [clip.tables["boxes"] for clip in clips if "boxes" in clip.tables]
        if not any((rows["attended"] == 1).any() for rows in boxes):
            raise UserError(
                f"{folder.root / 'boxes.csv'} has no attended box in any training clip. Set "
                "attended to 1 in some rows (a draft's guesses are no labels); for eye tracking, "
                "train the preset 'gaze' instead."
            )
        attended = Counter(
            label for rows in boxes for label in rows["label"][rows["attended"] == 1]
        )
        for clip in folder.clips:
            _require_poses(clip)
        subtasks = {text for clip in clips for text in _subtasks(clip)}
        facts = {
            "classes": sorted(subtasks or {clip.text for clip in clips}),
            "classes_are_subtasks": bool(subtasks),
            "labels": sorted({label for rows in boxes for label in rows["label"]}),
            "attended": dict(sorted(attended.items())),
        }
        longest = max(clip.sampled_frames(config.data.fps) for clip in clips)
        return cls(fit_clip_length(config, longest), facts)

    @property
    def fields(self) -> dict[str, Field]:
        height, width = (side // self.config.data.cue_stride for side in self.config.data.size)
        return super().fields | {
            "flow": Field(Kind.FLOW, (height, width, 2), "int8"),
            "pose": Field(Kind.POINTS, (len(skeleton.JOINTS), 3)),
            "subtask": Field(Kind.TEXT),
            "class": Field(Kind.PLAIN, (), "int32"),
            "attended": Field(Kind.BOXES, (MAX_ATTENDED, 4)),
            "candidates": Field(Kind.BOXES, (MAX_CANDIDATES, 4)),
        }

    @property
    def subtasks(self) -> list[str]:
        """Those that the network recognises. One that is given them recognises none."""
        given = "subtask" in TEXT_FIELDS[self.config.model.text]
        return self.facts["classes"] if self.facts["classes_are_subtasks"] and not given else []

    def texts(self, clip: Clip) -> set[str]:
        given = "subtask" in TEXT_FIELDS[self.config.model.text]
        return {clip.text} | (_subtasks(clip) if given else set())

    def tracks(self, clip: Clip) -> Iterator[Track]:
        annotations = Annotations(clip)
        if annotations.labelled_frames:
            for person in annotations.attenders or annotations.people[:1]:
                yield self._track(clip, annotations, person)

    def _track(self, clip: Clip, annotations: Annotations, person: str) -> Track:
        source, origin = _candidates_of(clip, annotations)
        classes, rules = self.facts["classes"], self.encoder and Rules(self.encoder)
        for scene in self._scenes(clip, source, annotations.labelled_frames, [person]):
            frame, (name, inputs) = scene.frame, next(iter(scene.inputs.items()))
            attended = annotations.attended(frame.index, person)
            subtask = annotations.subtask(frame.index)
            text = subtask if self.facts["classes_are_subtasks"] else clip.text
            example = inputs | {
                "frame": frame.index,
                "labelled": attended is not None,
                "subtask": subtask,
                "class": classes.index(text) if text in classes else -1,
                "attended": _padded((attended or Candidates()).boxes / frame.scale, MAX_ATTENDED),
                "candidates": _padded(scene.candidates.boxes / frame.scale, MAX_CANDIDATES),
            }
            if rules:
                usual = [self.facts["attended"].get(label, 0) for label in scene.candidates.labels]
                merits = {"most_attended_label": np.array(usual), "rules": rules(scene, name)}
                example |= {"merits": merits, "origin": origin}
            yield example

    def _scenes(
        self, clip: Clip, source: Clip, preferred: Collection[int], people: Sequence[str] = ()
    ) -> Iterator[Scene]:
        """With `source`'s boxes and `clip`'s poses, or else estimates, of at most `people`."""
        boxes, poses = Annotations(source), Annotations(clip)
        detect, estimate = "boxes" not in source.tables, "poses" not in clip.tables
        observer = self.observer(detect=detect, estimate=estimate, background=bool(clip.live))
        for frame in clip.frames(self.config.data.fps, preferred):
            given = poses.poses(frame.index)
            names = people or [name for name in poses.people if name in given] or poses.people[:1]
            joints = None if estimate else {n: given.get(n, skeleton.no_pose()) for n in names}
            yield observer(
                frame, clip.text, None if detect else boxes.candidates(frame.index), joints
            )

    def network(self, mode: Mode) -> ObjectNetwork:
        return ObjectNetwork(self.config, len(self.facts["classes"]), mode)

    def loss(self, outputs: Arrays, batch: Arrays, stage: Stage) -> dict[str, Term]:
        return loss_terms(outputs, batch, self.config.loss)

    def scorer(self, folder: DataFolder, clips: list[Clip]) -> ObjectScorer:
        for clip in clips:
            _require_poses(clip)
        return ObjectScorer(self.config.model.choice, bool(self.subtasks))

    def postprocess(self, outputs: Arrays) -> Arrays:
        attention = jax.nn.sigmoid(outputs["logits"])
        return {"attention": attention, "class": outputs["classes"].argmax(-1)}

    def observer(self, **sources: Any) -> Callable[..., Scene]:
        return Observer(self.config, self.facts["labels"], **sources)

    def observe(self, clip: Clip) -> Iterator[Scene]:
        return self._scenes(clip, clip.candidates or clip, Annotations(clip).frames_with_rows)

    def read_out(
        self, seen: Scene, outputs: Mapping[str, Arrays], thresholds: Thresholds
    ) -> results.ObjectResult:
        rule, least = self.config.model.choice, thresholds.get("nothing", DEFAULT_NOTHING)
        people = (
            results.read_person(seen, name, outputs[name], rule, least, self.subtasks)
            for name in seen.inputs
        )
        return results.ObjectResult(seen.frame.index, seen.frame.time_s, tuple(people))

    def draw_summary(self, folder: Path) -> None:
        draw_timeline(folder, self.config.data.fps)

    tabulate = staticmethod(results.tabulate)
    draw = staticmethod(overlay.draw_result)
    draw_labels = staticmethod(overlay.draw_labels)


def _candidates_of(clip: Clip, annotations: Annotations) -> tuple[Clip, str]:
    """The clip whose boxes are the candidates, and where those come from."""
    if clip.candidates:
        return clip.candidates, "given" if "boxes" in clip.candidates.tables else "detected"
    if annotations.has_distractors:
        return clip, "annotated"
    return replace(clip, tables={}), "detected"  # Choosing among attended boxes is no test.


def _require_poses(clip: Clip) -> None:
    """Only a pose tells the network whose attention it is asked for."""
    named = [
        set(clip.tables[n]["person"]) - {""} if n in clip.tables else set()
        for n in ("boxes", "poses")
    ]
    attenders, posed = named
    if (missing := sorted(attenders - posed)) and (len(attenders) > 1 or posed):
        raise UserError(
            f"boxes.csv names the person '{missing[0]}' in the clip '{clip.name}', but poses.csv "
            "has no such person there. Give each named person's joints, under the same name."
        )


def _subtasks(clip: Clip) -> set[str]:
    return set(clip.tables["steps"]["text"]) if "steps" in clip.tables else set()


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    return np.pad(rows, ((0, count - len(rows)), (0, 0))).astype(np.float32)
