"""The settings of the `gaze` problem."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from tdattn_jax.configs.objects import DETECTOR
from tdattn_jax.configs.schema import (
    AUTO,
    AugmentConfig,
    Auto,
    Config,
    DataConfig,
    ModelConfig,
    Section,
    Share,
    Side,
    TrainConfig,
)

TEXT_READER = "pp-ocrv6"


class GazeData(DataConfig):
    size: tuple[Side, Side] | Auto = AUTO  # type: ignore[assignment]
    """`[height, width]` that frames are squashed to; multiples of 32. `auto`: `[288, 384]`, or
    `[192, 384]` for 360° media."""
    window_ms: PositiveFloat = 400
    """A video frame's target is the gaze within this span, centred on the frame."""
    blur_degrees: Annotated[float, Field(ge=1, le=45)] = 9
    """The Gaussian's sigma on the sphere."""
    blur_share: Annotated[float, Field(ge=0.005, le=0.5)] = 0.03
    """The Gaussian's sigma on flat media, as a share of the width."""
    slices: Annotated[int, Field(ge=1, le=256)] = 1
    """Show a picture as this many frames, each with the fixations that start in its time."""
    slice_ms: PositiveFloat = 1000
    """The length of a slice. The last one also takes all later fixations."""
    keep_features: bool | Auto = False
    """Keep the frozen backbone's features in the records, at 0.8 MB a frame, so that a step
    does not compute them. `auto`: up to 5,000 training frames, if no augmentation changes them."""


class GazeAugment(AugmentConfig):
    mirror: bool | Auto = AUTO  # type: ignore[assignment]
    """Mirror half of the windows. `auto`: only where no clip has a text, which may say left, and
    no features are kept."""


class GazeModel(ModelConfig):
    cues: tuple[Literal["things", "grounding", "search", "motion", "charts"], ...] = ()
    """The sets of cue maps that the network reads beside the frame. `things`: faces, people, text
    and all else that the detector sees. `grounding`: what the task names. `search`: what it asks
    to find. `motion`: the optical flow.
    `charts`: how the question bears on the words, axes and legend in the picture."""
    correction: Share = 1
    """With the cues `charts`, the map is a weighted sum of them, and this scales the rest of the
    network's correction to it. A small value suits a small study."""
    encoder: Literal["light", "attentive"] = "light"
    """The light trunk with FiLM blocks, or the backbone with the paper's attention branch."""
    decoder: Literal["light", "linear"] = "light"
    """Densities from a decoder with a skip connection and a position prior, or the paper's
    sigmoid of a 1×1 convolution."""
    question_gain: Share = 1
    """Scales the question's sentence vector. The cues read the words whatever it is."""
    film: bool = True
    """Let the sentence vector modulate the light encoder's features."""
    working_memory: bool = True
    """Use the semantic working memories."""
    memory_width: PositiveInt = 32
    """Channels of the ConvLSTM, and of a memory slot."""
    slots: Annotated[int, Field(ge=1, le=256)] = 4
    """Past frames that a working memory holds."""
    wrap: bool = True
    """On 360° media: wrap around the seam, weight by area, and turn the training frames."""
    cue_dropout: Share = 0.1
    """Chance that a training window loses its question."""


class GazeLoss(Section):
    cc: NonNegativeFloat = 1
    """Weight of the correlation, beside the KL divergence's 1."""
    nss: NonNegativeFloat = 0
    """Weight of the normalised scanpath saliency."""
    fgd: NonNegativeFloat = 0.05
    """Weight of the fine-grained difference loss (β in Eq. 7)."""
    fgd_gamma: NonNegativeFloat = 2
    """Weight of its squared error (γ in Eq. 6)."""
    fgd_reduction: Literal["mean", "sum"] = "mean"
    """`sum` is Eq. 6. `mean` scales the maps to a peak of 1, and averages the squared error so
    that it does not grow with the number of fixations."""
    by_people: bool = False
    """Weight each map by the number of people behind it."""


class GazeTrain(TrainConfig):
    aggregation_share: Annotated[float, Field(ge=0, lt=1)] = 0
    """Share of the steps for a second stage that learns the `all` map. 0: all maps together."""


class GazePerception(Section):
    text_reader: str = TEXT_READER
    """`pp-ocrv6`, or a folder with `det/inference.onnx`, `rec/inference.onnx` and
    `rec/inference.yml`. Only a run that reads the words in its stimuli loads it."""
    detector: str = DETECTOR
    """An OWL-ViT: a hub name or a folder."""
    detector_size: tuple[Side, Side] = (576, 576)
    """`[height, width]` that a frame is squashed to for detection. Smaller is quicker, and misses
    small things."""
    detect_every_s: PositiveFloat = 2
    """Mean seconds between key frames while things move. The flow carries things between them."""


class GazeConfig(Config):
    problem: Literal["gaze"] = "gaze"
    data: GazeData = GazeData()
    augment: GazeAugment = GazeAugment()
    model: GazeModel = GazeModel()
    loss: GazeLoss = GazeLoss()
    perception: GazePerception = GazePerception()
    train: GazeTrain = GazeTrain()
