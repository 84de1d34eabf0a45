"""Limits on input, set above what users really bring. Past one, input is refused at once."""

from tdattn_jax.system.errors import UserError

PIXELS = 170_000_000
"""Of a picture or a video frame."""
VIDEO_HOURS = 24
FILE_BYTES = 2 * 2**30
"""Of a table, a JSON or an XML file, unpacked."""
TABLE_ROWS = 20_000_000
TEXT_CHARACTERS = 2000
"""Of a task, a question or any other text cell that we read."""


def refuse_huge(name: object, pixels: int) -> None:
    if pixels > PIXELS:
        raise UserError(f"{name} has over {PIXELS // 10**6} million pixels. Scale it down.")
