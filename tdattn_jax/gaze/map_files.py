"""Reading the maps that another model saved: pictures, arrays and videos of any size."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted
from PIL import ImageOps
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from tdattn_jax.gaze.blur import Shape
from tdattn_jax.media import pictures
from tdattn_jax.system.errors import UserError

ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
_TINT = 12 / 255
"""Lossy compression tints a grey map by less than this share of its peak."""
_RINGING = 0.05
"""Bicubic resizing dips below zero by less than this share of the peak."""
_LOG_TOLERANCE = 0.05


def is_still(path: Path) -> bool:
    """Whether it is a picture or an array, and not a video."""
    return pictures.is_picture(path) or path.suffix.lower() in ARRAY_SUFFIXES


def read_values(path: Path) -> np.ndarray:
    """[height, width] or [frame, height, width]. A large `.npy` file is read as it is used."""
    if pictures.is_picture(path):
        with pictures.opened(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith(("I", "F")) or image.mode == "L":
                return np.asarray(image)
            return grey(np.asarray(image.convert("RGBA")), str(path))
    values = _read_array(path).squeeze()
    if values.dtype.kind not in "biuf" or values.ndim not in (2, 3) or not values.size:
        raise UserError(
            f"{path} holds an array of {values.dtype} with the shape {values.shape}. Save numbers "
            "as [height, width], or for a video as [frame, height, width]."
        )
    return grey(values, str(path)) if values.ndim == 3 and values.shape[-1] in (3, 4) else values


def grey(pixels: np.ndarray, name: str) -> np.ndarray:
    """From RGB or RGBA. A colour scale cannot be told from an overlay, so it is refused."""
    red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
    tint = np.maximum(abs(red - green), abs(blue - green)).max()
    if tint > _TINT * max(abs(green).max(), 255 * (pixels.dtype == np.uint8)):
        raise UserError(
            f"{name} is in colour, like a heat map or an overlay. Save the map's own values, in "
            "grey or as .npy."
        )
    if pixels.shape[-1] == 4 and np.ptp(pixels[..., 3]):
        raise UserError(f"{name} is partly transparent. Save the map in opaque grey, or as .npy.")
    return (red + green + blue) / 3


def as_density(values: np.ndarray, name: str, most: Shape) -> np.ndarray:
    """With a peak of 1, and no larger than `most`. A log density becomes a density."""
    values = np.array(values, np.float64)
    low, peak = values.min(), values.max()
    if peak <= 0 and abs(np.exp(values).sum() - 1) < _LOG_TOLERANCE:
        values = np.exp(values - peak)
    elif not (np.isfinite(low) and np.isfinite(peak)):
        raise UserError(f"{name} has values that are NaN or infinite. Save it again without them.")
    elif low == peak == 0:
        raise UserError(
            f"{name} is zero everywhere. If the map sums to 1, it was rounded away: scale its "
            "peak to 255 before saving, or save it as .npy."
        )
    elif low < -_RINGING * peak:
        raise UserError(
            f"{name} has values down to {low:.3g}, so it is neither a density nor the logarithm of "
            "one that sums to 1. Apply the model's softmax or sigmoid, or subtract the minimum."
        )
    values = (values.clip(0) / values.max()).astype(np.float32)
    height, width = np.minimum(values.shape, most)
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA)


def numbered_files(folder: Path) -> dict[int, Path]:
    """A folder's pictures or arrays, by the number in their names that tells them apart."""
    files = natsorted(f for f in folder.iterdir() if is_still(f) and f.name[0] != ".")
    if not files:
        raise UserError(f"{folder} holds no pictures or arrays.")
    if len(files) == 1 and not re.search(r"\d", files[0].stem):
        return {0: files[0]}
    for numbers in _number_columns(files):
        if len(set(numbers)) == len(files):
            return dict(sorted(zip(numbers, files, strict=True)))
    raise UserError(
        f"The names in {folder}, such as {files[0].name} and {files[-1].name}, do not give each "
        "file a frame number of its own. Keep one numbered file for each frame."
    )


def _number_columns(files: Sequence[Path]) -> Iterator[tuple[int, ...]]:
    """The last number of every name, then the one before it, and so on."""
    numbers = (map(int, re.findall(r"\d+", file.stem)[::-1]) for file in files)
    return zip(*numbers, strict=False)


def _read_array(path: Path) -> np.ndarray:
    """Nothing is unpickled."""
    try:
        if path.suffix.lower() == ".mat":
            named = {name: value for name, value in loadmat(path).items() if name[0] != "_"}
        elif isinstance(loaded := np.load(path, "r"), np.ndarray):
            return loaded
        else:
            with loaded:
                named = dict(loaded)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, MatReadError, NotImplementedError):
        raise UserError(
            f"{path} cannot be read as an array of numbers. Save it with numpy.save, or in MATLAB "
            "with the option -v7."
        ) from None
    if len(named) != 1:
        raise UserError(f"{path} holds {len(named)} arrays ({', '.join(named)}). Keep one map.")
    return np.asarray(*named.values())
