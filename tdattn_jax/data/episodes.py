"""Tables of episodes: the stretches of frames in which a person attends to one object."""

from tdattn_jax.data.checks import CLIP
from tdattn_jax.data.tables import Column

GUESSES = "guesses"
"""The name of the table that holds a model's episodes. Nothing trains or scores on it."""
EPISODE_COLUMNS = (
    CLIP,
    Column("person", optional=True),
    Column("start_frame", "count"),
    Column("end_frame", "count"),
    Column("object", blanks=True),
    Column("score", "number", optional=True),
)
"""The end is inclusive. A blank object means that nothing is attended."""
