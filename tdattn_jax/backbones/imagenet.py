"""What all ImageNet backbones share: their input scaling, their weights and their freezing."""

import functools
import re
from typing import Any

import flax.linen as nn
import numpy as np
from jaxtyping import Array, Float, UInt8

from tdattn_jax.backbones.dinov2 import DinoV2
from tdattn_jax.backbones.hub import from_torch, model_folder, open_tensors
from tdattn_jax.backbones.resnet import ResNet
from tdattn_jax.backbones.vgg import Vgg16
from tdattn_jax.configs.schema import ModelConfig
from tdattn_jax.core.types import Tree
from tdattn_jax.layers.mode import Mode

PREFIX = "backbone"
"""A module whose name starts so is a backbone, wherever in a network it sits."""

_HUB = {
    "resnet18": "timm/resnet18.tv_in1k",
    "resnet50": "timm/resnet50.tv_in1k",
    "vgg16": "timm/vgg16.tv_in1k",
    "dinov2-small": "facebook/dinov2-small",
}
_REVISIONS = {
    _HUB["resnet18"]: "bbd144b3e5565108aad885f145491d11bc6ce807",
    _HUB["dinov2-small"]: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
"""Of the trunks that built-in runs depend on."""
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def backbone(config: ModelConfig, mode: Mode, stride: int, cue: str = "") -> nn.Module:
    """Gives features by their stride, up to `stride` if it goes so far. A `cue` is never frozen."""
    name, frozen = PREFIX + cue, 0 if cue else config.frozen_stages
    if config.backbone == "dinov2-small":
        return DinoV2(mode, name=name)
    if config.backbone == "vgg16":
        return Vgg16(mode, frozen, name=name)
    return ResNet(mode, int(config.backbone.removeprefix("resnet")), stride, frozen, name=name)


def normalise(rgb: UInt8[Array, "*n 3"]) -> Float[Array, "*n 3"]:
    return (rgb - _MEAN) / _DEVIATION


def is_frozen(path: tuple[str, ...], config: ModelConfig) -> bool:
    """Whether the parameter at `path` lies in a frozen stage of the RGB backbone."""
    if PREFIX not in path:
        return False
    stage = re.match(r"(?:layer|stage)(\d)", path[path.index(PREFIX) + 1])
    return (
        config.backbone == "dinov2-small" or int(stage[1] if stage else 1) <= config.frozen_stages
    )


def with_pretrained(variables: Tree, config: ModelConfig, option: str) -> Tree:
    """`variables`, with the weights that the config names in every backbone, if it has any."""
    if config.backbone_weights == "random":
        return variables
    imagenet = config.backbone_weights == "imagenet"
    source = _HUB[config.backbone] if imagenet else config.backbone_weights
    revision = _REVISIONS.get(source)
    tensors = functools.cache(lambda: open_tensors(model_folder(source, option, revision)))

    def visit(collections: Tree, name: str) -> Tree:
        if name.startswith(PREFIX):
            return _load(collections, tensors())
        visited = {kind: dict(tree) for kind, tree in collections.items()}
        for child, value in collections["params"].items():
            if isinstance(value, dict):
                below = {kind: tree[child] for kind, tree in collections.items() if child in tree}
                for kind, tree in visit(below, child).items():
                    visited[kind][child] = tree
        return visited

    return visit(variables, "")


def _load(template: Tree, tensors: dict[str, Any]) -> Tree:
    stem = template["params"].get("conv1", {}).get("kernel")
    if stem is not None and stem.shape[2] != 3 and "conv1.weight" in tensors:
        # A pose or flow stem starts as the mean of the colours.
        mean = tensors["conv1.weight"][:].mean(1, keepdims=True)
        tensors = tensors | {"conv1.weight": mean.repeat(stem.shape[2], 1)}
    dropped = r"^(fc|head|pre_logits|classifier|layer4)\.|num_batches_tracked|mask_token"
    return from_torch(template, tensors, dropped, lambda name: re.sub(r"^stage\d\.", "", name))
