"""The model of viewers' gaze: its inputs, targets, network and loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from einops import rearrange

from tdattn_jax.backbones import frozen
from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.configs.loading import flatten, updated
from tdattn_jax.configs.schema import AUTO
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import ALL, GROUPS
from tdattn_jax.gaze.cues import CUE_SETS, cue_maps, cue_shape
from tdattn_jax.gaze.loss import loss_terms
from tdattn_jax.gaze.network import FEATURES, GazeNetwork
from tdattn_jax.gaze.observed import Observed, Target, observed
from tdattn_jax.gaze.thing_cues import appearance, appearance_shape
from tdattn_jax.geometry.sphere import EQUIRECTANGULAR, cell_areas
from tdattn_jax.layers.convolution import upsample
from tdattn_jax.layers.mode import Mode
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.problem import Examples, Problem, Stage, fit_clip_length
from tdattn_jax.scene.scene import Needs, Scene
from tdattn_jax.system.errors import UserError

VIEWERS = "viewers"
"""The name of a clip's one sequence."""
_FLAT_SIZE, _SPHERE_SIZE = (288, 384), (192, 384)
_MOST_KEPT_FRAMES = 5000
"""About 4 GB of features. With more frames, a training on a CPU would not see each one twice."""


@dataclass(frozen=True, eq=False)
class GazeProblem(Problem):
    """Its facts: the `projection`, and the names of its `maps`."""

    config: GazeConfig
    reads_features: bool = False
    """Whether its input is the frozen backbone's features, in place of the frame."""
    headline = "all/cc"
    packs_pictures = True

    def __post_init__(self) -> None:
        """One that is built without `fit` has no data to go by."""
        config = _resolved(self.config, self.projection, has_text=True, keeps_features=False)
        object.__setattr__(self, "config", config)

    @classmethod
    def fit(cls, config: GazeConfig, folder: DataFolder) -> Self:
        clips = [c for c in folder.require_split("train") if {"fixations", "maps"} & {*c.tables}]
        if not clips:
            raise UserError(
                f"{folder.root} has no fixations.csv or maps.csv with rows for a training clip. "
                "Add one; for attended boxes, train the preset 'objects' instead."
            )
        projection = clips[0].projection
        require_projection(folder.clips, projection, f"'{clips[0].name}'")
        has_text = any(clip.text for clip in folder.clips)
        data = config.data
        if data.keep_features is True and (obstacle := _why_features_vary(config, projection)):
            raise UserError(f"data.keep_features is true, but {obstacle}. Set it to false.")
        lengths = [data.slices if c.is_picture else c.sampled_frames(data.fps) for c in clips]
        config = _resolved(config, projection, has_text, sum(lengths) <= _MOST_KEPT_FRAMES)

        for clip in folder.clips if data.slices > 1 else ():
            if "fixations" in clip.tables and clip.tables["fixations"]["start_ms"].isna().any():
                raise UserError(
                    f"data.slices needs times, and fixations.csv has a blank start_ms for the clip "
                    f"'{clip.name}'. Fill it in, or set data.slices=1."
                )
        facts = {
            "projection": projection,
            "maps": list(GROUPS) if any(map(_tells_answers, clips)) else [ALL],
        }
        return cls(cast(GazeConfig, fit_clip_length(config, max(lengths))), facts)

    @property
    def projection(self) -> str:
        return self.facts["projection"]

    @property
    def _size(self) -> tuple[int, int]:
        return cast(tuple[int, int], self.config.data.size)

    def seen_as(self, projection: str) -> Self:
        return replace(self, facts={**self.facts, "projection": projection})

    @property
    def wraps(self) -> bool:
        return self.projection == EQUIRECTANGULAR and self.config.model.wrap

    @property
    def needs(self) -> Needs:
        data = self.config.data
        times_s = tuple(index * data.slice_ms / 1000 for index in range(data.slices))
        needs = Needs(self._size, data.fps, times_s, wraps=self.wraps)
        for name in self.config.model.cues:
            needs = CUE_SETS[name].needs(needs, self.config)
        return needs

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*self._views, "text", "time_s", *self._cues)

    @property
    def _cues(self) -> dict[str, Field]:
        fields, sets = {}, self.config.model.cues
        if sets:
            fields["cues"] = Field(Kind.MAP, cue_shape(self.config, self._size), "float16")
        if "things" in sets:
            fields["appearance"] = Field(Kind.MAP, appearance_shape(self._size), "int8")
        return fields

    @property
    def _views(self) -> dict[str, Field]:
        """The fields that show the frame."""
        if not self.reads_features:
            return {"image": super().fields["image"]}
        shapes = frozen.feature_shapes(self.config.model, self._size).items()
        return {f"{FEATURES}{n}": Field(Kind.FEATURES, shape, "float16") for n, shape in shapes}

    def on_records(self) -> Self:
        return replace(self, reads_features=self.config.data.keep_features is True)

    def texts(self, clip: Clip) -> set[str]:
        """Without the sentence vector, no text encoder is ever loaded."""
        return {clip.text if self.config.model.question_gain else ""}

    @property
    def fields(self) -> dict[str, Field]:
        stride, count = 16 if self.config.model.decoder == "linear" else 4, len(self.facts["maps"])
        shape = (*(side // stride for side in self._size), count)
        fields = {name: field for name, field in super().fields.items() if name != "image"}
        fields |= self._views | {
            "time_s": Field(Kind.PLAIN),
            "density": Field(Kind.MAP, shape, "float16"),
            "fixations": Field(Kind.MAP, shape, "float16"),
            "people": Field(Kind.PLAIN, (count,)),
        }
        return fields | self._cues

    def encode(self, scene: Scene) -> dict[str, Arrays]:
        inputs: Arrays = {"text": scene.text, "time_s": scene.text_age_s}
        if self.reads_features:
            features = frozen.frozen_features(self.config.model, scene.image, self.wraps)
            inputs |= {f"{FEATURES}{stride}": x for stride, x in features.items()}
        else:
            inputs["image"] = scene.image
        if self.config.model.cues:
            inputs["cues"] = cue_maps(scene, self.config, self.wraps)
        if "things" in self.config.model.cues:
            inputs["appearance"] = appearance(scene, self.config, self.wraps)
        return {VIEWERS: inputs}

    def sequences(self, clip: Clip) -> Iterator[Examples]:
        if gaze := observed(clip, self.config.data):
            yield (self._example(scene, gaze) for scene in scenes(clip, self.needs))

    def _example(self, scene: Scene, gaze: Observed) -> Arrays:
        height, width, _ = self.fields["density"].shape
        nobody = Target(np.zeros((height, width)), np.zeros((height, width)), 0)
        found = gaze.at(scene.frame.index, scene.frame.time_s, (height, width))
        columns = zip(*(found.get(name, nobody) for name in self.facts["maps"]), strict=True)
        targets = {n: np.stack(c, -1) for n, c in zip(Target._fields, columns, strict=True)}
        labelled = {"frame": scene.frame.index, "labelled": bool(found)}
        return self.encode(scene)[VIEWERS] | targets | labelled

    def network(self, mode: Mode) -> GazeNetwork:
        groups = max(1, len(self.facts["maps"]) - 1)
        model, timed = self.config.model, self.config.data.clip_length > 1
        return GazeNetwork(model, groups, model.slots, mode, timed)

    @property
    def stages(self) -> tuple[Stage, ...]:
        """The paper learns the two groups' maps first, and how to mix them afterwards."""
        share = self.config.train.aggregation_share
        if not share or len(self.facts["maps"]) == 1:
            return (Stage(),)

        def contested(clip: Clip) -> bool:
            gaze = observed(clip, self.config.data)
            return gaze is not None and 0.2 <= gaze.accuracy <= 0.8

        nesterov = {"train.optimizer": "sgd", "train.weight_decay": 0}
        return Stage("groups", 1 - share, keeps=contested), Stage("aggregation", share, nesterov)

    def trains(self, parameter: tuple[str, ...], stage: Stage) -> bool:
        waits = stage.name == "groups" and parameter[0] == "aggregation"
        return super().trains(parameter, stage) and not waits

    def loss(self, outputs: Arrays, batch: Arrays, stage: Stage) -> dict[str, Term]:
        maps = outputs["maps"]
        left_out = {"groups": {ALL}, "aggregation": {*GROUPS} - {ALL}}.get(stage.name, set())
        trained = tuple(name not in left_out for name in self.facts["maps"])
        area = cell_areas(maps.shape[-2], maps.shape[-1], self.wraps)
        return loss_terms(maps, batch, area, self.config.loss, trained)

    def postprocess(self, outputs: Arrays) -> Arrays:
        maps = rearrange(outputs["maps"], "b t g h w -> (b t) h w g")
        while 4 * maps.shape[1] < self._size[0]:
            maps = upsample(maps, self.wraps)
        maps = maps.clip(1e-20) / maps.clip(1e-20).sum((1, 2), keepdims=True)
        maps = rearrange(maps, "(b t) h w g -> g b t h w", b=len(outputs["maps"]))
        return dict(zip(self.facts["maps"], maps, strict=True)) | {"recall": outputs["recall"]}


def _resolved(
    config: GazeConfig, projection: str, has_text: bool, keeps_features: bool
) -> GazeConfig:
    """With a value for each key that is `auto`."""
    wanted = keeps_features if config.data.keep_features == AUTO else config.data.keep_features
    keeps = wanted and not _why_features_vary(config, projection)
    automatic = {
        "data.size": _SPHERE_SIZE if projection == EQUIRECTANGULAR else _FLAT_SIZE,
        "data.keep_features": keeps,
        "augment.mirror": not has_text and not keeps,
    }
    values = flatten(config)
    return updated(config, {key: value for key, value in automatic.items() if values[key] == AUTO})


def _why_features_vary(config: GazeConfig, projection: str) -> str:
    """Why the backbone's features of a frame would not be the same in every epoch, if so."""
    model, augment = config.model, config.augment
    if model.encoder != "light" or not frozen.is_fixed(model):
        return "the backbone is not the light encoder's, pretrained and wholly frozen"
    if augment.zoom or augment.light or augment.mirror is True:
        return "augmentation changes the frames"
    return "360° frames are turned" if projection == EQUIRECTANGULAR and model.wrap else ""


def _tells_answers(clip: Clip) -> bool:
    if "fixations" in clip.tables:
        return bool(clip.tables["fixations"]["correct"].notna().any())
    return bool((clip.tables["maps"]["group"] != ALL).any())


def require_projection(clips: Sequence[Clip], projection: str, model: str) -> None:
    for clip in clips:
        if clip.projection != projection:
            raise UserError(
                f"clips.csv: the clip '{clip.name}' is {clip.projection}, but {model} is "
                f"{projection}. A run has one projection: give each kind its own data folder."
            )
