"""`objects-paper` against the PyTorch version, with the same weights."""

import jax
import numpy as np
import torch
from flax.traverse_util import flatten_dict

from benchmarks import torch_objects
from tdattn_jax.backbones.hub import from_torch
from tdattn_jax.backbones.imagenet import normalise
from tdattn_jax.configs.loading import load_config
from tdattn_jax.geometry import boxes
from tdattn_jax.layers.mode import Mode
from tdattn_jax.objects.cues import skeleton_mask
from tdattn_jax.objects.problem import ObjectsProblem

SIZE, FRAMES = 64, 3


def as_ours(tensors):
    """Our memory keeps the input's and the state's kernels apart."""
    tensors = {name: x.detach().numpy() for name, x in tensors.items()}
    for name, inputs in (("memory0", 512), ("memory1", 256)):
        kernel = tensors.pop(f"{name}.weight")
        tensors[f"{name}.input.bias"] = tensors.pop(f"{name}.bias")
        tensors[f"{name}.input.weight"], tensors[f"{name}.cell.hidden.weight"] = np.split(
            kernel, [inputs], 1
        )
    return {n: x.swapaxes(0, 1) if n.startswith("decoder.up") else x for n, x in tensors.items()}


def test_maps_loss_and_gradients():
    rng = np.random.default_rng(0)
    config = load_config("objects-paper", [f"data.size=[{SIZE},{SIZE}]"])
    problem = ObjectsProblem(config, {"classes": list("abcdefghij")})
    count, valid_mask = 2 * FRAMES, np.ones(2 * FRAMES, bool)
    frames = {
        "image": rng.integers(256, size=(count, SIZE, SIZE, 3), dtype=np.uint8),
        "flow": rng.integers(-9, 9, (count, SIZE, SIZE, 2), dtype=np.int8),
        "pose": rng.random((count, 18, 3), np.float32),
        "text": rng.normal(size=(count, 768)).astype(np.float32),
        "subtask": rng.normal(size=(count, 768)).astype(np.float32),
        "attended": np.sort(rng.random((count, 1, 2, 2), np.float32), 2).reshape(count, 1, 4),
        "class": rng.integers(10, size=count),
    } | {"valid_mask": valid_mask, "labelled": valid_mask, "reset_mask": ~valid_mask}
    pictures = {
        "image": normalise(frames["image"]),
        "skeleton": np.array(skeleton_mask(frames["pose"], SIZE, SIZE))[..., None],
        "flow": frames["flow"] / np.float32(4),
    }
    theirs = {name: torch.tensor(x).permute(0, 3, 1, 2) for name, x in pictures.items()}
    theirs |= {name: torch.tensor(frames[name]) for name in ("text", "subtask", "class")}
    theirs["target"] = torch.tensor(boxes.filled(frames["attended"], SIZE, SIZE))
    torch.manual_seed(0)
    peer = torch_objects.Network(FRAMES, noisy=False)
    for name, parameter in peer.named_parameters():
        if name.endswith("gain"):
            parameter.data.fill_(0.3)
    template = problem.variable_shapes(768)
    variables = from_torch(template, as_ours(peer.state_dict()), "num_batches")
    outputs = peer(theirs)
    (expected := torch_objects.loss(outputs, theirs)).backward()

    batch = {name: x.reshape(2, FRAMES, *x.shape[1:]) for name, x in frames.items()}

    def loss(parameters):
        network = problem.network(Mode(training=True, cpu=True))
        (found, _), _ = network.apply(
            variables | {"params": parameters}, batch, mutable=["batch_stats"]
        )
        terms = problem.loss(found, batch, problem.stages[0]).values()
        return sum(term.weight * term.total / term.frames for term in terms), found["logits"]

    (value, logits), gradients = jax.jit(jax.value_and_grad(loss, has_aux=True))(
        variables["params"]
    )
    np.testing.assert_allclose(
        logits.reshape(count, SIZE, SIZE), outputs["logits"].detach(), atol=1e-3
    )
    np.testing.assert_allclose(value, expected.item(), rtol=1e-5)
    wanted = as_ours({name: parameter.grad for name, parameter in peer.named_parameters()})
    wanted = flatten_dict(from_torch({"params": template["params"]}, wanted, "^$")["params"])
    for path, gradient in flatten_dict(gradients).items():
        # A ReLU whose input rounds to the other side of zero moves a gradient by about a per cent.
        assert (
            np.linalg.norm(gradient - wanted[path]) <= 0.05 * np.linalg.norm(wanted[path]) + 1e-6
        ), path
