"""How large the stimuli looked to the viewers, and how far their gaze is blurred."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.clip import Clip
from tdattn_jax.gaze.blur import Blur, FlatBlur, SphereBlur
from tdattn_jax.system.errors import UserError

PIXELS_PER_DEGREE = "pixels_per_degree"
"""A column of `clips.csv`, for stimuli that were shown at different scales."""
_NARROWEST_SHARE = 0.0025
"""Of the width: half a cell of a map. A narrower blur would lose fixations between the cells."""
_NARROWEST_ON_SPHERE = 1


@dataclass(frozen=True)
class Viewing:
    config: GazeData
    blur_degrees: float | None = None
    """Instead of the config's blur."""
    pixels_per_degree: float | None = None
    """For the clips that do not state their own."""

    def scale(self, clip: Clip) -> float:
        """Its pixels in a degree of visual angle, or NaN."""
        if clip.spherical:
            return clip.info.width / 360
        columns = {keyword(name): value for name, value in clip.groups.items()}
        if not (written := columns.get(PIXELS_PER_DEGREE)):
            return self.pixels_per_degree or np.nan
        if not 0 < (stated := pd.to_numeric(written.replace(",", "."), errors="coerce")) < np.inf:
            raise UserError(
                f"{PIXELS_PER_DEGREE} of the clip '{clip.name}' is '{written}'. "
                "Write a number above 0 in clips.csv."
            )
        return float(stated)

    def blur(self, clip: Clip) -> Blur:
        if clip.spherical:
            if (degrees := self.blur_degrees or self.config.blur_degrees) < _NARROWEST_ON_SPHERE:
                raise UserError("On 360° media the blur is at least 1°. Give a larger --blur.")
            return SphereBlur(float(np.radians(degrees)))

        share = self.config.blur_share
        if self.blur_degrees:
            share = self.blur_degrees * self.scale(clip) / clip.info.width
        if np.isnan(share):
            raise UserError(
                f"--blur is in degrees, but nothing says how large the clip '{clip.name}' was "
                f"shown. Give --pixels-per-degree, or a column {PIXELS_PER_DEGREE} in clips.csv."
            )
        if share < _NARROWEST_SHARE:
            raise UserError(
                f"The blur is only {share:.2%} of the width of the clip '{clip.name}', which is "
                "finer than its map. Give a larger --blur, or correct the pixels per degree."
            )
        return FlatBlur(share, clip.info.height / clip.info.width)

    def stated_blur(self, clip: Clip) -> str:
        """Its sigma, as a caption gives it."""
        sigma = self.blur(clip).sigma
        if clip.spherical:
            return f"{np.degrees(sigma):.3g}°"
        degrees, share = (
            sigma * clip.info.width / self.scale(clip),
            f"{100 * sigma:.3g}% of the width",
        )
        return share if np.isnan(degrees) else f"{degrees:.3g}° ({share})"
