"""Objects in one frame, by DETR."""

import functools
import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, UInt8

from tdattn_jax.backbones.detr import Detr, DetrConfig, sine_positions
from tdattn_jax.backbones.hub import from_torch, model_folder, open_tensors
from tdattn_jax.backbones.imagenet import normalise
from tdattn_jax.core.types import Tree
from tdattn_jax.data.annotations import Candidates
from tdattn_jax.geometry import boxes
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.traces import jit_with_disk_cache, variable_shapes
from tdattn_jax.media.pictures import resize
from tdattn_jax.system.text_files import read_checked

SCENERY = frozenset({"person", "bed", "bench", "chair", "couch", "desk", "dining table", "n/a"})
"""Not candidates, unless a run's training labels had them."""
_OPTION = "--detector FOLDER (in training, --set perception.detector=FOLDER)"
_DUPLICATE_IOU = 0.7
_LOADING = threading.Lock()


def detect(
    rgb: UInt8[np.ndarray, "h w 3"],
    model: str,
    size: tuple[int, int],
    min_score: float,
    ignored: Collection[str] = SCENERY,
) -> Candidates:
    """The frame is fitted into `size`, on its side if tall, so that one program serves all."""
    with _LOADING:
        names, run = _load(model, size)
    tall = (rgb.shape[0] > rgb.shape[1]) != (size[0] > size[1])
    lying = np.ascontiguousarray(rgb.swapaxes(0, 1)) if tall else rgb
    scale = min(np.divide(size, lying.shape[:2]))
    cells = np.rint(np.multiply(lying.shape[:2], scale / 32)).clip(1).astype(np.int32)
    canvas = np.zeros((*size, 3), np.uint8)
    canvas[: 32 * cells[0], : 32 * cells[1]] = resize(lying, *(32 * cells))
    chances, corners = jax.device_get(run(canvas, cells, tall))
    classes, scores = chances[:, :-1].argmax(1), chances[:, :-1].max(1)
    overlaps, kept = boxes.iou(corners, corners), list[int]()
    for index in np.argsort(-scores, kind="stable"):
        wanted = scores[index] >= min_score and names[classes[index]] not in ignored
        if wanted and boxes.area(corners[index]) and (overlaps[index, kept] < _DUPLICATE_IOU).all():
            kept.append(index)
    return Candidates(
        corners[kept] * np.tile(rgb.shape[1::-1], 2),
        tuple(names[classes[index]] for index in kept),
        tuple(scores[kept].tolist()),
        ("",) * len(kept),
    )


def _run(
    network: Detr, variables: Tree, canvas: Array, cells: Array, tall: Array
) -> tuple[Array, Array]:
    def within(stride: int) -> Array:
        rows, columns = (jnp.arange(side // stride) * stride for side in canvas.shape[:2])
        return (rows[:, None] < 32 * cells[0]) & (columns < 32 * cells[1])

    def turned(x: Array) -> Array:
        return jnp.where(tall, x.swapaxes(0, 1), x) if x.ndim == 4 and len(x) > 1 else x

    # Transposed kernels and positions see a transposed picture as the upright one.
    inside = within(32)[None]
    positions = sine_positions(inside)
    positions = jnp.where(tall, jnp.roll(positions, positions.shape[-1] // 2, -1), positions)
    image = (normalise(canvas) * within(1)[..., None])[None]
    outputs: Any = network.apply(jax.tree.map(turned, variables), image, inside, positions)
    logits, box = outputs
    centre, extent = jnp.split(box[0], 2, -1)
    corners = jnp.concatenate([centre - extent / 2, centre + extent / 2], -1)
    return jax.nn.softmax(logits[0]), corners.clip(0, 1)


@functools.cache
def _load(
    model: str, size: tuple[int, int]
) -> tuple[list[str], Callable[..., tuple[Array, Array]]]:
    folder = model_folder(model, _OPTION)
    cure = f"Name a DETR with a ResNet-50 with {_OPTION}."
    labels = read_checked(folder / "config.json", DetrConfig, cure).id2label
    names = [labels[index].lower() for index in sorted(labels)]
    example = np.zeros((1, 32, 32, 3)), np.ones((1, 1, 1), bool), np.zeros((1, 1, 1, 256))
    network = Detr(len(names), Mode(cpu=jax.default_backend() == "cpu"))
    template = variable_shapes(network, *example)
    blank = np.zeros((*size, 3), np.uint8), np.zeros(2, np.int32), False
    with ThreadPoolExecutor(1) as thread:
        compiled = thread.submit(jit_with_disk_cache(_run, network).lower(template, *blank).compile)
        variables = from_torch(template, open_tensors(folder), "num_batches_tracked")
    return names, functools.partial(compiled.result(), variables)
