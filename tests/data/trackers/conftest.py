import contextlib
import itertools

import numpy as np
import pytest

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Options
from tdattn_jax.data.importers.formats import IMPORTERS, import_data
from tdattn_jax.data.trials import fixations_of
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.media.video import VideoWriter


class Lab:
    """A folder of stimuli, a folder of exports, and the trials that an import finds in them."""

    def __init__(self, root):
        self.root, self.media, self.exports = root, root / "media", root / "exports_folder"
        self._numbers = itertools.count()
        self.picture("shelf.png")

    def picture(self, name, width=400, height=300):
        write_picture(self.media / name, np.full((height, width, 3), 200, np.uint8))

    def video(self, path, seconds=6):
        with contextlib.closing(VideoWriter(path, 2)) as video:
            for frame in range(2 * seconds):
                video.write(np.full((48, 64, 3), 99, np.uint8), frame / 2)

    def write(self, name, text):
        (path := self.exports / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def trials(self, source, mapping=None, *settings, **options):
        """{(clip, participant, trial): [(x, y, start, duration), ...]}, with None for blanks."""
        self.data = self.root / f"data{next(self._numbers)}"
        options = Options(**{"media": self.media} | options, mapping=mapping, settings=settings)
        import_data(IMPORTERS["fixations"], source, self.data, options)
        return {
            (clip.name, *trial): [
                tuple(None if np.isnan(value) else round(value, 2) for value in row)
                for row in rows[["x", "y", "start_ms", "duration_ms"]].to_numpy().tolist()
            ]
            for clip in DataFolder.open(self.data).clips
            for trial, rows in fixations_of(clip).groupby(["participant", "trial"])
        }


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
