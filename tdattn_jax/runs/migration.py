"""Opening the runs of earlier formats."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tdattn_jax.configs.loading import updated
from tdattn_jax.configs.objects import ObjectsConfig, Perception
from tdattn_jax.configs.schema import Config
from tdattn_jax.system.text_files import read_json

FORMAT = 2
"""Raise it when a change would misread earlier runs, and add their migration here."""
_DETECTOR_KEYS = ("detector", "detector_size", "detect_every_s")


def migrated(config: Config, version: int) -> Config:
    """Format 1 names DETR as its detector, whose settings give way to those of OWL-ViT.

    No weight depends on the detector: a network's map is made without the candidates. Format 1
    predicted in float32, and goes on doing so, so that its maps stay the same.
    """
    if version > 1:
        return config
    config = updated(config, {"predict.precision": "float32"})
    if isinstance(config, ObjectsConfig) and not _is_owl(config.perception.detector):
        defaults = Perception()
        return updated(
            config, {f"perception.{key}": getattr(defaults, key) for key in _DETECTOR_KEYS}
        )
    return config


def migrated_settings(settings: Mapping[str, Any], version: int) -> dict[str, Any]:
    """The command that began a run of format 1 may set DETR's keys, which no longer apply."""
    if version > 1 or _is_owl(settings.get("perception.detector", "")):
        return dict(settings)
    dropped = {f"perception.{key}" for key in _DETECTOR_KEYS}
    return {key: value for key, value in settings.items() if key not in dropped}


def _is_owl(detector: str) -> bool:
    described = Path(detector) / "config.json"
    if detector and described.is_file():
        return read_json(described).get("model_type") == "owlvit"
    return "owlvit" in detector
