"""`tdattn predict`: many clips through one model, each to its own folder."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from tdattn_jax.data.clip import Clip
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.outputs import OutputOptions, write_predictions
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.logs import logger
from tdattn_jax.system.results import output_folder


def predict(
    jobs: Sequence[tuple[Model[Any], Clip]],
    out: Path,
    options: OutputOptions,
    faults: Faults,
    while_live: Callable[[threading.Event], AbstractContextManager[object]] = nullcontext,
) -> Iterator[Path]:
    """Each clip's folder, as it is finished. Bad clips join `faults`.

    A live source is watched inside `while_live`, which is given the event that stops it.
    """
    named: dict[str, Clip] = {}
    for clip in (clip for _, clip in jobs if not clip.live):
        if (other := named.setdefault(safe_name(clip.name).casefold(), clip)) is not clip:
            raise UserError(
                f"The clips '{other.name}' and '{clip.name}' would share a folder where letter "
                "case is ignored. Rename one."
            )
    with output_folder(out):
        for model, clip in jobs:
            with faults.collect():
                with while_live(clip.live.stop) if clip.live else nullcontext():
                    if clip.live:
                        logger.info(f"Watching {clip.name}. Ctrl-C stops, and keeps the results.")
                    written = write_predictions(model, clip, out, options)
                yield written
