"""What all ImageNet backbones share: their input scaling, their weights and their freezing."""

import numpy as np
from jaxtyping import Array, Float, UInt8

from tdattn_jax.backbones import resnet
from tdattn_jax.backbones.hub import from_torch, model_folder, read_tensors
from tdattn_jax.configs.schema import ModelConfig
from tdattn_jax.core.types import Tree

PREFIX = "backbone"
"""A module whose name starts so is a backbone, wherever in a network it sits."""

_HUB = {"resnet18": "timm/resnet18.tv_in1k"}
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def normalise(rgb: UInt8[Array, "*n 3"]) -> Float[Array, "*n 3"]:
    return (rgb - _MEAN) / _DEVIATION


def is_frozen(path: tuple[str, ...], config: ModelConfig) -> bool:
    """Whether the parameter at `path` lies in a frozen stage of the RGB backbone."""
    if PREFIX not in path:
        return False
    return resnet.stage_of(path[path.index(PREFIX) + 1]) <= config.frozen_stages


def with_pretrained(variables: Tree, config: ModelConfig) -> Tree:
    """`variables`, with the weights that the config names in every backbone."""
    if config.backbone_weights == "random":
        return variables
    imagenet = config.backbone_weights == "imagenet"
    source = _HUB[config.backbone] if imagenet else config.backbone_weights
    tensors = read_tensors(model_folder(source, "--set model.backbone_weights=FOLDER"))

    def visit(collections: Tree, name: str) -> Tree:
        if name.startswith(PREFIX):
            return _load(collections, tensors)
        visited = {kind: dict(tree) for kind, tree in collections.items()}
        for child, value in collections["params"].items():
            if isinstance(value, dict):
                below = {kind: tree[child] for kind, tree in collections.items() if child in tree}
                for kind, tree in visit(below, child).items():
                    visited[kind][child] = tree
        return visited

    return visit(variables, "")


def _load(template: Tree, tensors: dict[str, np.ndarray]) -> Tree:
    channels = template["params"]["conv1"]["kernel"].shape[2]
    if channels != 3 and "conv1.weight" in tensors:  # A pose or flow stem: the mean of the colours.
        stem = tensors["conv1.weight"].mean(1, keepdims=True).repeat(channels, 1)
        tensors = tensors | {"conv1.weight": stem}
    return from_torch(template, tensors, dropped=r"^fc\.|^layer4\.|num_batches_tracked")
