"""Cue maps: what is known about each place before any training, such as what the words name.

A sentence vector cannot learn from a small study what its words point at. So the words are turned
into maps first, and the network learns only how to weigh them. `model.cues` chooses the sets.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.gaze import grounding_cues, motion_cues, search_cues, thing_cues
from tdattn_jax.gaze.charts import maps as chart_cues
from tdattn_jax.scene.scene import Needs, Scene

CUE_STRIDE = 8
"""Cue maps are this many times coarser than the frame."""


@dataclass(frozen=True)
class CueSet:
    names: tuple[str, ...]
    """One for each map."""
    needs: Callable[[Needs, GazeConfig], Needs]
    """Adds the parts of a scene that it reads."""
    maps: Callable[[Scene, tuple[int, int], GazeConfig, bool], Float[np.ndarray, "h w names"]]
    """Given a scene, the height and width, the config, and whether the left and right edges meet.

    Values are of about the size of 1, and are 0 where there is nothing to say.
    """
    mixed: bool = False
    """Whether each map is a guess at the gaze by itself, so that a weighted sum of them is too."""
    may_be_blank: bool = False
    """Whether it is 0 throughout a study that has no words, or no video."""


def _with_regions(needs: Needs, config: GazeConfig) -> Needs:
    return replace(needs, flow=True, regions=config.perception)


CUE_SETS = {
    "things": CueSet(thing_cues.NAMES, _with_regions, thing_cues.maps),
    "grounding": CueSet(
        grounding_cues.NAMES, _with_regions, grounding_cues.maps, may_be_blank=True
    ),
    "search": CueSet(search_cues.NAMES, _with_regions, search_cues.maps, may_be_blank=True),
    "charts": CueSet(
        chart_cues.NAMES,
        lambda needs, config: replace(needs, text_reader=config.perception.text_reader),
        chart_cues.maps,
        mixed=True,
    ),
    "motion": CueSet(
        motion_cues.NAMES,
        lambda needs, _: replace(needs, flow=True),
        motion_cues.maps,
        may_be_blank=True,
    ),
}


def cue_shape(config: GazeConfig, size: tuple[int, int]) -> tuple[int, int, int]:
    count = sum(len(CUE_SETS[name].names) for name in config.model.cues)
    return size[0] // CUE_STRIDE, size[1] // CUE_STRIDE, count


def cue_maps(scene: Scene, config: GazeConfig, wraps: bool) -> Float[np.ndarray, "h w cues"]:
    """Those of every set in `model.cues`, in that order."""
    height, width, _ = cue_shape(config, scene.image.shape[:2])
    sets = [CUE_SETS[name] for name in config.model.cues]
    maps = [each.maps(scene, (height, width), config, wraps) for each in sets]
    return np.concatenate(maps, -1, dtype=np.float16)
