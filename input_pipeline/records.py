"""A data folder's frames as TFRecords: a cache that TFDS opens and that can be read anywhere.

Each shard holds whole clips, a frame to a record, and has an index of byte offsets beside it. The
index is written last, so a shard that has one is complete.
"""

import contextlib
import hashlib
import io
import json
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import stated_accuracy
from tdattn_jax.input_pipeline.features import Features
from tdattn_jax.input_pipeline.quiet import tf, tfds
from tdattn_jax.problem import Problem
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import with_progress

_VERSION = 2
"""Raise it whenever the same data would give other records."""
_SPLITS = ("train", "val")
_SHARD_FRAMES = 512
_HEADER, _FOOTER = 12, 4
"""The bytes that the TFRecord format puts around each record."""
_INDEX = np.dtype(
    [("clip", "i4"), ("sequence", "i4"), ("offset", "i8"), ("size", "i4"), ("crc", "u4"),
     ("labelled", "?")]
)  # fmt: skip


@dataclass(frozen=True)
class Shard:
    path: Path
    clips: Sequence[Clip]

    @property
    def index_path(self) -> Path:
        return self.path.parent / "index" / f"{self.path.name.replace('tfrecord-', '')}.npy"


@dataclass(frozen=True)
class StoredSequence:
    clip: Clip
    path: Path
    index: np.ndarray

    def read(self, frames: Sequence[int] | np.ndarray) -> list[bytes]:
        records = []
        with self.path.open("rb") as file:
            for entry in self.index[frames]:
                file.seek(entry["offset"])
                records.append(file.read(entry["size"]))
                if zlib.crc32(records[-1]) != entry["crc"]:
                    raise UserError(f"{self.path} is damaged. Delete it, and it will be rebuilt.")
        return records


class Records:
    def __init__(self, problem: Problem, folder: DataFolder, root: Path | None = None) -> None:
        self._problem = problem = problem.on_records()
        self.features = Features(problem.fields)
        self.path = (root or folder.root / "records") / _fingerprint(problem, folder)
        self._shards = {split: self._divide(folder.split(split), split) for split in _SPLITS}

    def write(self, workers: int, part: tuple[int, int] = (0, 1)) -> None:
        """Writes the missing shards of part I of N, counted from 0."""
        shards = [shard for split in self._shards.values() for shard in split]
        missing = [shard for shard in shards[part[0] :: part[1]] if not _complete(shard)]
        if missing:
            logger.info(
                f"Preparing {sum(len(shard.clips) for shard in missing)} clips in {self.path}"
            )
        pool = ThreadPoolExecutor(workers)
        try:
            list(with_progress(pool.map(self._write_shard, missing), "Preparing", len(missing)))
        except tf.errors.OpError as error:
            raise UserError(
                f"The records could not be written ({error.message}). Make room, or name another "
                "place with --records."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)
            if missing and part[1] == 1:
                with contextlib.suppress(OSError):  # A failure leaves no empty folder.
                    self.path.rmdir()
                    self.path.parent.rmdir()

    def sequences(self, split: str) -> list[StoredSequence]:
        sequences = []
        for shard in self._shards[split]:
            index = _read_index(shard)
            for entries in np.split(index, np.flatnonzero(np.diff(index["sequence"])) + 1):
                if entries["labelled"].any():
                    sequences.append(
                        StoredSequence(shard.clips[entries["clip"][0]], shard.path, entries)
                    )
        if split == "train" and not sequences:
            raise UserError(
                "No label of a training clip falls on a frame that the model sees. Check the "
                "frames and times in the tables with 'tdattn check'."
            )
        return sequences

    def _divide(self, clips: Sequence[Clip], split: str) -> list[Shard]:
        groups: list[list[Clip]] = []
        frames = _SHARD_FRAMES
        for clip in clips:
            if frames >= _SHARD_FRAMES:
                groups, frames = [*groups, []], 0
            groups[-1].append(clip)
            frames += max(8, clip.sampled_frames(self._problem.config.data.fps))
        return [
            Shard(self.path / f"tdattn-{split}.tfrecord-{n:05d}-of-{len(groups):05d}", group)
            for n, group in enumerate(groups)
        ]

    def _write_shard(self, shard: Shard) -> None:
        sequences = (
            (n, t) for n, clip in enumerate(shard.clips) for t in self._problem.sequences(clip)
        )
        entries, offset = [], _HEADER
        with atomic_file(shard.path) as temporary, tf.io.TFRecordWriter(str(temporary)) as writer:
            for number, (clip, examples) in enumerate(sequences):
                for example in examples:
                    record = self.features.serialise(example)
                    writer.write(record)
                    size, crc = len(record), zlib.crc32(record)
                    entries.append((clip, number, offset, size, crc, example["labelled"]))
                    offset += size + _FOOTER + _HEADER
        with atomic_file(shard.index_path) as temporary:
            np.save(temporary, np.array(entries, _INDEX))

    def describe(self) -> None:
        """Writes the metadata that TFDS opens, once every shard is there."""
        whole = all(_complete(shard) for shards in self._shards.values() for shard in shards)
        if not whole or (self.path / "dataset_info.json").exists():
            return
        splits = [
            tfds.core.SplitInfo(
                name,
                shard_lengths=[len(_read_index(shard)) for shard in shards],
                num_bytes=sum(shard.path.stat().st_size for shard in shards),
            )
            for name, shards in self._shards.items()
            if shards
        ]
        template = tfds.core.ShardedFileTemplate(
            data_dir=self.path, dataset_name="tdattn", filetype_suffix="tfrecord"
        )
        with contextlib.redirect_stdout(io.StringIO()):
            tfds.folder_dataset.write_metadata(
                data_dir=self.path,
                features=self.features.tfds,
                split_infos=splits,
                version="1.0.0",
                filename_template=template,
                check_data=False,
            )


def _read_index(shard: Shard) -> np.ndarray:
    try:
        return np.load(shard.index_path)
    except (ValueError, EOFError):
        raise UserError(
            f"{shard.index_path} is damaged. Delete it, and it will be rebuilt."
        ) from None


def _complete(shard: Shard) -> bool:
    return shard.path.exists() and shard.index_path.exists()


def _fingerprint(problem: Problem, folder: DataFolder) -> str:
    """Changes with the tables, the media and every setting that shapes a record."""
    touched = [file.stat().st_mtime_ns for clip in folder.clips for file in folder.files(clip)]
    sections = {
        "data": set(type(problem.config.data).model_fields) - {"clip_length"},
        "model": {"cues", "backbone", "backbone_weights"},
        "perception": True,
    }
    settings = problem.config.model_dump(mode="json", include=sections)
    shapes = [settings, problem.facts, repr(problem.fields)]
    accuracies = [stated_accuracy(clip.groups) for clip in folder.clips if "maps" in clip.tables]
    described = json.dumps([_VERSION, folder.identity, touched, *shapes, *accuracies])
    return f"{problem.config.problem}-{hashlib.sha256(described.encode()).hexdigest()[:16]}"
