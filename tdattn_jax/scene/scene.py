"""One frame as the models see it, and what a model asks to be told about it."""

from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.configs.gaze import GazePerception
from tdattn_jax.configs.objects import Perception
from tdattn_jax.media.frames import Frame
from tdattn_jax.scene.candidates import Candidates
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.regions import Regions
from tdattn_jax.scene.words import Words


@dataclass(frozen=True)
class Needs:
    """The parts of a scene that a model reads. No other part is computed."""

    size: tuple[int, int]
    """The height and width of `Scene.image` and `Scene.flow`."""
    fps: float
    picture_times_s: tuple[float, ...] = (0.0,)
    """A picture is a scene at each of these times."""
    flow: bool = False
    perception: Perception | None = None
    """How to find people and candidates, for a model that needs them."""
    min_score: float = 0.0
    """Of a candidate."""
    labels: tuple[str, ...] = ()
    """Those that the model was trained on, which are looked for by name."""
    text_reader: str | None = None
    """What reads the words in the frame, for a model that needs them."""
    regions: GazePerception | None = None
    """How to find the detector's regions, for a model that needs them. They need `flow`."""
    wraps: bool = False
    """Whether the frames' left and right edges meet."""


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Frame
    text: str
    """The task or the question."""
    text_age_s: float
    """How long ago that text was put."""
    image: UInt8[np.ndarray, "h w 3"] = field(repr=False)
    flow: Float[np.ndarray, "h w 2"] | None = field(default=None, repr=False)
    """How far each pixel of `image` has come since the last scene."""
    people: tuple[Person, ...] = ()
    """Those whose attention is wanted, the most prominent first. Empty if nobody is there."""
    candidates: Candidates = ()
    words: Words = ()
    """Those that are written in the frame."""
    regions: Regions | None = field(default=None, repr=False)

    def candidates_for(self, person: Person) -> Candidates:
        return tuple(each for each in self.candidates if each.id != person.candidate)
