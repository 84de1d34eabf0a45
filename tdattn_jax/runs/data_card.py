"""What a run records about its data, and how it knows that data again."""

from pathlib import Path

from pydantic import BaseModel

from tdattn_jax.data.combined import CombinedFolder
from tdattn_jax.data.folder import DataFolder


class FolderCard(BaseModel, frozen=True):
    path: str = ""
    identity: str = ""

    def describes(self, folder: DataFolder) -> bool:
        """Even if the folder has since been either moved or changed."""
        return self.path == str(folder.root.resolve()) or self.identity == folder.identity


class DataCard(FolderCard, frozen=True):
    """The data that a run was trained on."""

    synthetic: bool = False
    splits: dict[str, str] = {}
    fold: bool = False
    """The splits are those of a cross-validation, and overrule the folder's own."""
    folders: dict[str, FolderCard] = {}
    """If there were several: each, by the name that its clips begin with in `splits`."""

    @classmethod
    def of(cls, folder: DataFolder, fold: bool) -> "DataCard":
        parts = folder.parts if isinstance(folder, CombinedFolder) else {}
        return cls(
            path=str(folder.root.resolve()),
            identity=folder.identity,
            synthetic=folder.synthetic,
            splits={clip.name: clip.split for clip in folder.clips},
            fold=fold,
            folders={
                name: FolderCard(path=str(part.root.resolve()), identity=part.identity)
                for name, part in parts.items()
            },
        )

    @property
    def paths(self) -> list[Path]:
        return [Path(card.path) for card in self.folders.values() or [self]]

    def named(self, folder: DataFolder) -> DataFolder:
        """The run's folders in its order and under its names, wherever they are now."""
        if not isinstance(folder, CombinedFolder):
            return folder
        names = {name: self._name_of(part) or name for name, part in folder.parts.items()}
        if sorted(names.values()) != sorted(self.folders):
            return folder
        given = {recorded: name for name, recorded in names.items()}
        return folder.renamed({given[recorded]: recorded for recorded in self.folders})

    def resumed(self, folder: DataFolder) -> DataFolder:
        """Named and, unless it states its splits, divided as it was in the run."""
        folder = self.named(folder)
        return folder.preserve_splits(self.splits_for(folder))

    def splits_in(self, folder: DataFolder) -> dict[str, str]:
        """The splits of the clips of those folders that the run was trained on."""
        if isinstance(folder, CombinedFolder):
            return {
                f"{name}/{clip}": split
                for name, part in folder.parts.items()
                for clip, split in self.splits_in(part).items()
            }
        if self.folders:
            return self._splits_under(self._name_of(folder))
        return self.splits if self.describes(folder) else {}

    def splits_for(self, folder: DataFolder) -> dict[str, str]:
        """As `splits_in`, but a folder that was both moved and changed is known by its clips."""
        if not self.folders or isinstance(folder, CombinedFolder):
            return self.splits
        clips = {clip.name for clip in folder.clips}
        return self.splits_in(folder) or max(
            map(self._splits_under, self.folders), key=lambda splits: len(clips & splits.keys())
        )

    def _name_of(self, folder: DataFolder) -> str:
        """Content counts for more than place, as two folders may have swapped theirs."""
        known = [name for name, card in self.folders.items() if card.describes(folder)]
        place = str(folder.root.resolve())

        def likeness(name: str) -> tuple[bool, bool]:
            return self.folders[name].identity == folder.identity, self.folders[name].path == place

        return max(known, key=likeness, default="")

    def _splits_under(self, name: str) -> dict[str, str]:
        parted = ((*clip.partition("/"), split) for clip, split in self.splits.items())
        return {clip: split for folder, _, clip, split in parted if folder == name}
