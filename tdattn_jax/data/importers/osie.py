"""OSIE (Xu et al., Journal of Vision 2014): free viewing of photos, with no task."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.importers.sources import only_match
from tdattn_jax.system.errors import UserError


def _listed(value: Any) -> list[Any]:
    """SciPy loads an array of one element as that element."""
    return np.atleast_1d(value).tolist()


class _Scanpath(BaseModel):
    model_config = ConfigDict(extra="allow")
    fix_x: Annotated[list[float], BeforeValidator(_listed)]
    fix_y: Annotated[list[float], BeforeValidator(_listed)]
    fix_duration: Annotated[list[float], BeforeValidator(_listed)]


class _Entry(BaseModel):
    img: str
    subjects: Annotated[list[_Scanpath], BeforeValidator(_listed)]


def convert(source: Path, draft: Draft) -> None:
    from scipy.io import loadmat

    recorded = only_match(source, "fixations.mat")
    try:
        content = loadmat(recorded, simplify_cells=True)["fixations"]
    except Exception as error:  # SciPy's reader fails in many ways.
        raise UserError(f"{recorded} cannot be read ({error!r}). Download it again.") from None

    for entry in checked(_listed(content), list[_Entry], recorded):
        photo = (draft.options.media or recorded.parent.parent / "stimuli") / entry.img
        if not photo.exists():
            rows = sum(len(scanpath.fix_x) for scanpath in entry.subjects)
            draft.account.drop("fixations are on photos that are missing and were dropped", rows)
            continue
        draft.clip(photo.stem, photo)
        for viewer, scanpath in enumerate(entry.subjects, 1):
            draft.account.columns(dict(scanpath), _Scanpath.model_fields)
            xs, ys, ms = scanpath.fix_x, scanpath.fix_y, np.array(scanpath.fix_duration)
            if not len(xs) == len(ys) == len(ms):
                raise UserError(f"{recorded}: a scanpath of {entry.img} is cut short.")
            for x, y, start, duration in zip(xs, ys, ms.cumsum() - ms, ms, strict=True):
                fixation = {"x": x, "y": y, "start_ms": start, "duration_ms": duration}
                draft.row("fixations", photo.stem, {"participant": f"p{viewer:02d}", **fixation})
    draft.account.note("OSIE has no onsets: start_ms adds up the durations, without the saccades.")
