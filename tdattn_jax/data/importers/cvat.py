"""CVAT's export 'CVAT for video 1.1': an XML file, its zip, or a folder of either."""

import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException, ElementTree

from tdattn_jax.data import cvat
from tdattn_jax.data.folder import GUESSED, LABEL_SOURCE, find_table
from tdattn_jax.data.importers.attention import frame_rows
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.published import check_cvat
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.scale import scale_to_media
from tdattn_jax.geometry import skeleton
from tdattn_jax.system.errors import Faults, UserError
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
        check_cvat(root := _parse(export), export, draft.account)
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
        faults = Faults()
        with faults.collect(f"{export}, for {found['media']}: "):
            _add_clip(root, found, tables.get(name, {}), draft)
        faults.raise_any()


def _add_clip(
    root: Element, columns: dict[str, Any], earlier: Mapping[str, pd.DataFrame], draft: Draft
) -> None:
    """`columns` and `earlier` are its row and its tables in the data folder that lists it."""
    name, tracks = columns["clip"], cvat.read_tracks(root)
    info = draft.clip(name, **{key: v for key, v in columns.items() if key != LABEL_SOURCE})
    size = [root.findtext(f"meta/.//original_size/{side}") for side in ("width", "height")]
    scale = scale_to_media(size, info)

    guessed = root.findtext("meta/draft") == cvat.fingerprint(tracks, info.frames)
    unlabelled = guessed and not draft.options.accept_guesses
    if unlabelled:
        draft.counts["drafts are uncorrected and stay unlabelled; --accept-guesses takes them"] += 1
    elif guessed:
        draft.counts["drafts are uncorrected: their labels are a model's guesses"] += 1
        draft.clips[name][LABEL_SOURCE] = GUESSED

    by_frame: dict[int, list[dict[str, Any]]] = defaultdict(list)
    shown = set(earlier["people"]["person"]) if "people" in earlier else set()
    for number, track in enumerate(tracks, 1):
        for key in track.filled(info.frames):
            if key.attended or not track.poses:  # A person's skeleton is not a candidate.
                cells = {"label": track.label, "object": number, "box": np.tile(scale, 2) * key.box}
                cells["attended"] = None if unlabelled else key.attended
                several = [part.strip() for part in key.person.split(cvat.SEVERAL.strip())]
                names = several if shown.issuperset(several) else [key.person]
                by_frame[key.frame] += [cells | {"person": person} for person in names]
    rows = (row for n, objects in by_frame.items() for row in frame_rows(draft, name, n, objects))
    for row in sorted(rows, key=lambda row: (row["object"], row["frame"])):
        draft.row("boxes", name, row)

    people = [track for track in tracks if track.poses]
    for number, track in enumerate(people, 1):
        person = track.keys[0].person or str(number)
        for frame, pose in track.poses.items():
            for row in skeleton.as_rows(pose * [*scale, 1], frame=frame, person=person):
                draft.row("poses", name, row)
    for table in ("people", "steps") if people else ("people", "poses", "steps"):
        for row in earlier[table].to_dict("records") if table in earlier else ():
            draft.row(table, name, row)


def _parse(export: Path) -> Element:
    try:
        if not zipfile.is_zipfile(export):
            refuse_large(export)
            return ElementTree.parse(export).getroot()
        with zipfile.ZipFile(export) as archive:
            refuse_large(export, archive.getinfo("annotations.xml").file_size)
            return ElementTree.fromstring(archive.read("annotations.xml"))
    except (ParseError, zipfile.BadZipFile, LookupError, DefusedXmlException) as error:
        raise UserError(f"{export} is not valid XML ({error}). Export it again.") from None
