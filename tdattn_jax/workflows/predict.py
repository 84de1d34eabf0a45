"""`tdattn predict`: many clips through one model, each to its own folder."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdattn_jax.data.clip import Clip
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.outputs import write_predictions
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.logs import logger
from tdattn_jax.system.results import output_folder
from tdattn_jax.system.signals import stop_on_signals


def predict(
    jobs: Sequence[tuple[Model[Any], Clip]], out: Path, maps: bool, overlay: bool, faults: Faults
) -> Iterator[Path]:
    """Each clip's folder, as it is finished. Bad clips join `faults`, raised at the end."""
    named: dict[str, Clip] = {}
    for _, clip in jobs:
        if (other := named.setdefault(safe_name(clip.name).casefold(), clip)) is not clip:
            raise UserError(
                f"{other.media} and {clip.media} would both be written to {out / clip.name}. "
                "Rename one, or predict them to different --out folders."
            )
    with output_folder(out):
        for model, clip in jobs:
            with faults.collect(), ExitStack() as signals:
                if clip.live:
                    logger.info(f"Watching {clip.name}. Ctrl-C stops, and keeps the results.")
                    stop = signals.enter_context(stop_on_signals(threading.Event()))
                    clip = replace(clip, live=replace(clip.live, stop=stop))
                yield write_predictions(model, clip, out, maps, overlay)
    faults.raise_any()
