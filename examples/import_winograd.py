"""The Winograd photos (Murlidaran and Eckstein) as a data folder, with boxes and with gaze.

    python examples/import_winograd.py WinogradDataset data/winograd

Each photo becomes a clip for each of the viewers' four tasks. The attended box is the one that
people saw as grasped or looked at. Boxes and gaze are published in pixels of the screen.
"""

import json
import logging
import sys
from pathlib import Path

import numpy as np

from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data

TASKS = {
    "Study1": "",
    "Study2": "describe the scene",
    "Study3": "find the object",
    "Study5": "count the objects",
}
SETS = {"BL": "Baseline", "OM": "ObjectManipulation"}
SHOWN_HEIGHT, TOP, SCREEN_WIDTH = 577, 124, 1280


def on_photo(points: list, draft: Draft, clip: str) -> np.ndarray:
    info = draft.info(clip)
    left = max(0, SCREEN_WIDTH // 2 - int(SHOWN_HEIGHT * info.width / info.height) // 2)
    return (np.array(points, float) - (left, TOP)) * info.height / SHOWN_HEIGHT


def convert(source: Path, draft: Draft) -> None:
    photos = {path.stem: path for path in source.glob("WinogradImages/*/*")}
    for line in (source / "JSONS" / "WinogradImagesJson.jsonl").read_text().splitlines():
        pair = json.loads(line)
        for version in SETS.values():
            stem = Path(pair[version].replace("\\", "/")).stem
            for study, task in TASKS.items():
                draft.clip(f"{stem}-{study}", photos[stem], task, subject=stem.split("_")[0])
            for written, labels in pair["Results"][version]["ObjectCategories"].items():
                x, y, width, height = map(float, written.split())
                corners = on_photo(
                    [(x, y), (x + width, y + height)], draft, clip := f"{stem}-Study1"
                )
                if labels != ["Person"]:
                    attended = int("Perceived Grasped/Looked At" in labels)
                    draft.box(clip, corners, frame=0, label="object", attended=attended)
    for file in sorted(source.glob("SubjectData/*/*/*/data.json")):
        (person, study, version), data = file.parts[-4:-1], json.loads(file.read_text())["Data"]
        for pair, trial in zip(data["TrialOrder"], data["EyeTrackData"], strict=False):
            clip, looks = f"{pair + 1}_{1 + (version == 'OM')}-{study}", trial["AllFixations"]
            draft.account.columns(trial, ["AllFixations"])
            if clip not in draft.clips:
                draft.account.drop("fixations have no photo and were dropped", len(looks))
                continue
            for x, y, start_s, end_s in looks:
                x, y = on_photo([x, y], draft, clip)
                times = {
                    "start_ms": 1000 * (start_s - looks[0][2]),
                    "duration_ms": 1000 * (end_s - start_s),
                }
                draft.row("fixations", clip, {"participant": person, "x": x, "y": y, **times})


logging.basicConfig(level=logging.INFO, format="%(message)s")  # Shows the import's account.
print(import_data(convert, Path(sys.argv[1]), Path(sys.argv[2]), Options()), "clips")
