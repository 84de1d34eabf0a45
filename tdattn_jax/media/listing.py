"""Finding the media in a folder, and giving each a name of its own."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted

from tdattn_jax.media import pictures, video
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import DESKTOP_LITTER, readable_name
from tdattn_jax.system.logs import logger
from tdattn_jax.system.results import holds_results

_MOST_NAMED = 100
"""Of the files that are skipped. More would bury the command's other messages."""
_MOST_PARENTS = 3
"""In a name. Media that these do not set apart are numbered."""


def media_in(path: Path, fps: float | None = None) -> list[Path]:
    """Every video and picture in a folder and its subfolders; or else `path` itself.

    With `fps`, the pictures of a folder that has no video are one video's frames, and that folder
    is listed in their place. Whatever is skipped is named in a warning.
    """
    if not path.is_dir():
        return [path]
    skipped: list[Path] = []
    found = list(_walk(path, fps is not None, skipped, set()))
    if skipped:
        names = [readable_name(str(item.relative_to(path))) for item in skipped[:_MOST_NAMED]]
        names += [f"and {len(skipped) - _MOST_NAMED} more"] * (len(skipped) > _MOST_NAMED)
        logger.warning(f"Skipped in {path}, as not videos or pictures: {', '.join(names)}")
    if not found:
        raise UserError(f"{path} holds no videos or pictures. Name a folder that does.")
    return found


def distinct_names(media: Sequence[Path]) -> list[str]:
    """Each file's stem, or a folder's name, with as much more of its path as sets it apart.

    `IMG_1.JPG` beside `IMG_1.MOV` keeps its suffix; `monday/a.mp4` and `tuesday/a.mp4` become
    `monday-a` and `tuesday-a`. Names differ in more than case, which some file systems ignore.
    """
    beside = Counter((path.parent, _folded(path.stem)) for path in media)
    choices = [_names(path, beside[path.parent, _folded(path.stem)] > 1) for path in media]
    names = [next(options) for options in choices]
    while True:
        counts = Counter(map(_folded, names))
        clashing = [index for index, name in enumerate(names) if counts[_folded(name)] > 1]
        if not clashing:
            return names
        for number, index in enumerate(clashing, 1):
            names[index] = next(choices[index], f"{names[index]}-{number}")


def _walk(folder: Path, as_frames: bool, skipped: list[Path], seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # A link to a folder that is listed already.
        return
    seen.add(folder.resolve())
    visible = (i for i in folder.iterdir() if i.name[0] != "." and i.name not in DESKTOP_LITTER)
    videos, stills, subfolders = [], [], []
    for item in natsorted(visible, key=lambda item: item.name):
        if item.is_dir():
            subfolders.append(item)
        elif item.suffix.lower() in video.SUFFIXES:
            videos.append(item)
        elif pictures.is_picture(item):
            stills.append(item)
        else:
            skipped.append(item)

    yield from [folder] if as_frames and stills and not videos else videos + stills
    for subfolder in subfolders:
        if holds_results(subfolder):
            logger.info(f"Skipped {subfolder}, which holds tdattn's own results.")
        else:
            yield from _walk(subfolder, as_frames, skipped, seen)


def _names(path: Path, with_suffix: bool) -> Iterator[str]:
    """Ever longer ones."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    name = readable_name(whole.name if with_suffix or path.is_dir() else whole.stem)
    yield name
    for parent in whole.parts[-2:0:-1][:_MOST_PARENTS]:
        name = f"{readable_name(parent)}-{name}"
        yield name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
