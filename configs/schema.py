"""The settings that both problems share. Each docstring is the key's entry in the manual."""

from typing import Annotated, Final, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

AUTO: Final = "auto"
"""The value of a key that training decides. The run's `config.toml` records what it became."""
Auto = Literal["auto"]
Precision = Literal["auto", "float32", "bfloat16"]
Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=32, le=2048, multiple_of=32)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class DataConfig(Section):
    size: tuple[Side, Side] = (224, 224)
    """`[height, width]` that frames are squashed to; multiples of 32."""
    fps: Annotated[float, Field(gt=0, le=1000)] = 10
    """Frames a second that the model sees. Slower media keep every frame."""
    clip_length: Annotated[int, Field(ge=1, le=256)] = 8
    """Frames in a training window; cut to the longest clip. With 1, as for pictures, the model
    sees each frame of a video alone."""


class AugmentConfig(Section):
    zoom: Annotated[float, Field(ge=0, le=0.5)] = 0
    """Largest change of scale and position, as a share of the frame. Flat media only."""
    light: Share = 0
    """Largest change of brightness and contrast. Hue is kept, since words name colours."""
    mirror: bool = False
    """Mirror half of the windows, and swap left and right joints. The words are not changed."""


class ModelConfig(Section):
    backbone: Literal["resnet18", "resnet50", "vgg16", "dinov2-small"] = "resnet18"
    """The pretrained network that reads the frames. DINOv2 is always frozen."""
    stride: Literal[16, 32] = 16
    """32 adds a ResNet's last stage to the light encoder."""
    backbone_weights: str = "imagenet"
    """`imagenet`, `random`, a hub name, or a folder with `model.safetensors`."""
    frozen_stages: Annotated[int, Field(ge=0, le=5)] = 3
    """How many of the backbone's stages keep their weights."""
    trunk_gain: PositiveFloat = 1
    """Scales the backbone's features in the light trunk. Those of `dinov2-small` are 15 times as
    large as a ResNet's, and drown the gaze cues unless this is about 0.06."""
    trunk_dropout: Annotated[float, Field(ge=0, lt=1)] = 0
    """Chance that a training window loses a channel of the light encoder's backbone."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT model: a hub name or a folder."""
    width: Annotated[int, Field(ge=8, le=2048, multiple_of=8)] = 96
    """Channels of the features after the backbone."""
    carry_state: bool = True
    """Keep the memory through a whole video, instead of clearing it every `data.clip_length`."""


class TrainConfig(Section):
    steps: PositiveInt | None = None
    """Optimiser steps. Overrides `train.epochs`."""
    epochs: PositiveFloat | None = None
    """Passes over the training frames. Overrides `train.frames`."""
    frames: tuple[PositiveInt, PositiveInt] = (12_000, 24_000)
    """Without steps or epochs: the fewest and the most frames to train on. An accelerator takes
    at least the most, and has no upper limit."""
    passes: PositiveFloat = 1
    """Passes over the data to aim at, within `train.frames`. Accelerators: 10 at least."""
    batch_size: PositiveInt | None = None
    """Clips a step, over all devices. Unset: enough for `train.batch_frames`."""
    batch_frames: PositiveInt = 32
    """Frames a step, where `train.batch_size` is unset."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Decides the initial weights, the batches and all noise."""
    optimizer: Literal["adam", "muon", "sgd"] = "muon"
    """`muon` orthogonalises the updates of matrices; `sgd` has Nesterov momentum 0.9."""
    learning_rate: PositiveFloat = 3e-3
    """The peak rate."""
    warmup: Share = 0.05
    """Share of the steps over which the rate rises."""
    decay: Share = 0.5
    """Share of the steps over which the rate falls linearly to zero."""
    weight_decay: NonNegativeFloat = 0
    """L2 penalty on the trained weights."""
    clip_norm: NonNegativeFloat = 1
    """Largest gradient norm; 0 for no limit."""
    precision: Precision = "auto"
    """Of the training steps. `auto`: bfloat16 on an accelerator that has it, else float32."""
    remat: bool = False
    """Recompute the backbone's blocks for the gradient: less memory, more time."""
    log_every: PositiveInt = 10
    """Steps between lines of `metrics.jsonl`."""
    eval_every: NonNegativeInt | None = None
    """Steps between validations; 0 for the last step only. Unset: a third of the run."""
    checkpoint_every: PositiveInt = 100
    """Steps between checkpoints. Every validation saves one too."""


class PredictConfig(Section):
    precision: Precision = "auto"
    """Of prediction, evaluation and the text encoder. `auto` stays in the run's config, and means
    bfloat16 on each device that has instructions for it."""


class Config(Section):
    problem: str
    data: DataConfig = DataConfig()
    augment: AugmentConfig = AugmentConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    predict: PredictConfig = PredictConfig()

    @property
    def clear_state_every(self) -> int:
        """In frames; 0 for never. Training on single frames leaves the memory untrained."""
        length = self.data.clip_length
        return 0 if self.model.carry_state and length > 1 else length
