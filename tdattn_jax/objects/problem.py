"""The model of attended objects: its inputs, targets, network and loss."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import flax.linen as nn
import jax
import numpy as np

from tdattn_jax.configs.loading import updated
from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.configs.schema import AUTO
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.data.object_tables import MAX_ATTENDED
from tdattn_jax.geometry import skeleton
from tdattn_jax.layers.mode import Mode
from tdattn_jax.objects.loss import loss_terms
from tdattn_jax.objects.meanings import Meanings, meanings_for
from tdattn_jax.objects.network import TEXT_FIELDS, ObjectNetwork
from tdattn_jax.objects.ranker import Ranker
from tdattn_jax.objects.ranker_inputs import ranker_fields, ranker_inputs
from tdattn_jax.objects.ranker_loss import ranker_terms
from tdattn_jax.perception.flow import quantise
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.perception.sources import candidates_origin
from tdattn_jax.problem import Examples, Problem, Stage, fit_clip_length
from tdattn_jax.scene.candidates import MAX_CANDIDATES, Candidates, boxes_of
from tdattn_jax.scene.people import FIRST_PERSON, Person
from tdattn_jax.scene.scene import Needs, Scene
from tdattn_jax.system.errors import UserError


class ObjectsProblem(Problem):
    """Its facts: `classes`, `classes_are_subtasks`, `labels`, and their `attended` counts."""

    config: ObjectsConfig

    @classmethod
    def fit(cls, config: ObjectsConfig, folder: DataFolder) -> Self:
        clips = folder.require_split("train")
        boxes = [clip.tables["boxes"] for clip in clips if "boxes" in clip.tables]
        config = _decided(config, clips)
        has_looks = config.model.ranker and any("looks" in clip.tables for clip in clips)
        if not (has_looks or any((rows["attended"] == 1).any() for rows in boxes)):
            raise UserError(
                f"{folder.root / 'boxes.csv'} has no attended box in any training clip. Label "
                "some with 'tdattn review' (a draft's guesses are no labels), or set attended to 1 "
                "in some rows. For eye tracking, train the preset 'gaze' instead."
            )
        require_attenders(folder.clips)

        attended = Counter(
            label for rows in boxes for label in rows["label"][rows["attended"] == 1]
        )
        subtasks = {text for clip in clips for text in _subtasks(clip)}
        facts: dict[str, object] = {
            "classes": sorted(subtasks or {clip.text for clip in clips}),
            "classes_are_subtasks": bool(subtasks),
            "labels": sorted({label for rows in boxes for label in rows["label"]}),
            "attended": dict(sorted(attended.items())),
        }
        if config.model.ranker:  # Its records hold this encoder's vectors.
            facts |= {"meanings": config.model.text_encoder}
        longest = max(clip.sampled_frames(config.data.fps) for clip in clips)
        return cls(fit_clip_length(config, longest), facts)

    @property
    def headline(self) -> str:
        return "look_accuracy" if self.ranks and not self.facts["attended"] else "box_accuracy"

    @property
    def ranks(self) -> bool:
        return self.config.model.ranker is True

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.ranks:
            return (*ranker_fields(self._meanings.size), "text")
        return ("image", "flow", "pose", "text", "subtask")

    @property
    def needs(self) -> Needs:
        data, labels = self.config.data, tuple(filter(None, self.facts["labels"]))
        return Needs(
            data.size,
            data.fps,
            flow=True,
            perception=self.config.perception,
            min_score=data.min_score,
            labels=labels if data.find_labels else (),
        )

    @property
    def fields(self) -> dict[str, Field]:
        height, width = (side // self.config.data.cue_stride for side in self.config.data.size)
        fields = super().fields | {
            "flow": Field(Kind.FLOW, (height, width, 2), "int8"),
            "pose": Field(Kind.POINTS, (len(skeleton.JOINTS), 3)),
            "anyone": Field(Kind.PLAIN, (), "bool"),
            "subtask": Field(Kind.TEXT),
            "class": Field(Kind.PLAIN, (), "int32"),
            "attended": Field(Kind.BOXES, (MAX_ATTENDED, 4)),
            "candidates": Field(Kind.BOXES, (MAX_CANDIDATES, 4)),
        }
        if not self.ranks:
            return fields

        # Its cues are measured once, so no augmentation may move the boxes that they describe.
        kept = {
            name: field if field.kind is Kind.TEXT else replace(field, kind=Kind.PLAIN)
            for name, field in fields.items()
            if name not in ("image", "flow")
        }
        flags = dict.fromkeys(("boxed", "looked"), Field(Kind.PLAIN, (), "bool"))
        labels = flags | {"looks_at": Field(Kind.PLAIN, (2,))}
        return kept | labels | ranker_fields(self._meanings.size)

    @property
    def subtasks(self) -> list[str]:
        """Those that the network recognises. One that is given them recognises none."""
        silent = self.ranks or "subtask" in TEXT_FIELDS[self.config.model.text]
        return self.facts["classes"] if self.facts["classes_are_subtasks"] and not silent else []

    def texts(self, clip: Clip) -> set[str]:
        given = "subtask" in TEXT_FIELDS[self.config.model.text]
        return {clip.text} | (_subtasks(clip) if given else set())

    def encode(self, scene: Scene) -> dict[str, Arrays]:
        """An empty frame has a map too, as of a person who shows no joint."""
        return {
            each.name: self._inputs(scene, each) for each in scene.people or [Person(FIRST_PERSON)]
        }

    def sequences(self, clip: Clip) -> Iterator[Examples]:
        labels = Labels(clip)
        if labels.frames:
            for name in labels.attenders or [""]:
                yield (self._example(scene, labels, name) for scene in scenes(clip, self.needs))

    def network(self, mode: Mode) -> nn.Module:
        if self.ranks:
            return Ranker(self.config.model)
        return ObjectNetwork(self.config, len(self.facts["classes"]), mode)

    def postprocess(self, outputs: Arrays) -> Arrays:
        if self.ranks:
            return {
                "chances": jax.nn.softmax(outputs["logits"]),
                "look": outputs["look"].clip(0, 1),
            }
        attention = jax.nn.sigmoid(outputs["logits"])
        return {"attention": attention, "class": outputs["classes"].argmax(-1)}

    def loss(self, outputs: Arrays, batch: Arrays, stage: Stage) -> dict[str, Term]:
        return (ranker_terms if self.ranks else loss_terms)(outputs, batch, self.config.loss)

    @property
    def _meanings(self) -> Meanings:
        return meanings_for(self.config.model.text_encoder)

    def _inputs(self, scene: Scene, person: Person) -> Arrays:
        assert scene.flow is not None
        to_unit = np.array([*scene.frame.scale[:2], 1], np.float32)
        if self.ranks:
            own = ranker_inputs(scene, person, self._meanings, self.config.perception.detector)
        else:
            own = {"image": scene.image, "flow": quantise(scene.flow, self.config.data.cue_stride)}
        return own | {
            "pose": skeleton.with_neck(person.pose) / to_unit,
            "text": scene.text,
            "subtask": "",
        }

    def _example(self, scene: Scene, labels: Labels, name: str) -> Arrays:
        """Beside the fields, it holds the `scene` and the `person`, for an evaluation."""
        frame, person, classes = (
            scene.frame,
            labels.attender(scene.people, name),
            self.facts["classes"],
        )
        attended, subtask = labels.attended(frame.index, name), labels.subtask(frame.index)
        text = subtask if self.facts["classes_are_subtasks"] else scene.text
        looks = labels.looks(frame.index, name) / frame.scale[:2]
        looked = self.ranks and len(looks) > 0
        return self._inputs(scene, person) | {
            "scene": scene,
            "person": person,
            "frame": frame.index,
            "anyone": bool(scene.people),
            "candidates": _padded(scene.candidates_for(person), frame.scale, MAX_CANDIDATES),
            "labelled": attended is not None or looked,
            "boxed": attended is not None,
            "looked": looked,
            "looks_at": looks.mean(0) if looked else np.zeros(2),
            "attended": _padded(attended or (), frame.scale, MAX_ATTENDED),
            "subtask": subtask,
            "class": classes.index(text) if text in classes else -1,
        }


def _decided(config: ObjectsConfig, clips: Sequence[Clip]) -> ObjectsConfig:
    """The ranker reads what the detector saw. Where boxes are given, only the pixels show that."""
    if config.model.ranker != AUTO:
        return config
    ranks = any(
        "looks" in clip.tables or ("boxes" in clip.tables and candidates_origin(clip) == "detected")
        for clip in clips
    )
    return updated(config, {"model.ranker": ranks})


def require_attenders(clips: Sequence[Clip]) -> None:
    """Only a pose or a box tells the network whose attention it is asked for."""
    for clip in clips:
        labels = Labels(clip)
        if (missing := sorted({*labels.attenders} - labels.shown)) and (
            len(labels.attenders) > 1 or labels.shown
        ):
            raise UserError(
                f"boxes.csv names the person '{missing[0]}' in the clip '{clip.name}', but neither "
                "people.csv nor poses.csv has such a person there. Give each named person's box or "
                "joints, under the same name."
            )


def _subtasks(clip: Clip) -> set[str]:
    return set(clip.tables["steps"]["text"]) if "steps" in clip.tables else set()


def _padded(candidates: Candidates, scale: np.ndarray, count: int) -> np.ndarray:
    rows = boxes_of(candidates) / scale
    return np.pad(rows, ((0, count - len(rows)), (0, 0))).astype(np.float32)
