"""The settings of the `objects` problem."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from tdattn_jax.configs.schema import Auto, Config, DataConfig, ModelConfig, Section, Share, Side

DETECTOR = "google/owlvit-base-patch32"
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class ObjectsData(DataConfig):
    cue_stride: Literal[1, 2, 4] = 4
    """Flow and pose are this many times coarser than the frame."""
    min_score: Share = 0.6
    """Candidates with a lower `score` are left out."""
    find_labels: bool = True
    """Look for the labels of the training boxes by name, so that predictions carry them."""


class ObjectsModel(ModelConfig):
    ranker: bool | Auto = False
    """Rank the candidates by their cues, in place of the network that maps pixels. `auto`: where
    the detector finds the training clips' candidates, or there is a `looks.csv`."""
    encoder: Literal["light", "three-stream"] = "light"
    """One trunk with small stems for pose and flow, or a whole ResNet for each."""
    decoder: Literal["light", "transposed"] = "light"
    """One upsampling with a skip connection, or five transposed convolutions."""
    pose: bool = True
    """Use the skeleton."""
    flow: bool = True
    """Use optical flow."""
    text: Literal["task", "subtask", "both", "none"] = "task"
    """The words that the network is given."""
    film: bool = True
    """Let the words modulate the features. Without it they never change the map."""
    memory: Literal["lstm", "gru", "conv3d", "none"] = "lstm"
    """ConvLSTM, ConvGRU or a causal 3-D convolution."""
    memory_widths: tuple[PositiveInt, ...] = (48,)
    """Channels of each memory layer."""
    cue_dropout: Share = 0.08
    """Chance that a training window loses its pose, its flow or its text."""
    choice: Literal["overlap", "mean"] = "overlap"
    """`mean` is Eq. 13. `overlap` is the IoU of box and map, and may answer `unknown`."""


class ObjectsLoss(Section):
    overlap: NonNegativeFloat = 1
    """Weight of the Dice loss (Eq. 9)."""
    pixel: NonNegativeFloat = 1
    """Weight of the area-weighted cross entropy (Eq. 10)."""
    vae: NonNegativeFloat = 0.1
    """Weight of the VAE's loss (Eq. 11)."""
    kl: NonNegativeFloat = 0.1
    """Weight of the KL term inside the VAE's loss."""
    classification: NonNegativeFloat = 0.3
    """Weight of the sub-task's cross entropy (Eq. 12)."""
    candidates: NonNegativeFloat = 1
    """Weight of the cross entropy over the candidate boxes."""
    peak: NonNegativeFloat = 1
    """Weight of the cross entropy of the map's peak, which says whether anything is attended."""
    look: NonNegativeFloat = 0.5
    """Weight of the ranker's loss for the point that is looked at."""


class Perception(Section):
    detector: str = DETECTOR
    """An OWL-ViT: a hub name or a folder."""
    detector_size: tuple[Side, Side] = (768, 768)
    """`[height, width]` that a frame is squashed to for detection. Smaller is quicker, and misses
    small things."""
    detect_every_s: PositiveFloat = 0.5
    """Mean seconds between key frames while things move. A still scene needs fewer."""
    objects: Annotated[tuple[Name, ...], Field(max_length=200)] = ()
    """Names of things to look for, beside the general candidates and the nouns of the task."""
    candidates: Annotated[int, Field(ge=1, le=100)] = 30
    """The most detected candidates in a frame."""
    pose_model: str = "blazepose"
    """`blazepose`, or a local copy of the models for bodies, hands and faces."""
    people: Annotated[int, Field(ge=1, le=32)] = 4
    """The most people to follow at once."""

    @field_validator("objects", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        """So that "kettle, blue mug" is two names."""
        if isinstance(names, str):
            return [name for name in re.split(r"[,;]", names) if name.strip()]
        return names


class ObjectsConfig(Config):
    problem: Literal["objects"] = "objects"
    data: ObjectsData = ObjectsData()
    model: ObjectsModel = ObjectsModel()
    loss: ObjectsLoss = ObjectsLoss()
    perception: Perception = Perception()

    @property
    def clear_state_every(self) -> int:
        """A ranker's memory needs no training, so one that learnt from photos keeps it too."""
        if self.model.ranker is True and self.model.memory == "none":
            return 1
        return 0 if self.model.ranker is True else super().clear_state_every

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        model = self.model
        fits = model.decoder == "transposed" and model.backbone.startswith("resnet")
        fits = fits and (self.data.cue_stride == 1 or not model.flow)
        if model.encoder == "three-stream" and not fits:
            raise ValueError(
                "model.encoder = 'three-stream' needs a ResNet as model.backbone, "
                "model.decoder = 'transposed' and data.cue_stride = 1"
            )
        return self
