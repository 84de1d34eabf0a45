"""Finding the files of a download or an export."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from tdattn_jax.data.folder import DataFolder, find_table
from tdattn_jax.data.names import composed, folded
from tdattn_jax.media import pictures, video
from tdattn_jax.system.errors import UserError


def only_match(source: Path, pattern: str) -> Path:
    """`source` itself if it is a file; else the one file like `pattern` in or just below it."""
    if source.is_file():
        return source
    for depth in range(3):
        if len(found := sorted(source.glob("*/" * depth + pattern))) > 1:
            raise UserError(f"{source} holds both {found[0]} and {found[1]}. Name one of them.")
        if found:
            return found[0]
    raise UserError(f"{source} holds no {pattern}. Name the folder as it was downloaded.")


def last_number(path: Path) -> int:
    return int(re.findall(r"\d+", path.stem)[-1])


def numbered_frames(folder: Path) -> dict[int, int]:
    """From the number in each picture's name to its place in the folder."""
    return {last_number(file): place for place, file in enumerate(pictures.in_folder(folder))}


class Stimuli:
    """Media by name: those in a folder, or the clips of a data folder with all their columns."""

    def __init__(self, place: Path) -> None:
        self.place, self._named = place, dict[str, list[dict[str, Any]]]()
        if place.is_dir() and find_table(place, "clips"):
            self.folder: DataFolder | None = DataFolder.open(place)
            entries = [
                (clip.name, clip.columns(self.folder.stated_splits)) for clip in self.folder.clips
            ]
        else:
            self.folder, files = None, [place] if place.is_file() else sorted(place.rglob("[!.]*"))
            media = [f for f in files if f.suffix.lower() in pictures.SUFFIXES | video.SUFFIXES]
            media += {file.parent for file in media if pictures.is_picture(file)}
            entries = [(name, {"media": file}) for file, name in _clip_names(media, place).items()]
        for name, columns in entries:
            entry, file = {"clip": name, **columns}, columns["media"]
            spellings = {name, file.name, "/".join(file.parts[-2:])}
            for spelling in set(
                map(folded, spellings if self.folder else spellings | {_stem(file)})
            ):
                self._named.setdefault(spelling, []).append(entry)
        folders = [columns["media"].absolute().parent for _, columns in entries]
        listed = self.folder or place.is_file()
        self._top = Path(os.path.commonpath(folders)) if listed else place.absolute()

    def find(self, *names: str) -> dict[str, Any] | None:
        """The row of `clips.csv` for the first known name, with or without folders and suffix.

        A namesake in another subfolder, or a video in place of a picture, is not the one named.
        """
        for name in filter(None, names):
            path = PureWindowsPath(name)
            for spelling in (name, "/".join(path.parts[-2:]), path.name, path.stem):
                found = self._named.get(folded(spelling), [])
                if spelling != name:
                    found = [entry for entry in found if self._could_be(entry["media"], path)]
                if len(found) > 1:
                    raise UserError(
                        f"'{name}' could be {found[0]['media']} ('{found[0]['clip']}') or "
                        f"{found[1]['media']} ('{found[1]['clip']}'). "
                        "Give --media only the right one."
                    )
                if found:
                    return found[0]
        return None

    def find_all(self, names: Iterable[str]) -> dict[str, dict[str, Any] | None]:
        """As `find`, but two different stimuli never get the same file.

        Where names that differ in their folder or suffix lead to one, it is only theirs who
        spell it right.
        """
        found, claims = {name: self.find(name) for name in set(names)}, defaultdict(list)
        for name, entry in found.items():
            if entry:
                claims[entry["clip"]].append(name)
        for rivals in claims.values():
            own = _folder_and_suffix((found[rivals[0]] or {})["media"].absolute())
            for part, right in enumerate(own):
                written = {name: _folder_and_suffix(PureWindowsPath(name))[part] for name in rivals}
                if len(set(written.values()) - {""}) > 1:
                    found |= {name: None for name in rivals if written[name] not in ("", right)}
        return found

    def _could_be(self, file: Path, written: PurePath) -> bool:
        (folder, suffix), (own_folder, _) = map(_folder_and_suffix, (written, file.absolute()))
        in_subfolder = file.absolute().parent != self._top
        if folder and in_subfolder and folder != own_folder:
            return False
        is_still = pictures.is_picture(file)
        return (
            not is_still
            if suffix in video.SUFFIXES
            else is_still or suffix not in pictures.SUFFIXES
        )


def _folder_and_suffix(path: PurePath) -> tuple[str, str]:
    return folded(path.parent.name), path.suffix.lower()


def _clip_names(media: list[Path], place: Path) -> dict[Path, str]:
    """A file's stem; or, where two share that, its path below `place`."""
    names = {file: _stem(file) for file in media}
    uses = Counter(map(folded, names.values()))
    for file, name in names.items():
        if uses[folded(name)] > 1:
            names[file] = "-".join(file.relative_to(place).parts) or file.name
    return {file: composed(name) for file, name in names.items()}


def _stem(file: Path) -> str:
    return file.stem if file.is_file() else file.name
