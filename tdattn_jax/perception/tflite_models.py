"""Finding Google's models for bodies, hands and faces, and running them by LiteRT."""

import contextlib
import functools
import hashlib
import threading
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from tdattn_jax.system import logs
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file
from tdattn_jax.system.logs import logger

DEFAULT = "blazepose"
# The makers' own wheel. It is only read: current releases of the package report usage.
_WHEEL = (
    "https://files.pythonhosted.org/packages/ad/83/56f760fecdc60de84c529d6c05c9dfc7d972617c6632bd25"
    "4d5e021e5b16/mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
)
_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
_FILE_NAMES = {
    "body detector": ("pose_detection.tflite", "pose_detector.tflite"),
    "body landmarks": ("pose_landmark_full.tflite", "pose_landmarks_detector.tflite"),
    "palm detector": ("palm_detection_full.tflite", "hand_detector.tflite"),
    "hand landmarks": ("hand_landmark_full.tflite", "hand_landmarks_detector.tflite"),
    "face detector": ("face_detection_full_range_sparse.tflite",),
    "face landmarks": ("face_landmark.tflite",),
}
"""In the wheel, and in the makers' `.task` bundles."""
_CURE = (
    "give the mediapipe 0.10.21 wheel, or a folder with its .tflite files, with --pose-model "
    "(in training, --set perception.pose_model=PATH)"
)
_LOADING = threading.Lock()


class _Interpreters(threading.local):
    """An interpreter serves one thread."""

    def __init__(self) -> None:
        self.loaded: dict[tuple[str, str], Any] = {}


_INTERPRETERS = _Interpreters()


def run(source: str, model: str, pixels: np.ndarray) -> list[np.ndarray]:
    """The flattened outputs of one of the models in `_FILE_NAMES`."""
    if not (interpreter := _INTERPRETERS.loaded.get((source, model))):
        from ai_edge_litert.interpreter import Interpreter

        with _LOADING:
            interpreter = Interpreter(model_content=_contents(source)[model], num_threads=1)
            with logs.around_native_chatter():
                interpreter.allocate_tensors()
        _INTERPRETERS.loaded[source, model] = interpreter
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels[None])
    interpreter.invoke()
    return [interpreter.get_tensor(d["index"]).ravel() for d in interpreter.get_output_details()]


def has(source: str, model: str) -> bool:
    """A local copy may hold the body's models alone."""
    with _LOADING:
        return model in _contents(source)


@functools.cache
def _contents(source: str) -> dict[str, bytes]:
    path, models = _downloaded() if source == DEFAULT else Path(source), {}
    with contextlib.suppress(OSError, zipfile.BadZipFile):
        if path.is_dir():
            models = _models({file.name: file for file in path.rglob("*.tflite")})
        else:
            with zipfile.ZipFile(path) as bundle:
                models = _models({Path(n).name: zipfile.Path(bundle, n) for n in bundle.namelist()})
    if not models.keys() >= {"body detector", "body landmarks"}:
        raise UserError(f"{path} does not hold the BlazePose models. Instead, {_CURE}.")
    if missing := [model for model in _FILE_NAMES if model not in models]:
        logger.warning(f"{path} lacks the models for: {', '.join(missing)}. For those, {_CURE}.")
    return models


def _models(files: dict[str, Path] | dict[str, zipfile.Path]) -> dict[str, bytes]:
    return {
        model: files[name].read_bytes()
        for model, names in _FILE_NAMES.items()
        for name in names
        if name in files
    }


def _downloaded() -> Path:
    path = platformdirs.user_cache_path("tdattn-jax") / "mediapipe-0.10.21.zip"
    if not path.exists():
        logger.info("Downloading the models for bodies, hands and faces")
        try:
            with urllib.request.urlopen(_WHEEL, timeout=60) as response:
                wheel = response.read()
        except OSError as error:
            raise UserError(
                f"The model BlazePose is not cached and could not be downloaded ({error}). Check "
                f"the network, or {_CURE}."
            ) from None
        if hashlib.sha256(wheel).hexdigest() != _SHA256:
            raise UserError(f"The BlazePose download has the wrong hash. Try again, or {_CURE}.")
        with atomic_file(path) as temporary:
            temporary.write_bytes(wheel)
    return path
