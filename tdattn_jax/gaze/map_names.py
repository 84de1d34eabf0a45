"""Finding each clip's maps in a folder, under its own name or that of its picture or video."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tdattn_jax.data.clip import Clip
from tdattn_jax.gaze.map_files import is_still
from tdattn_jax.media import video
from tdattn_jax.media.copies import content_keys
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name, safe_name

_SEPARATOR = re.compile(r"[-_. ]")


class MapNames:
    def __init__(self, root: Path, clips: Sequence[Clip]) -> None:
        """`clips` are all those of the data folder, as any two of them may share a name."""
        if not root.is_dir():
            raise UserError(f"{root} is not a folder. Name the folder that holds the maps.")
        self._root, self._listings = root, dict[Path, dict[str, list[Path]]]()
        self._affixes = _shared_affixes(list(self._listing(root)))
        self._stimuli = content_keys(clip.media for clip in clips)
        self._owners: dict[str, dict[str, Clip]] = defaultdict(dict)
        for clip in clips:
            for name in _names(clip):
                self._owners[_folded(name)][self._stimuli[clip.media]] = clip

    def find(self, clip: Clip) -> Path:
        """A file, or a folder of frames or of predictions."""
        shared = None
        for name in _names(clip):
            if not (found := self._lookup(name)):
                continue
            if len(found) > 1:
                raise UserError(
                    f"Both {found[0]} and {found[1]} could be the map of the clip '{clip.name}'. "
                    "Keep one of them."
                )
            owners = self._owners[_folded(name)]
            others = [c for key, c in owners.items() if key != self._stimuli[clip.media]]
            if not others or (name == safe_name(clip.name) and _is_predicted(found[0])):
                return found[0]
            shared = shared or (found[0], others[0])
        if shared:
            raise UserError(
                f"{shared[0]} could be the map of the clip '{clip.name}' ({clip.media}) or of "
                f"'{shared[1].name}' ({shared[1].media}). Name each map like {_names(clip)[0]}.png."
            )
        raise UserError(
            f"{self._root} has no map for the clip '{clip.name}'. Name it after the clip or its "
            f"media, as in {safe_name(clip.name)}.png or {clip.media.stem}.npy."
        )

    def _lookup(self, name: str) -> list[Path]:
        *parents, last = map(_folded, name.split("/"))
        folder = self._root
        for parent in parents:
            inner = [path for path in self._listing(folder).get(parent, ()) if path.is_dir()]
            if not inner:
                return []
            folder = inner[0]
        entries = self._listing(folder)
        longer = (before + last + after for before, after in self._affixes)
        names = [last, *(each for each in longer if each not in self._owners)]
        found = next((entries[each] for each in names if each in entries), [])
        exact = [path for path in found if name.rpartition("/")[2] in (path.stem, path.name)]
        return exact or found

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        """Its folders by their names, and its maps by their names without the extension."""
        if folder not in self._listings:
            self._listings[folder] = entries = dict[str, list[Path]]()
            for path in sorted(item for item in folder.iterdir() if item.name[0] != "."):
                if path.is_dir():
                    entries.setdefault(_folded(path.name), []).append(path)
                elif is_still(path) or path.suffix.lower() in video.SUFFIXES:
                    entries.setdefault(_folded(path.stem), []).append(path)
        return self._listings[folder]


def _names(clip: Clip) -> list[str]:
    """What its map may be called, the most specific first. A slash leads into a subfolder."""
    own = safe_name(clip.name)
    parts = clip.media.parts
    paths = ["/".join((*parts[start:-1], "")) for start in (-3, -2, -1)]
    media = [path + name for path in paths for name in (clip.media.name, clip.media.stem)]
    return list(dict.fromkeys([f"clip-{own}", own, clip.name, *media]))


def _is_predicted(path: Path) -> bool:
    """`predict --data` names its folders after the clips."""
    return (path / "attention.csv").is_file()


def _folded(name: str) -> str:
    return readable_name(name).casefold()


def _shared_affixes(names: list[str]) -> list[tuple[str, ...]]:
    """The words that all names begin or end with, as in `pred_1001` or `1001_saliency`."""
    prefixes = [{name[: gap.end()] for gap in _SEPARATOR.finditer(name)} for name in names]
    suffixes = [{name[gap.start() :] for gap in _SEPARATOR.finditer(name)} for name in names]
    shared = (["", *sorted(set.intersection(*each or [set()]))] for each in (prefixes, suffixes))
    return list(itertools.product(*shared))
