"""One streaming step, with its state, as an ONNX file."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tdattn_jax.core.types import Arrays
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.runner import Runner
from tdattn_jax.layers.mode import Mode
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file, refuse_to_overwrite


def export(model: Model[Any], path: Path, texts: Sequence[str] = ()) -> None:
    """Inputs and outputs are one frame's, without batch axes. The file's metadata holds, as JSON,
    the vectors of `texts`, the thresholds, the run's facts and how often to clear the state.
    """
    refuse_to_overwrite(path)
    if model.run.is_heuristic:
        raise UserError("'rules' is a heuristic and has no network to export. Name a trained run.")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnx
        import onnxruntime
        from jax2onnx import to_onnx
    except ModuleNotFoundError as error:
        raise UserError(
            f"Exporting needs {error.name}. Install tdattn-jax again with the extra [export], "
            "as in pip install '.[export]'."
        ) from None
    logging.getLogger("jax2onnx").setLevel(logging.ERROR)
    problem, runner = model.problem, Runner(model.problem, model.run.sentences)
    blank = runner.blank(1, 1)
    network = problem.network(Mode(wrap=problem.wraps, portable=True))
    variables = jax.device_get(model.variables)
    leaves, structure = jax.tree.flatten(runner.empty_state(variables, 1))
    inputs = {name: blank[name][0, 0] for name in problem.inputs}
    inputs |= {f"state_{n}": leaf[0] for n, leaf in enumerate(leaves)}

    def step(*values: Any) -> Arrays:
        frame = {
            n: x[None, None].astype(jnp.float32)
            for n, x in zip(problem.inputs, values, strict=False)
        }
        frame |= {"reset_mask": blank["reset_mask"], "valid_mask": ~blank["valid_mask"]}
        state = jax.tree.unflatten(structure, [x[None] for x in values[len(problem.inputs) :]])
        outputs, state = network.apply(variables, frame, state)
        following = {f"next_state_{n}": x[0] for n, x in enumerate(jax.tree.leaves(state))}
        return {name: x[0, 0] for name, x in problem.postprocess(outputs).items()} | following

    shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in inputs.values()]
    # Tracing first hands the converter plain operations, instead of Flax's layers.
    traced, outputs = jax.make_jaxpr(step, return_shape=True)(*shapes)
    graph: Any = to_onnx(
        lambda *values: jax.core.eval_jaxpr(traced.jaxpr, traced.consts, *values),
        shapes,
        input_names=list(inputs),
        output_names=sorted(outputs),
        opset=21,
    )
    config = problem.config
    metadata = {
        "texts": {text: np.ravel(model.run.sentences(text)).tolist() for text in ("", *texts)},
        "thresholds": dict(model.thresholds),
        "classes": problem.facts.get("classes", []),
        "fps": config.data.fps,
        "clear_state_every": config.clear_state_every,
    }
    onnx.helper.set_model_props(
        graph, {name: json.dumps(value) for name, value in metadata.items()}
    )
    with atomic_file(path) as temporary:
        # Folds constants and cancels transposes, which took a third of OpenVINO's time.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath, options.log_severity_level = str(temporary), 3
        onnxruntime.InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])
