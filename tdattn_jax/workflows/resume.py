"""The config with which a run goes on, and the changes that it refuses."""

from tdattn_jax.configs.loading import Request, flatten, overridden, updated
from tdattn_jax.configs.schema import AUTO, Config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.migration import migrated_settings
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.workflows.schedule import validation_interval

_MAY_CHANGE = {
    f"train.{name}"
    for name in ("steps", "epochs", "frames", "passes", "precision", "remat",
                 "log_every", "eval_every", "checkpoint_every")
} | {"predict.precision"}  # fmt: skip


def resumed(request: Request, earlier: Run) -> Config:
    """Every key that the command does not state keeps the run's value, so presets may change."""
    if request.stated is None:
        return request.config
    _refuse_other_preset(request, earlier)

    stated = migrated_settings(request.stated, earlier.card.first_format)
    stated = {key: value for key, value in stated.items() if value != AUTO}
    config, train = earlier.config, earlier.config.train
    if train.steps and train.eval_every == validation_interval(train.steps):
        config = updated(config, {"train.eval_every": None})  # It grows with the run.
    return overridden(config, stated)


def refuse_changes(config: Config, folder: DataFolder, earlier: Run) -> None:
    now, then = flatten(config), flatten(earlier.config)
    if earlier.card.data.identity != folder.identity:
        raise UserError(
            f"{earlier.path} was trained on other data than {folder.place} holds now. Name a new "
            f"--run, with --init {earlier.path} to start from its weights."
        )
    for key in now | then:
        if key not in _MAY_CHANGE and now.get(key) != then.get(key):
            raise changed(earlier, key, then.get(key), now.get(key))


def changed(earlier: Run, key: str, then: object, now: object) -> UserError:
    return UserError(
        f"{earlier.path} was trained with {key} = {then!r}, not {now!r}. "
        "Keep that value to resume it, or name a new --run."
    )


def _refuse_other_preset(request: Request, earlier: Run) -> None:
    """Where either names no preset, the encoder tells a paper's network from the default one."""
    now, then = flatten(request.config), flatten(earlier.config)
    keys = ["problem", "model.encoder"]
    if request.preset and earlier.card.preset:
        now["preset"], then["preset"] = request.preset, earlier.card.preset
        keys = ["problem", "preset"]
    for key in keys:
        if now[key] != then[key]:
            raise changed(earlier, key, then[key], now[key])
