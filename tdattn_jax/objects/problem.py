"""The `objects` problem, as the pipeline, the trainer and the predictor see it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Self

import jax
import numpy as np

from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.core import skeleton
from tdattn_jax.core.errors import UserError
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.data.annotations import Annotations, Candidates
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.object_tables import MAX_ATTENDED
from tdattn_jax.layers.mode import Mode
from tdattn_jax.objects import overlay, results
from tdattn_jax.objects.loss import loss_terms
from tdattn_jax.objects.metrics import DEFAULT_NOTHING, ObjectScorer
from tdattn_jax.objects.network import TEXT_FIELDS, ObjectNetwork
from tdattn_jax.objects.observer import MAX_CANDIDATES, Observer, Scene
from tdattn_jax.problem import Problem, Stage, Thresholds, Track, fit_clip_length


class ObjectsProblem(Problem):
    """Its facts: `classes`, `classes_are_subtasks`, and how often each label was `attended`."""

    config: ObjectsConfig
    headline = "box_accuracy"
    inputs = ("image", "flow", "pose", "text", "subtask")
    tables = results.TABLES

    @classmethod
    def fit(cls, config: ObjectsConfig, folder: DataFolder) -> Self:
        clips = folder.require_split("train")
        boxes = [clip.tables["boxes"] for clip in clips if "boxes" in clip.tables]
        if not any((rows["attended"] == 1).any() for rows in boxes):
            raise UserError(
                f"{folder.root / 'boxes.csv'} has no attended box in any training clip. Set "
                "attended to 1 in some rows; for eye tracking, train the preset 'gaze' instead."
            )
        attended = Counter(
            label for rows in boxes for label in rows["label"][rows["attended"] == 1]
        )
        subtasks = {text for clip in clips for text in _subtasks(clip)}
        facts = {
            "classes": sorted(subtasks or {clip.text for clip in clips}),
            "classes_are_subtasks": bool(subtasks),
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
            "usual": Field(Kind.PLAIN, (MAX_CANDIDATES,)),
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
        observer, classes = self.observer(), self.facts["classes"]
        # Choosing among attended boxes alone would be no test.
        fair = annotations.has_distractors
        for frame in clip.frames(self.config.data.fps, annotations.labelled_frames):
            pose = annotations.poses(frame.index).get(person, skeleton.no_pose())
            candidates = annotations.candidates(frame.index) if fair else Candidates()
            scene = observer(frame, clip.text, candidates, {person: pose})
            attended = annotations.attended(frame.index, person)
            subtask = annotations.subtask(frame.index)
            name = subtask if self.facts["classes_are_subtasks"] else clip.text
            usual = [self.facts["attended"].get(label, 0) for label in scene.candidates.labels]
            yield scene.inputs[person] | {
                "frame": frame.index,
                "labelled": attended is not None,
                "subtask": subtask,
                "class": classes.index(name) if name in classes else -1,
                "attended": _padded((attended or Candidates()).boxes / frame.scale, MAX_ATTENDED),
                "candidates": _padded(scene.candidates.boxes / frame.scale, MAX_CANDIDATES),
                "usual": _padded(np.array(usual), MAX_CANDIDATES),
            }

    def network(self, mode: Mode) -> ObjectNetwork:
        return ObjectNetwork(self.config, len(self.facts["classes"]), mode)

    def loss(self, outputs: Arrays, batch: Arrays, stage: Stage) -> dict[str, Term]:
        return loss_terms(outputs, batch, self.config.loss)

    def scorer(self, folder: DataFolder, clips: list[Clip]) -> ObjectScorer:
        return ObjectScorer(self.config.model.choice, bool(self.subtasks))

    def present(self, outputs: Arrays) -> Arrays:
        attention = jax.nn.sigmoid(outputs["logits"])
        return {"attention": attention, "class": outputs["classes"].argmax(-1)}

    def observer(self) -> Observer:
        return Observer(self.config)

    def observe(self, clip: Clip) -> Iterator[Scene]:
        annotations, observer = Annotations(clip), self.observer()
        for frame in clip.frames(self.config.data.fps, annotations.frames_with_rows):
            given = annotations.poses(frame.index)
            present = [name for name in annotations.people if name in given]
            poses = {n: given.get(n, skeleton.no_pose()) for n in present or annotations.people[:1]}
            yield observer(frame, clip.text, annotations.candidates(frame.index), poses)

    def read_out(
        self, seen: Scene, outputs: Mapping[str, Arrays], thresholds: Thresholds
    ) -> results.ObjectResult:
        rule, least = self.config.model.choice, thresholds.get("nothing", DEFAULT_NOTHING)
        people = (
            results.read_person(seen, name, outputs[name], rule, least, self.subtasks)
            for name in seen.inputs
        )
        return results.ObjectResult(seen.frame.index, seen.frame.time_s, tuple(people))

    tabulate = staticmethod(results.tabulate)
    draw = staticmethod(overlay.draw_result)
    draw_labels = staticmethod(overlay.draw_labels)


def _subtasks(clip: Clip) -> set[str]:
    return set(clip.tables["steps"]["text"]) if "steps" in clip.tables else set()


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    padded = np.zeros((count, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return padded
