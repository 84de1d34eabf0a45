"""One streaming step, with its state, as an ONNX file."""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict
from safetensors.numpy import save_file

from tdattn_jax.inference.model import Model
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file, refuse_to_overwrite, temporary_folder, write_text

WEIGHTS, METADATA = "weights.safetensors", "metadata.json"
"""The files in which the converter is handed the model."""


def export(model: Model[Any], path: Path, texts: Sequence[str] = ()) -> None:
    """Inputs and outputs are one frame's, without batch axes. The file's metadata holds, as JSON,
    the vectors of `texts`, the thresholds, the run's facts and how often to clear the state.
    """
    refuse_to_overwrite(path)
    if model.run.is_heuristic:
        raise UserError("'rules' is a heuristic and has no network to export. Name a trained run.")
    for package in ("onnx", "onnxruntime", "jax2onnx"):
        if not importlib.util.find_spec(package):
            raise UserError(
                f"Exporting needs {package}. Install tdattn-jax again with the extra [export], "
                "as in pip install '.[export]'."
            )

    with temporary_folder(path) as folder, atomic_file(path) as temporary:
        replace(model.run, path=folder).save()
        tensors = flatten_dict(model.variables, sep="/")
        save_file({name: np.array(x, order="C") for name, x in tensors.items()}, folder / WEIGHTS)
        write_text(folder / METADATA, json.dumps(_metadata(model, texts)))
        _convert(folder, temporary)


def _metadata(model: Model[Any], texts: Sequence[str]) -> dict[str, str]:
    config = model.problem.config
    metadata = {
        "texts": {text: np.ravel(model.run.sentences(text)).tolist() for text in ("", *texts)},
        "thresholds": dict(model.thresholds),
        "classes": model.problem.facts.get("classes", []),
        "fps": config.data.fps,
        "clear_state_every": config.clear_state_every,
    }
    return {name: json.dumps(value) for name, value in metadata.items()}


def _convert(folder: Path, path: Path) -> None:
    environment = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "JAX_PLATFORMS": "cpu",  # This process may hold the accelerator.
        "ORT_DISABLE_TELEMETRY": "1",
    }
    ended = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.onnx_conversion", folder, path],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if ended.returncode:
        cause = ended.stderr.strip().rpartition("\n")[2] or f"status {ended.returncode}"
        raise UserError(f"The conversion to ONNX failed: {cause}")
