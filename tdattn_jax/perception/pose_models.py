"""Finding Google's two BlazePose models (Bazarevsky et al., 2020), and running them by LiteRT."""

import functools
import hashlib
import threading
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import platformdirs

from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import silenced

DEFAULT = "blazepose"
# The makers' own wheel. It is only read: current releases of the package report usage.
_WHEEL = (
    "https://files.pythonhosted.org/packages/ad/83/56f760fecdc60de84c529d6c05c9dfc7d972617c6632bd25"
    "4d5e021e5b16/mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
)
_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
_NAMES = {
    "detector": ("pose_detection.tflite", "pose_detector.tflite"),
    "landmarks": ("pose_landmark_full.tflite", "pose_landmarks_detector.tflite"),
}
_CURE = (
    "give the makers' .task bundle, or a folder with the two .tflite files, with --pose-model "
    "(in training, --set perception.pose_model=PATH)"
)
_LOADING, _THREAD = threading.Lock(), threading.local()


def run(source: str, part: str, pixels: np.ndarray) -> dict[int, np.ndarray]:
    """The outputs of the `detector` or of the `landmarks` model, by their number of values."""
    interpreters = vars(_THREAD)  # An interpreter serves one thread.
    if (source, part) not in interpreters:
        from ai_edge_litert.interpreter import Interpreter

        with _LOADING:
            interpreter = Interpreter(model_content=_contents(source)[part], num_threads=1)
            with silenced():
                interpreter.allocate_tensors()
        interpreters[source, part] = interpreter  # type: ignore[index]
    interpreter = interpreters[source, part]  # type: ignore[index]
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels[None])
    interpreter.invoke()
    outputs = (interpreter.get_tensor(d["index"]).ravel() for d in interpreter.get_output_details())
    return {len(output): output for output in outputs}


@functools.cache
def _contents(source: str) -> dict[str, bytes]:
    path = _downloaded() if source == DEFAULT else Path(source)
    try:
        if path.is_dir():
            return _models({file.name: file for file in path.rglob("*.tflite")})
        with zipfile.ZipFile(path) as bundle:
            return _models({Path(n).name: zipfile.Path(bundle, n) for n in bundle.namelist()})
    except (OSError, StopIteration, zipfile.BadZipFile):
        raise UserError(f"{path} does not hold the BlazePose models. Instead, {_CURE}.") from None


def _models(files: dict[str, Path] | dict[str, zipfile.Path]) -> dict[str, bytes]:
    return {
        part: files[next(filter(files.__contains__, names))].read_bytes()
        for part, names in _NAMES.items()
    }


def _downloaded() -> Path:
    path = platformdirs.user_cache_path("tdattn-jax") / "mediapipe-0.10.21.zip"
    if not path.exists():
        logger.info("Downloading the BlazePose models")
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
