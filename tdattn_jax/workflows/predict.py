"""`tdattn predict`: many clips through one model, each to its own folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.files import MANIFEST, claim_output, is_vacant, safe_name
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.tables import Faults
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.outputs import write_predictions


def predict(
    model: Model, clips: Sequence[Clip], out: Path, maps: bool, overlay: bool
) -> Iterator[Path]:
    """Each clip's folder, as it is finished. A bad clip is reported after the others have run."""
    named: dict[str, Clip] = {}
    for clip in clips:
        if (other := named.setdefault(safe_name(clip.name).casefold(), clip)) is not clip:
            raise UserError(
                f"{other.media} and {clip.media} would both be written to {out / clip.name}. "
                "Rename one, or predict them to different --out folders."
            )
    faults, was_vacant = Faults(), is_vacant(out)
    claim_output(out)
    for clip in clips:
        with faults.collect():
            yield write_predictions(model, clip, out, maps, overlay)
    if was_vacant and len(list(out.iterdir())) == 1:  # Nothing worked: leave nothing behind.
        (out / MANIFEST).unlink()
        with suppress(OSError):
            out.rmdir()
    faults.raise_any()
