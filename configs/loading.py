"""From a preset's name or a TOML file, and `--set` pairs, to a checked config."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ValidationError

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.configs.schema import Config, TrainConfig
from tdattn_jax.system.errors import UserError, suggestion
from tdattn_jax.system.text_files import read_text

C = TypeVar("C", bound=Config)

SCHEMAS: dict[str, type[Config]] = {"objects": ObjectsConfig, "gaze": GazeConfig}
PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
_EXACT_LENGTHS = {"train.steps", "train.epochs"}
_LENGTHS = _EXACT_LENGTHS | {"train.frames", "train.passes"}


@dataclass(frozen=True)
class Request:
    """The config that a command asks for, and which of its values the user wrote."""

    config: Config
    stated: Mapping[str, Any] | None = None
    """What a TOML file or `--set` gave, as opposed to a preset. None if every value is meant."""
    preset: str = ""
    """The preset that it names or extends."""


def load_config(preset: str | Path, settings: Sequence[str] = ()) -> Config:
    """`preset` is a preset's name or a TOML file; `settings` are `KEY=VALUE` pairs."""
    return load_request(preset, settings).config


def load_request(preset: str | Path, settings: Sequence[str] = ()) -> Request:
    layers = [*_file_layers(str(preset)), ("--set", dict(map(parse_setting, settings)))]
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in layers:
        values = _overlaid(values, layer)
        origins |= dict.fromkeys(layer, origin)

    if str(values.get("problem")) not in SCHEMAS:
        raise UserError(f'{preset} names no preset. Start it with a line like extends = "objects".')
    schema = SCHEMAS[values["problem"]]
    known = [key for key, _ in schema_keys(schema)]
    for key in sorted(values.keys() - set(known)):
        raise UserError(f"{origins[key]}: unknown config key '{key}'. {suggestion(key, known)}")
    config = _checked(schema, values, lambda key: f"{origins.get(key, preset)}: ")

    stated = {key: value for key, value in values.items() if origins[key] not in PRESETS}
    presets = [origin for origin, _ in layers if origin in PRESETS]
    return Request(config, stated, presets[-1] if presets else "")


def flatten(config: Config) -> dict[str, Any]:
    """Every set value, by its dotted key."""
    return dict(_dotted(config.model_dump(mode="json", exclude_none=True)))


def updated(config: C, changes: Mapping[str, Any]) -> C:
    """A copy with the values of some dotted keys replaced."""
    return _checked(type(config), flatten(config) | dict(changes), lambda key: "")


def overridden(config: C, settings: Mapping[str, Any]) -> C:
    """Like `updated`, but a new length of training replaces the old one, in whatever unit."""
    return _checked(type(config), _overlaid(flatten(config), settings), lambda key: "")


def to_toml(config: Config) -> str:
    return tomli_w.dumps(config.model_dump(mode="json", exclude_none=True))


def schema_keys(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its pydantic field."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from schema_keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def _overlaid(values: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Steps and epochs outrank the other lengths, so a layer that changes any length drops them."""
    inherited = dict(_dotted({"train": TrainConfig().model_dump(mode="json")})) | dict(values)
    if any(layer[key] != inherited[key] for key in layer.keys() & _LENGTHS):
        values = {key: value for key, value in values.items() if key not in _EXACT_LENGTHS}
    return {**values, **layer}


def _checked(schema: type[C], values: Mapping[str, Any], origin: Callable[[str], str]) -> C:
    try:
        return schema.model_validate(_nest(values))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(map(str, error["loc"][:2]))
        where = origin(key) + (f"{key} = {values[key]!r}: " if key in values else "")
        raise UserError(f"{where}{error['msg'].removeprefix('Value error, ')}.") from None


def _file_layers(preset: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each preset's or file's name with its values, the most general first."""
    path = PRESETS.get(preset, Path(preset))
    if not path.is_file():
        raise UserError(f"'{preset}' is not a preset or TOML file. {suggestion(preset, PRESETS)}")
    values = read_toml(path)
    if "extends" in values:
        parent = str(values.pop("extends"))
        if parent not in PRESETS:
            raise UserError(f"{path} extends '{parent}', no preset. {suggestion(parent, PRESETS)}")
        yield from _file_layers(parent)
    yield preset, dict(_dotted(values))


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals:
        raise UserError(f"--set {setting} has no value. Write KEY=VALUE, as in train.steps=100.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text  # A bare word, whose quotes the shell ate.


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _nest(values: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return nested
