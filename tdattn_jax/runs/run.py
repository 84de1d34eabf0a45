"""A run folder: everything that prediction needs, without the data."""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import filelock
from flax.traverse_util import unflatten_dict
from pydantic import BaseModel, PositiveInt
from safetensors.numpy import load_file

from tdattn_jax.backbones.imagenet import with_pretrained
from tdattn_jax.backbones.sentences import SentenceEncoder, Sentences, TextStatistics
from tdattn_jax.configs.loading import flatten, load_config, schema_keys, to_toml, updated
from tdattn_jax.configs.schema import Config
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.combined import open_folders
from tdattn_jax.data.folder import SYNTHETIC_MARK, DataFolder
from tdattn_jax.problem import Problem
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.migration import FORMAT, migrated
from tdattn_jax.runs.problems import PROBLEMS, Parts
from tdattn_jax.runs.transfer import merged
from tdattn_jax.system.errors import UserError, suggestion
from tdattn_jax.system.files import new_folder, write_text
from tdattn_jax.system.logs import logger
from tdattn_jax.system.text_files import read_checked, read_text

BUILT_IN = Path(__file__).parent / "built_in"
SHIPPED_WEIGHTS = "weights.safetensors"
_LOCAL = ("text_encoder", "detector", "pose_model", "text_reader", "backbone_weights", "min_score")
_FREE = ("perception.", "predict.", "data.min_score")
_COPY_AGAIN = "Copy the run again."


class StartCard(BaseModel, frozen=True):
    """The `--init` of a run."""

    run: Path
    thresholds: dict[str, float] = {}
    """The source's, where the run has too few validation clips to choose its own."""


class RunCard(BaseModel, frozen=True):
    """The content of `run.json`."""

    format: int = FORMAT
    first_format: int = FORMAT
    """The format that it began in. A resume raises only `format`."""
    preset: str = ""
    facts: dict[str, Any]
    data: DataCard
    seen: dict[str, str] | None = None
    """See `runs/seen.py`. None in a run that began before this was recorded."""
    start: StartCard | None = None
    text: TextStatistics
    notice: str = ""
    """What a user of a built-in run must know."""
    thresholds: dict[str, float] = {}
    """Of a built-in run, which has no checkpoint to hold them."""


class FoldsCard(BaseModel, frozen=True):
    """The content of `folds.json`, beside the runs of a cross-validation."""

    format: int = 1
    folds: PositiveInt
    config: dict[str, Any] = {}
    """What each fold starts from, before its own clips decide the open keys. Not in format 1."""
    init: Path | None = None
    stated: list[str] | None = None
    """The keys of `config` that `init` leaves alone. None for all of them."""

    @classmethod
    def read(cls, path: Path) -> "FoldsCard":
        return read_checked(path / "folds.json", cls, _COPY_AGAIN)


@dataclass(frozen=True)
class Run:
    path: Path
    config: Config
    card: RunCard

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / "run.json").is_file()

    @classmethod
    def create(cls, path: Path, config: Config, card: RunCard) -> "Run":
        with new_folder(path) as temporary:
            cls(temporary, config, card).save()
        return cls(path, config, card)

    @classmethod
    def open(cls, path: Path, **local: str | float | None) -> "Run":
        """`local` replaces settings, such as `detector`, where the run's problem has them."""
        for name in local.keys() - _LOCAL:
            raise UserError(f"'{name}' cannot be set for a run. {suggestion(name, _LOCAL)}")
        if not cls.exists(path) and len(path.parts) == 1 and cls.exists(BUILT_IN / path.name):
            path = BUILT_IN / path
        if cls.exists(fold_path(path, 0)):
            raise UserError(
                f"{path} holds the runs of several folds. Name one: {fold_path(path, 0)}"
            )
        if not cls.exists(path):
            raise UserError(
                f"{path} is not a run: it has no run.json. Name the --run of a training, or one of "
                "the built-in runs: gaze-base, gaze-charts, objects-base, rules, saliency."
            )
        try:
            values = json.loads(read_text(path / "run.json"))
            if values["format"] > FORMAT:
                raise UserError(f"{path} was made by a newer tdattn-jax. Upgrade to open it.")
            card = RunCard.model_validate({"first_format": values["format"]} | values)
        except (LookupError, TypeError, ValueError):
            raise UserError(f"{path / 'run.json'} is damaged. {_COPY_AGAIN}") from None
        if not (path / "config.toml").is_file():
            raise UserError(f"{path} has no config.toml. {_COPY_AGAIN}")
        config = migrated(load_config(path / "config.toml"), card.format)
        keys = {key.partition(".")[2]: key for key in flatten(config)}
        changes = {keys[n]: value for n, value in local.items() if n in keys and value is not None}
        return cls(path, updated(config, changes), card)

    def with_settings(self, settings: Mapping[str, object]) -> "Run":
        """With other values for the keys that its weights do not depend on."""
        keys = [key for key, _ in schema_keys(type(self.config))]
        free = [key for key in keys if key.startswith(_FREE)]
        for key in sorted(settings.keys() - set(free)):
            raise UserError(f"'{key}' cannot be set for a trained run. {suggestion(key, free)}")
        return replace(self, config=updated(self.config, settings)) if settings else self

    def save(self) -> None:
        """In today's format. The config goes first: migrating it a second time does no harm."""
        write_text(self.path / "config.toml", to_toml(self.config))
        card = self.card.model_copy(update={"format": FORMAT})
        write_text(self.path / "run.json", card.model_dump_json(indent=1))

    @property
    def built_in(self) -> bool:
        return self.path.parent == BUILT_IN

    @functools.cached_property
    def sentences(self) -> Sentences:
        name, revision = self.config.model.text_encoder, self.card.text.revision
        option, precision = "--text-encoder FOLDER", self.config.predict.precision
        return Sentences(SentenceEncoder(name, revision, option, precision), self.card.text)

    @property
    def parts(self) -> Parts:
        return PROBLEMS[self.config.problem]

    @property
    def problem(self) -> Problem:
        return self.parts.problem(self.config, self.card.facts)

    @property
    def is_heuristic(self) -> bool:
        return "heuristic" in self.card.facts

    def best(self) -> Checkpoint:
        """A built-in run ships only what was trained; its frozen trunk comes from the hub."""
        if not self.built_in:
            return Checkpoints(self.path).best()
        if not (file := self.path / SHIPPED_WEIGHTS).exists():
            return Checkpoint(0, {})
        shapes = self.problem.variable_shapes(len(self.card.text.mean))
        variables = with_pretrained(shapes, self.config.model, "--backbone-weights FOLDER")
        variables = merged(variables, unflatten_dict(load_file(file), sep="/"))
        return Checkpoint(0, variables, thresholds=self.card.thresholds)

    def open_data(self, data: Path | None = None) -> DataFolder:
        """The folder `data`, or else those that the run was trained on, split as they were then."""
        card = self.card.data
        if not data and not card.path:
            raise UserError(f"The run {self.path.name} has no data. Give --data.")
        for path in () if data else itertools.filterfalse(Path.is_dir, card.paths):
            raise UserError(
                f"The run {self.path.name} was trained on {path}, which is gone. Give --data."
            )
        return card.resumed(open_folders([data] if data else card.paths))

    def notice(self, clips: Sequence[Clip]) -> str:
        """What to tell a user who predicts on these clips."""
        drawn = all((clip.media.parent.parent / SYNTHETIC_MARK).exists() for clip in clips)
        if self.card.data.synthetic and not drawn:
            return (
                "this run was trained only on synthetic scenes, so its answers on other media mean "
                "little. Train on your own labels, or use the built-in 'rules' or 'saliency'."
            )
        return self.card.notice

    def note_unused(self, **options: object) -> None:
        """Names those of these options about boxes and poses that are given in vain."""
        given = [f"--{name.replace('_', '-')}" for name, v in options.items() if v is not None]
        if given and not self.problem.needs.perception:
            logger.info(
                f"note: this run predicts maps alone, and has no use for {' or '.join(given)}."
            )

    def divide(self, folder: DataFolder) -> DataFolder:
        if not self.card.data.fold:
            return folder
        if not (divided := folder.with_splits(self.card.data.splits_for(folder))).clips:
            raise UserError(
                f"{self.path} is a fold, which knows only the clips of its cross-validation, and "
                f"{folder.place} has none of them. Use a run that was trained without --folds."
            )
        return divided

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when a process dies, so none is ever stale."""
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(
                f"Another process is training in {self.path}. Wait for it, or name another --run."
            ) from None
        with lock:
            yield


def fold_path(path: Path, fold: int) -> Path:
    return path / f"fold-{fold}"


def is_run(path: Path) -> bool:
    """Whether it names a run, a built-in run, or the folds of a cross-validation."""
    built_in = len(path.parts) == 1 and Run.exists(BUILT_IN / path.name)
    return built_in or Run.exists(path) or Run.exists(fold_path(path, 0))


def with_split(runs: Sequence[Run], folder: DataFolder, split: str) -> list[Run]:
    """Of folds over several folders, some may have none of one folder's clips in a split."""
    return [run for run in runs if run.divide(folder).split(split)] or list(runs)


def open_runs(path: Path, **local: str | float | None) -> list[Run]:
    """One run, or those of all the folds of a cross-validation."""
    if not Run.exists(fold_path(path, 0)):
        return [Run.open(path, **local)]
    paths = [fold_path(path, fold) for fold in range(FoldsCard.read(path).folds)]
    for missing in itertools.filterfalse(Run.exists, paths):
        raise UserError(f"{missing} is not trained yet. The same 'tdattn train' again finishes it.")
    return [Run.open(fold, **local) for fold in paths]
