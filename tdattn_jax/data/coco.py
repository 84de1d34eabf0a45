"""The shape of a COCO annotation, whichever tool wrote it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tdattn_jax.data.cells import keyword
from tdattn_jax.geometry.shapes import Box, around_points, around_runs, around_turned
from tdattn_jax.system.errors import UserError


def with_attributes(annotation: Mapping[str, Any]) -> dict[str, Any]:
    """Its own keys and its `attributes` together, spelt as we spell them."""
    merged = {**annotation, **(annotation.get("attributes") or {})}
    return {keyword(name): value for name, value in merged.items()}


def id_of(written: object) -> str:
    """The same for 7, 7.0 and "7"."""
    return str(written).removesuffix(".0")


def upright_box(annotation: Mapping[str, Any]) -> Box | None:
    """Around its `bbox` as its `rotation` turns it, or else its outline. None if it has neither."""
    written, outline = annotation.get("bbox") or (), annotation.get("segmentation")
    if len(written) not in (0, 4):
        raise UserError(
            f"a bbox has {len(written)} numbers, whose meaning differs from tool to tool. Give x, "
            "y, width and height, and any angle as 'rotation', in degrees about the centre."
        )
    if not any(written):
        return _around_outline(outline) if outline else None

    x, y, width, height = map(float, written)
    box, degrees = (x, y, x + width, y + height), float(annotation.get("rotation") or 0)
    if degrees and outline and not _is_outline_of(box, outline):
        return _around_outline(outline)  # It is drawn as turned already.
    return around_turned(box, degrees)


def _around_outline(outline: Any) -> Box:
    """Of polygons, or of a mask in runs down its columns."""
    if not isinstance(outline, dict):
        return around_points(np.hstack(outline))
    counts = outline["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    top, left, bottom, right = around_runs(runs, outline["size"][0])
    return left, top, right, bottom


def _is_outline_of(box: Box, outline: Any) -> bool:
    if isinstance(outline, dict):
        return False
    points = np.hstack(outline).reshape(-1, 1, 2)
    return bool(np.isclose(points, np.reshape(box, (2, 2)), atol=1).any(1).all())


def _unpacked(counts: str) -> list[int]:
    """Each character adds five bits to a signed number, and its sixth says that more follow.

    From the fourth run on, that number is the change from the run before the last.
    """
    runs: list[int] = []
    number = bits = 0
    for code in (ord(character) - ord("0") for character in counts):
        number, bits = number + (code % 32 << bits), bits + 5
        if code < 32:
            signed = number - (code >= 16) * 2**bits
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    return runs
