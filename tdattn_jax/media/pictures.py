"""Reading, resizing and writing single pictures."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import UInt8
from natsort import natsorted
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.media.display import HDR_TRANSFERS, Display
from tdattn_jax.media.ffmpeg import pyav
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
            ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"}  # fmt: skip
_PHOTO_SPHERE = re.compile(rb"GPano:ProjectionType\W+equirectangular")
"""In XMP, as an attribute or as an element."""
_SPHERE_ASPECT, _ASPECT_TOLERANCE = 2, 0.02
"""A panorama of part of the sphere has the same tag, but another shape."""
_WHITE_LEVELS = (1, 255, 65535)
_STRIP_ROWS = 256
"""Copied out of Pillow at a time. In one piece, it makes two more copies of a large photo."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def in_folder(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files."""
    files = (file for file in folder.iterdir() if is_picture(file) and file.name[0] != ".")
    return natsorted(files, key=lambda file: file.name.lower())


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with _open(path) as image:
            limits.refuse_huge(path, image.width * image.height)
            yield image
    except Image.DecompressionBombError:
        limits.refuse_huge(path, limits.PIXELS + 1)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = str(error).strip()
        raise UserError(f"{path} cannot be read as a picture ({cause}). Save it again.") from None


def _open(path: Path) -> Image.Image:
    """By its content, whatever its suffix."""
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        import pillow_heif  # Not registered with Pillow, which the host program shares.

        if not pillow_heif.is_supported(path):
            raise
        return pillow_heif.HeifImageFile(path)


def picture_size(path: Path) -> tuple[int, int]:
    """Width and height as a viewer shows them."""
    with opened(path) as image:
        # Pillow decodes a whole PNG to look for EXIF data, unless told where it would be.
        exif = Image.Image.getexif(image)
        turned = exif.get(ExifTags.Base.Orientation, 1) > 4 and image.format != "TIFF"
        return (image.height, image.width) if turned else image.size


def picture_projection(path: Path) -> str | None:
    """`equirectangular` for a photo that is tagged as a whole sphere."""
    with opened(path) as image:
        whole = abs(image.width / image.height - _SPHERE_ASPECT) < _ASPECT_TOLERANCE
        tagged = whole and _PHOTO_SPHERE.search(image.info.get("xmp") or b"")
        return EQUIRECTANGULAR if tagged else None


def read_picture(path: Path) -> UInt8[np.ndarray, "h w 3"]:
    """As a viewer shows it: upright, 8-bit sRGB, and on white where it is transparent."""
    with opened(path) as image:
        colours = image.info.get("nclx_profile", {})
        ImageOps.exif_transpose(image, in_place=True)
        hdr = colours.get("transfer_characteristics") in HDR_TRANSFERS
        to_srgb, white = None if hdr else _to_srgb(image), _white_level(image)
        rgb = np.empty((image.height, image.width, 3), np.uint8)
        for top in range(0, image.height, _STRIP_ROWS):
            strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
            strip = to_srgb.apply(strip) if to_srgb else strip
            rgb[top : top + _STRIP_ROWS] = np.asarray(_as_rgb(strip, white))
    if not hdr:
        return rgb
    frame = pyav().VideoFrame.from_ndarray(rgb, "rgb24")
    frame.color_trc = colours["transfer_characteristics"]
    frame.color_primaries = colours["color_primaries"]
    return Display(frame).rgb(frame)


def _to_srgb(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """From its colour profile, such as a phone's Display P3. Viewers ignore a damaged one."""
    if (embedded := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
        with suppress(OSError, ImageCms.PyCMSError):
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            if not (profile.profile.profile_description or "").startswith("sRGB"):
                mode = "RGB" if image.mode == "CMYK" else image.mode
                srgb = ImageCms.createProfile("sRGB")
                return ImageCms.buildTransform(profile, srgb, image.mode, mode)
    return None


def _white_level(image: Image.Image) -> int:
    """32-bit grey has no fixed range, so it gets the smallest usual one that holds its values."""
    if image.mode not in ("I", "F") or image.format != "TIFF":
        return _WHITE_LEVELS[-1]
    brightest = np.nanmax(np.asarray(image))
    return next((level for level in _WHITE_LEVELS if brightest < level + 1), _WHITE_LEVELS[-1])


def _as_rgb(image: Image.Image, white_level: int) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 / white_level)
        image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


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
