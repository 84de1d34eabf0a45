"""Reading, resizing and writing single pictures."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import UInt8
from natsort import natsorted
from PIL import ExifTags, Image, ImageOps

from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # We have our own limit.


def refuse_huge(path: object, pixels: int) -> None:
    if pixels > limits.PIXELS:
        raise UserError(f"{path} has over {limits.PIXELS // 10**6} million pixels. Scale it down.")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def in_folder(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files."""
    files = (file for file in folder.iterdir() if is_picture(file) and file.name[0] != ".")
    return natsorted(files, key=lambda file: file.name.lower())


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            refuse_huge(path, image.width * image.height)
            yield image
    except Image.DecompressionBombError:
        refuse_huge(path, limits.PIXELS + 1)
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"{path} cannot be read as a picture ({error}). Save it again.") from None


def picture_size(path: Path) -> tuple[int, int]:
    """Width and height as a viewer shows them."""
    with opened(path) as image:
        # Pillow decodes a whole PNG to look for EXIF data, unless told where it would be.
        exif = Image.Image.getexif(image)
        turned = exif.get(ExifTags.Base.Orientation, 1) > 4 and image.format != "TIFF"
        return (image.height, image.width) if turned else image.size


def read_picture(path: Path) -> UInt8[np.ndarray, "h w 3"]:
    """As a viewer shows it: upright, 8-bit, and on white where it is transparent."""
    with opened(path) as file:
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.asarray(image.convert("RGB"))


def read_levels(path: Path) -> np.ndarray:
    """A map image's values, at its own depth."""
    with opened(path) as image:
        deep = image.mode.startswith(("I", "F"))
        return np.asarray(image if deep else image.convert("L"), np.float32)


def resize(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Without aliasing."""
    # OpenCV averages areas quickly only when it halves; the last, smaller step is bilinear.
    while pixels.shape[0] >= 2 * height or pixels.shape[1] >= 2 * width:
        rows, columns = pixels.shape[:2]
        half = columns // (1 + (columns >= 2 * width)), rows // (1 + (rows >= 2 * height))
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def write_picture(path: Path, pixels: np.ndarray) -> None:
    """RGB, or grey of 8 or 16 bits."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1, quality=92)
