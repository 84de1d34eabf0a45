"""CVAT's export 'CVAT for video 1.1': an XML file, its zip, or a folder of either."""

import zipfile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from tdattn_jax.data import cvat
from tdattn_jax.data.folder import find_table
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import refuse_large


def convert(source: Path, draft: Draft) -> None:
    exports = (
        [source] if source.is_file() else sorted([*source.rglob("*.xml"), *source.rglob("*.zip")])
    )
    nearby = [source] if source.is_dir() else [source.parent]
    nearby += [folder for folder in source.resolve().parents[:2] if find_table(folder, "clips")]
    stimuli = Stimuli(draft.options.media or nearby[-1])
    tables = {clip.name: clip.tables for clip in stimuli.folder.clips} if stimuli.folder else {}
    for export in exports:
        root = _parse(export)
        if root.find("image") is not None or root.find("meta/project") is not None:
            raise UserError(
                f"{export} is of images or of a project. Export each task as 'CVAT for video'."
            )
        names = [root.findtext(f"meta/{tag}", "") for tag in ("task/name", "source", "task/source")]
        lone = [stimuli.place.name] if stimuli.place.is_file() else []
        if not (found := stimuli.find(*names, export.stem, export.parent.name, *lone, "images")):
            raise UserError(
                f"The video of {export} is not in {stimuli.place}. Name it with --media."
            )
        if (name := found["clip"]) in draft.clips:
            raise UserError(f"{export} is a second export of the clip '{name}'. Keep one.")
        info, tracks = draft.clip(name, **found), cvat.read_tracks(root)
        size = [root.findtext(f"meta/.//original_size/{side}") for side in ("width", "height")]
        if all(size) and size != [str(info.width), str(info.height)]:
            raise UserError(
                f"{export} was drawn on frames of {size[0]}×{size[1]}, but {found['media']} is "
                f"{info.width}×{info.height}. Name the video that was annotated with --media."
            )
        guessed = root.findtext("meta/draft") == cvat.fingerprint(tracks, info.frames)
        guessed = guessed and not draft.options.accept_guesses
        draft.counts["drafts are uncorrected and stay unlabelled; --accept-guesses takes them"] += (
            guessed
        )
        for number, track in enumerate(tracks, 1):
            for key in track.filled(info.frames):
                values: dict[str, Any] = {
                    "label": track.label,
                    "object": number,
                    "person": key.person,
                }
                draft.box(
                    name,
                    key.box,
                    frame=key.frame,
                    attended=None if guessed else key.attended,
                    **values,
                )
        for table in {"poses", "steps"} & tables.get(name, {}).keys():
            for row in tables[name][table].to_dict("records"):
                draft.row(table, name, row)


def _parse(export: Path) -> Element:
    try:
        if not zipfile.is_zipfile(export):
            refuse_large(export)
            return ElementTree.parse(export).getroot()
        with zipfile.ZipFile(export) as archive:
            refuse_large(export, archive.getinfo("annotations.xml").file_size)
            return ElementTree.fromstring(archive.read("annotations.xml"))
    except (ParseError, zipfile.BadZipFile) as error:
        raise UserError(f"{export} is not valid XML ({error}). Export it again.") from None
