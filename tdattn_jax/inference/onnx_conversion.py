"""The program that `export` starts. It has its own process, since jax2onnx leaves JAX patched."""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import onnx
import onnxruntime
from flax.traverse_util import unflatten_dict
from jax2onnx import to_onnx
from safetensors.numpy import load_file

from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.inference.export import METADATA, WEIGHTS
from tdattn_jax.inference.runner import Runner
from tdattn_jax.layers.mode import Mode
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_json


def convert(folder: Path, path: Path) -> None:
    """`folder` is a run's, with its weights and the file's metadata beside it."""
    graph = _graph(Run.open(folder), unflatten_dict(load_file(folder / WEIGHTS), sep="/"))
    onnx.helper.set_model_props(graph, read_json(folder / METADATA))

    # Folds constants and cancels transposes, which took a third of OpenVINO's time.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])


def _graph(run: Run, variables: Tree) -> Any:
    problem = run.problem
    runner = Runner(problem, run.sentences)
    blank = runner.blank(1, 1)
    network = problem.network(Mode(wrap=problem.wraps, portable=True))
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
    return to_onnx(
        lambda *values: jax.core.eval_jaxpr(traced.jaxpr, traced.consts, *values),
        shapes,
        input_names=list(inputs),
        output_names=sorted(outputs),
        opset=21,
    )


if __name__ == "__main__":
    try:
        convert(*map(Path, sys.argv[1:]))
    except UserError as error:
        sys.exit(str(error))
