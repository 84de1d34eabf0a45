"""`--init`: what a new run takes over from its source, and what it is validated on."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdattn_jax.backbones.frozen import is_fixed
from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.configs.loading import Request, flatten, updated
from tdattn_jax.configs.schema import AUTO, Config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import related, spare_for_validation
from tdattn_jax.problem import Problem, Thresholds
from tdattn_jax.runs.run import Run, StartCard
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

_INHERITED = (
    "model.", "perception.", "predict.", "data.size", "data.fps", "data.cue_stride",
    "data.min_score",
)  # fmt: skip
"""The beginnings of the keys that shape a network or its inputs."""
_LENGTHS = {"train.steps", "train.epochs", "train.frames", "train.passes"}
_FEWEST_FRAMES, _PASSES = 1600, 3
"""Weights that are already good need a few looks at each frame, however few the frames are."""
_RATE_SHARE = 0.2
"""Of the preset's learning rate. At the full rate, a few clips undo what the source knew."""
_CALIBRATING_SETS = 20
"""Fewer unrelated validation clips than this would calibrate worse than the source is."""


def open_source(path: Path, config: Config) -> Run:
    """It takes its trunk and its text encoder from the same local copies as the new run."""
    named = {name: getattr(config.model, name) for name in ("backbone_weights", "text_encoder")}
    source = Run.open(path, **{name: each for name, each in named.items() if Path(each).is_dir()})
    if source.is_heuristic:
        raise UserError(f"--init {path} has no weights to start from. Name a trained run.")
    if source.config.problem != config.problem:
        raise UserError(
            f"--init {path} is another kind of network: it predicts {source.config.problem}, not "
            f"{config.problem}. Name a run of the same preset."
        )
    return source


def adapted(request: Request, source: Run, folder: DataFolder, settled: Collection[str]) -> Config:
    """The source's network, and a short and gentle training, except in stated or `settled` keys."""
    if request.stated is None:
        return request.config
    own, theirs, stated = (
        flatten(request.config),
        flatten(source.config),
        {*request.stated, *settled},
    )
    if own["model.encoder"] != theirs["model.encoder"]:  # A paper's preset states its network.
        return request.config

    changes = {key: value for key, value in theirs.items() if key.startswith(_INHERITED)}
    learns_words = not source.card.text.reach and len({c.text for c in folder.clips} - {""}) > 1
    if folder.clips[0].projection != source.problem.projection and own["data.size"] == AUTO:
        del changes["data.size"]
    if isinstance(source.config, GazeConfig):
        changes |= _gaze_changes(own, source.config, learns_words)

    train = request.config.train
    if not learns_words:
        changes["train.learning_rate"] = train.learning_rate * _RATE_SHARE
    if not stated & _LENGTHS:
        changes["train.frames"] = (min(train.frames[0], _FEWEST_FRAMES), train.frames[1])
        changes["train.passes"] = max(train.passes, _PASSES)
    return updated(request.config, {key: changes[key] for key in changes.keys() - stated})


def _gaze_changes(own: Mapping[str, Any], source: GazeConfig, learns_words: bool) -> dict[str, Any]:
    """The source gains the preset's cues, and the sentence vector if it has yet to learn that."""
    changes: dict[str, Any] = {
        "model.cues": [*dict.fromkeys([*source.model.cues, *own["model.cues"]])]
    }
    if learns_words:
        changes |= {key: own[key] for key in ("model.film", "model.question_gain")}
    if not is_fixed(source.model):  # Kept features are those of the pretrained backbone.
        changes["data.keep_features"] = False
    return changes


def with_labels_of(problem: Problem, source: Run) -> Problem:
    """It looks for the things that `source` knows by name, as well as for its own data's."""
    if not (known := source.problem.needs.labels):
        return problem
    labels = sorted({*problem.facts["labels"], *known})
    return replace(problem, facts={**problem.facts, "labels": labels})


def keeps_words(config: Config, source: Run) -> bool:
    """Whether the source's weights understand texts only as its own statistics scale them."""
    if config.model.text_encoder != source.config.model.text_encoder or not source.card.text.reach:
        return False
    return source.sentences.encoder.config.hidden_size == len(source.card.text.mean)


def start_card(source: Run, folder: DataFolder) -> StartCard:
    few = len(related(folder.split("val"))) < _CALIBRATING_SETS
    thresholds: Thresholds = source.best().thresholds if few else {}
    path = Path(source.path.name) if source.built_in else source.path.resolve()
    return StartCard(run=path, thresholds=dict(thresholds))


def with_validation(sequences: list[Any]) -> tuple[list[Any], list[Any]]:
    """Training sequences, divided into those that train and those that validate.

    Without any validation, nothing would notice that a few clips have spoilt a good model.
    """
    if spare := spare_for_validation(list(dict.fromkeys(each.clip for each in sequences))):
        logger.info(
            f"note: there are no validation clips, so {len(spare)} of the training clips, such as "
            f"'{min(spare)}', validate instead."
        )
        validating = [each for each in sequences if each.clip.name in spare]
        return [each for each in sequences if each.clip.name not in spare], validating
    logger.info(
        "note: there are too few clips to hold any out, so the training clips also validate. "
        "That shows whether they were learnt, but not how other media fare."
    )
    return sequences, sequences
