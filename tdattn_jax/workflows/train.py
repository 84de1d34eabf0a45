"""`tdattn train`: check, prepare, then start or resume a run and take it through its stages."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tdattn_jax.backbones.sentences import SentenceEncoder, Sentences
from tdattn_jax.configs.loading import Request
from tdattn_jax.core.types import Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.combined import CombinedFolder
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.problem import Problem, Thresholds
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.logs import Log
from tdattn_jax.runs.problems import PROBLEMS
from tdattn_jax.runs.run import Run, RunCard
from tdattn_jax.runs.seen import Seen, held_out, seen_by, sides, with_clips
from tdattn_jax.runs.transfer import transferred
from tdattn_jax.system.errors import Stopped
from tdattn_jax.system.files import require_vacant
from tdattn_jax.system.logs import logger
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.loop import Trainer
from tdattn_jax.training.report import Report, summarise
from tdattn_jax.training.step import initial_variables
from tdattn_jax.workflows import adapt, resume, schedule
from tdattn_jax.workflows.prepare import fit_problem, prepare


@dataclass(frozen=True)
class Job:
    """How to train, as opposed to what."""

    devices: Devices
    records: Path | None = None
    init: Path | None = None
    profile: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it to save and stop. Set as one run ends, it also stops the next."""
    while_training: Callable[[threading.Event], AbstractContextManager[object]] = nullcontext
    """Entered with `stop` while steps are taken. The command listens for signals there."""
    settled: frozenset[str] = frozenset()
    """Config keys that `init` leaves alone although this command does not state them."""


def train(request: Request, folder: DataFolder, path: Path, job: Job, fold: bool = False) -> None:
    """Everything that can be refused is refused before the run folder is made or changed."""
    earlier, devices = Run.open(path) if Run.exists(path) else None, job.devices
    if not earlier:
        require_vacant(path, "--run")
    if any(devices.gather(job.stop.is_set())):
        raise Stopped(f"Stopped before {path}. The same command resumes.")

    config = resume.resumed(request, earlier) if earlier else request.config
    source = adapt.open_source(job.init, config) if job.init and not earlier else None
    seen = seen_by(source, folder) if source else {}
    if earlier:
        folder = earlier.card.data.resumed(folder)
    elif source:
        known = source.card.data.splits_in(folder) | sides(seen, folder.clips)
        folder = folder.preserve_splits(known)
        config = adapt.adapted(request, source, folder, job.settled)
        _note_seen(seen, folder, source)

    with ExitStack() as held:
        if earlier and devices.leads:
            held.enter_context(earlier.locked())
        problem = fit_problem(config, folder)
        if parent := earlier or source:
            problem = adapt.with_labels_of(problem, parent)
        problem = replace(problem, config=schedule.for_devices(problem.config, devices))
        if earlier:
            resume.refuse_changes(problem.config, folder, earlier)
        sentences = _sentences(problem, folder, earlier, source)
        checkpoints = held.enter_context(closing(Checkpoints(path)))
        start = earlier.card.start if earlier else source and adapt.start_card(source, folder)
        latest = checkpoints.latest() or _start(
            problem, sentences, start.run if start else job.init
        )

        records = prepare(problem, folder, job.records, part=(devices.host, devices.hosts))
        devices.gather()
        if devices.leads:
            records.describe()
        from tdattn_jax.input_pipeline.batches import SequenceReader, training_batches, windows_of

        sequences, validating = records.sequences("train"), records.sequences("val")
        _note_unused(folder, [sequence.clip for sequence in sequences])
        if start and not validating:
            sequences, validating = adapt.with_validation(sequences)
        config = schedule.with_steps(problem.config, len(windows_of(problem, sequences)), devices)
        problem = replace(problem, config=config)
        if earlier and request.stated is None and latest.step > (config.train.steps or 0):
            raise resume.changed(
                earlier, "train.steps", earlier.config.train.steps, config.train.steps
            )
        if latest.step >= (config.train.steps or 0):
            logger.info(
                f"{path} already has {latest.step} steps. Raise train.steps to continue it."
            )
            return

        trainer = Trainer(problem, devices, None, None, stop=job.stop, keeps_start=bool(start))
        if validating:
            own = SequenceReader(records.features, validating[devices.host :: devices.hosts])
            clips = folder.split("val") + [s.clip for s in validating if s.clip.split != "val"]
            evaluator = Evaluator(problem.on_records(), sentences, devices)
            kept = start and start.thresholds
            trainer.validate = _validator(problem, folder, clips, evaluator, own, kept or {})
        if devices.leads:
            if earlier:
                replace(earlier, config=config).save()
            else:
                card = _card(problem, folder, sentences, request.preset, fold, seen)
                card = card.model_copy(update={"start": start})
                held.enter_context(Run.create(path, config, card).locked())
            checkpoints.rewind(latest.step)
            trainer.checkpoints = checkpoints
            trainer.log = held.enter_context(closing(Log(path, latest.step)))

        held.enter_context(job.while_training(job.stop))
        trainer.profile = path / "tensorboard" if job.profile else None
        logger.info(
            f"Training steps {latest.step + 1} to {config.train.steps}: {config.train.batch_size} "
            f"clips of {config.data.clip_length} frames, on {len(devices)} × {devices.platform}"
        )
        slots = devices.share(config.train.batch_size or 0)
        for stage, steps in schedule.stage_steps(problem):
            if remaining := range(latest.step, steps.stop):
                batches = training_batches(
                    problem, stage.choose(sequences), sentences, remaining, slots
                )
                latest = trainer.train(stage, steps, latest, batches)
        if start and devices.leads and checkpoints.best_step() == 0:
            logger.info(f"Validation shows no gain, so {path} keeps the weights of {start.run}.")
    devices.gather()  # The next fold may look at this one's folder.


def _sentences(
    problem: Problem, folder: DataFolder, earlier: Run | None, source: Run | None
) -> Sentences:
    texts = sorted({text for clip in folder.split("train") for text in problem.texts(clip)})
    encoder = SentenceEncoder(
        problem.config.model.text_encoder,
        None,
        "--set model.text_encoder=FOLDER",
        problem.config.predict.precision,
    )
    parent = earlier or (source if source and adapt.keeps_words(problem.config, source) else None)
    sentences = parent.sentences if parent else Sentences.fit(encoder, texts)
    sentences.learn(texts)
    sentences.learn(text for clip in folder.split("val") for text in problem.texts(clip))
    sentences.encoder.unload()
    return sentences


def _note_seen(seen: Seen, folder: DataFolder, source: Run) -> None:
    test = folder.split("test")
    if count := len(test) - len(held_out(seen, test)):
        logger.info(
            f"note: --init {source.path.name} has seen the media of {count} of the {len(test)} "
            "test clips. An evaluation will leave them out."
        )


def _note_unused(folder: DataFolder, learnt: Sequence[Clip]) -> None:
    if not isinstance(folder, CombinedFolder) or folder.divided:
        return
    if folder.left_out:
        logger.info(
            f"note: {len(folder.left_out)} clips, such as '{folder.left_out[0].name}', are left "
            "out, because another folder holds out the same media for validation or testing."
        )
    roots = {clip.root for clip in learnt}
    for part in (part for part in folder.parts.values() if part.root not in roots):
        logger.warning(f"{part.place} has no training clip with labels for this preset.")


def _start(problem: Problem, sentences: Sentences, init: Path | None) -> Checkpoint:
    variables = initial_variables(problem, len(sentences.statistics.mean))
    if init:
        source = adapt.open_source(init, problem.config)
        variables = transferred(variables, source.best().variables, str(init))
    return Checkpoint(0, variables)


def _validator(
    problem: Problem,
    folder: DataFolder,
    clips: list[Clip],
    evaluator: Evaluator,
    sequences: Any,
    kept: Thresholds,
) -> Callable[[Tree], Report]:
    """Each validation chooses the thresholds anew, unless some are `kept`."""
    scorer = PROBLEMS[problem.config.problem].scorer(problem, folder, clips, False)

    def validate(variables: Tree) -> Report:
        measures = evaluator.measure(variables, sequences, scorer)
        thresholds = kept or scorer.calibrate(measures)
        return summarise(scorer.scores(measures, thresholds), measures, clips, {}, thresholds)

    return validate


def _card(
    problem: Problem, folder: DataFolder, sentences: Sentences, preset: str, fold: bool, seen: Seen
) -> RunCard:
    return RunCard(
        preset=preset,
        facts=dict(problem.facts),
        data=DataCard.of(folder, fold),
        seen=with_clips(seen, folder.clips),
        text=sentences.statistics,
    )
