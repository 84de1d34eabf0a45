"""What all of the page's requests for a change share."""

from typing import Annotated

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    StringConstraints,
)

from tdattn_jax.data.names import composed
from tdattn_jax.geometry.boxes import Box, as_box
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.review.state import Change, ClipState
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=limits.TEXT_CHARACTERS),
    AfterValidator(composed),
]
Name = Annotated[Text, Field(min_length=1)]
_SMALLEST_SIDE = 2
"""Of a drawn shape, in pixels."""


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    frame: NonNegativeInt = 0
    """The one that the page shows."""

    @property
    def goes_by_place(self) -> bool:
        """Whether it names a row by its place in a list, which another tab may have changed."""
        return False

    def prepare(self, reader: FrameReader) -> None:
        """Slow work, which holds up no other request."""
        if self.frame >= len(reader):
            raise UserError(f"The clip has no frame {self.frame}.")

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        raise NotImplementedError


def inside_frame(box: Box, reader: FrameReader) -> Box:
    corners = np.sort(np.reshape(box, (2, 2)), axis=0).clip(0, reader.size).round(1)
    if (corners[1] - corners[0]).min() < _SMALLEST_SIDE:
        raise UserError("That shape is too small. Draw it again.")
    return as_box(corners.ravel())
