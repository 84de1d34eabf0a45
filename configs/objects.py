"""The settings of the `objects` problem."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from tdattn_jax.configs.schema import Config, DataConfig, ModelConfig, Section, Share, Side


class ObjectsData(DataConfig):
    cue_stride: Literal[1, 2, 4] = 4
    """Flow and pose are this many times coarser than the frame."""
    min_score: Share = 0.6
    """Candidates with a lower `score` are left out."""


class ObjectsModel(ModelConfig):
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


class Perception(Section):
    detector: str = "facebook/detr-resnet-50"
    """A DETR with a ResNet-50: a hub name or a folder."""
    detector_size: tuple[Side, Side] = (480, 704)
    """`[height, width]` that a frame is fitted into for detection; a tall one lies sideways."""
    detect_every_s: PositiveFloat = 2
    """Seconds between key frames. The flow carries the boxes in between."""
    pose_model: str = "blazepose"
    """`blazepose`, the makers' `.task` bundle, or a folder with the two `.tflite` files."""
    people: Annotated[int, Field(ge=1, le=32)] = 4
    """The most people to follow at once."""


class ObjectsConfig(Config):
    problem: Literal["objects"] = "objects"
    data: ObjectsData = ObjectsData()
    model: ObjectsModel = ObjectsModel()
    loss: ObjectsLoss = ObjectsLoss()
    perception: Perception = Perception()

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
