"""Finding PP-OCRv6's two networks, and running them by ONNX Runtime."""

import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tdattn_jax.configs.gaze import TEXT_READER
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

_REVISIONS = {
    "det": "28fe5895c24fd108c19eb3e8479f4ab385fbfc62",
    "rec": "b8f84f0b80c529de40b4fbb3544b84fa7233a513",
}
_FILES = ("det/inference.onnx", "rec/inference.onnx", "rec/inference.yml")
_CURE = (
    f"give a folder that holds {', '.join(_FILES)} with --text-reader "
    "(in training, --set perception.text_reader=FOLDER), or list the words in words.csv"
)
_LOADING = threading.Lock()


@dataclass(frozen=True)
class TextModels:
    detector: Any
    recogniser: Any
    characters: list[str]
    """By the recogniser's class. The first is CTC's blank."""


def load(source: str) -> TextModels:
    """`source` is `pp-ocrv6`, for the makers' hub repositories, or a folder."""
    with _LOADING:
        return _load(source)


def run(session: Any, pixels: np.ndarray) -> np.ndarray:
    """`pixels` are one normalised picture, [h, w, BGR]."""
    batch = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
    return session.run(None, {session.get_inputs()[0].name: batch})[0][0]


@functools.cache
def _load(source: str) -> TextModels:
    paths = [
        _downloaded(name) if source == TEXT_READER else Path(source).expanduser() / name
        for name in _FILES
    ]
    for path in paths:
        if not path.is_file():
            raise UserError(f"The text reader's file {path} does not exist. Instead, {_CURE}.")

    # ONNX Runtime reports usage to Microsoft, unless this is set when it starts.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # The host program may have started it already.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # JAX needs the cores.
    try:
        detector, recogniser = (
            onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            for path in paths[:2]
        )
        settings = yaml.load(paths[2].read_bytes(), yaml.CSafeLoader)
        characters = ["", *map(str, settings["PostProcess"]["character_dict"]), " "]
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise UserError(
            f"The text reader {source} cannot be read ({type(error).__name__}). "
            f"Download it again, or {_CURE}."
        ) from None
    if recogniser.get_outputs()[0].shape[-1] != len(characters):
        raise UserError(f"{paths[2]} lists the characters of another model than {paths[1]}.")
    return TextModels(detector, recogniser, characters)


def _downloaded(name: str) -> Path:
    import huggingface_hub as hub

    part, file = name.split("/")
    repository, revision = f"PaddlePaddle/PP-OCRv6_small_{part}_onnx", _REVISIONS[part]
    if isinstance(cached := hub.try_to_load_from_cache(repository, file, revision=revision), str):
        return Path(cached)
    logger.info(f"Downloading {file} of {repository}")
    try:
        return Path(hub.hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # The hub's client lets its transport's errors through.
        raise UserError(
            f"The model {repository} is not cached and could not be downloaded "
            f"({type(error).__name__}). Check the network, or {_CURE}."
        ) from None
