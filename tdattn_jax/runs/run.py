"""A run folder: everything that prediction needs, without the data."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel

from tdattn_jax.backbones.sentences import SentenceEncoder, Sentences, TextStatistics
from tdattn_jax.configs.loading import load_config, to_toml
from tdattn_jax.configs.schema import Config
from tdattn_jax.core.errors import UserError
from tdattn_jax.core.files import new_folder, write_text
from tdattn_jax.core.text_files import read_text
from tdattn_jax.problem import Problem
from tdattn_jax.runs.problems import PROBLEMS

FORMAT = 1
"""Raise it when a change would misread earlier runs, and migrate them in `Run.open`."""


class DataCard(BaseModel, frozen=True):
    """The data folder that a run was trained on."""

    path: str
    identity: str
    synthetic: bool
    splits: dict[str, str]


class RunCard(BaseModel, frozen=True):
    """The content of `run.json`."""

    format: int = FORMAT
    facts: dict[str, Any]
    data: DataCard
    text: TextStatistics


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
        with new_folder(path) as draft:
            cls(draft, config, card).save_config()
            write_text(draft / "run.json", card.model_dump_json(indent=1))
        return cls(path, config, card)

    @classmethod
    def open(cls, path: Path) -> "Run":
        if not cls.exists(path):
            raise UserError(f"{path} is no run: it has no run.json. Name the --run of a training.")
        try:
            values = json.loads(read_text(path / "run.json"))
            if values["format"] > FORMAT:
                raise UserError(f"{path} was made by a newer tdattn-jax. Upgrade to open it.")
            card = RunCard.model_validate(values)
        except (LookupError, TypeError, ValueError):
            raise UserError(f"{path / 'run.json'} is damaged. Copy the run again.") from None
        return cls(path, load_config(path / "config.toml"), card)

    def save_config(self) -> None:
        write_text(self.path / "config.toml", to_toml(self.config))

    @property
    def problem(self) -> Problem:
        return PROBLEMS[self.config.problem](self.config, self.card.facts)

    def sentences(self, text_encoder: str | None = None) -> Sentences:
        name = text_encoder or self.config.model.text_encoder
        revision = None if text_encoder else self.card.text.revision
        return Sentences(SentenceEncoder(name, revision, "--text-encoder FOLDER"), self.card.text)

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
