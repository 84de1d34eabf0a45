"""`tdattn train`: check, prepare, then start or resume a run and take it through its stages."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tdattn_jax.backbones.sentences import SentenceEncoder, Sentences
from tdattn_jax.configs.schema import Config
from tdattn_jax.core.errors import UserError
from tdattn_jax.core.files import is_vacant
from tdattn_jax.core.terminal import log
from tdattn_jax.core.types import Tree
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.logs import Log
from tdattn_jax.runs.run import DataCard, Run, RunCard
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.loop import Trainer
from tdattn_jax.training.report import Report, summarise
from tdattn_jax.training.step import initial_variables
from tdattn_jax.workflows import schedule
from tdattn_jax.workflows.prepare import fit_problem, prepare


def train(
    config: Config, data: Path, path: Path, devices: Devices, records_root: Path | None = None
) -> Run:
    """Everything that can be refused is refused before the run folder is made or changed."""
    earlier = Run.open(path) if Run.exists(path) else None
    if not earlier and not is_vacant(path):
        raise UserError(f"{path} holds other files. Give --run a new or empty folder.")
    before = earlier.config if earlier else None
    folder = DataFolder.open(data)
    problem = fit_problem(config, folder)
    config = schedule.for_devices(problem.config, devices, before)
    texts = {text for clip in folder.split("train") for text in problem.texts(clip)}
    if earlier:
        if earlier.card.data.identity != folder.identity:
            raise UserError(
                f"{path} was trained on other data than {data} holds. Name a new --run."
            )
        schedule.refuse_changes(config, earlier.config, path)
        sentences = earlier.sentences()
    else:
        encoder = SentenceEncoder(
            config.model.text_encoder, None, "--set model.text_encoder=FOLDER"
        )
        sentences = Sentences.fit(encoder, texts)
    sentences(sorted(texts))

    records = prepare(problem, folder, records_root)
    from tdattn_jax.input_pipeline.batches import TrackReader, training_batches, windows_of

    tracks, held_out = list(records.tracks("train")), list(records.tracks("val"))
    config = schedule.with_steps(config, len(windows_of(problem, tracks)), devices, before)
    problem = replace(problem, config=config)
    variables = None if earlier else initial_variables(problem, len(sentences.statistics.mean))
    card = RunCard(facts=dict(problem.facts), data=_describe(folder), text=sentences.statistics)
    run = Run(path, config, earlier.card) if earlier else Run.create(path, config, card)

    evaluator, scorer = (
        Evaluator(problem, sentences, devices),
        problem.scorer(folder, folder.split("val")),
    )

    def validate(variables: Tree) -> Report:
        measures = evaluator.measure(variables, TrackReader(records.features, held_out), scorer)
        return summarise(measures, folder.split("val"), scorer, scorer.calibrate(measures))

    with run.locked(), closing(Checkpoints(path, writable=True)) as checkpoints:
        latest = checkpoints.latest() or Checkpoint(
            0, variables or initial_variables(problem, len(sentences.statistics.mean)), [], "", {}
        )
        if latest.step >= (config.train.steps or 0):
            log(f"{path} already has {latest.step} steps. Raise train.steps to continue it.")
            return earlier or run
        run.save_config()
        log(
            f"Training steps {latest.step + 1} to {config.train.steps}: {config.train.batch_size} "
            f"clips of {config.data.clip_length} frames each, on {len(devices)} × {devices.platform}"
        )
        with closing(Log(path, latest.step)) as curves:
            trainer = Trainer(problem, devices, checkpoints, curves, validate if held_out else None)
            for stage, steps in schedule.stage_steps(problem):
                if remaining := range(latest.step, steps.stop):
                    kept = [track for track in tracks if stage.keeps(track.clip)] or tracks
                    batches = training_batches(problem, kept, sentences, remaining)
                    latest = trainer.train(stage, steps, latest, batches)
    return run


def _describe(folder: DataFolder) -> DataCard:
    return DataCard(
        path=str(folder.root.resolve()),
        identity=folder.identity,
        synthetic=folder.synthetic,
        splits={clip.name: clip.split for clip in folder.clips},
    )
