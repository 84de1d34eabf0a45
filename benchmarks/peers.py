"""What a worker times in PyTorch. It needs no other package, but transformers for the detector."""

import importlib

import torch

from benchmarks.worker import Timed

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def network(
    problem: str, training: bool, clips: int, frames: int, precision: str, compiled: bool = False
) -> Timed:
    module = importlib.import_module(f"benchmarks.torch_{problem}")
    torch.backends.cudnn.benchmark = True
    network = module.Network(frames).to(_DEVICE, memory_format=torch.channels_last).train(training)
    batch = {name: x.to(_DEVICE) for name, x in module.random_batch(clips, frames).items()}
    adam = torch.optim.Adam(network.parameters(), 1e-5, fused=True)
    forward = torch.compile(network) if compiled else network

    def call() -> object:
        half = torch.autocast(_DEVICE, torch.bfloat16, enabled=precision == "bfloat16")
        with torch.inference_mode(not training), half:
            outputs = forward(batch)
        if training:
            adam.zero_grad()
            module.loss(outputs, batch).backward()
            adam.step()
        return next(iter(outputs.values())).flatten()[0].item()

    return call, clips * frames


def detector(folder: str, size: list[int], precision: str) -> Timed:
    """The vision tower and the heads. Like ours, it has embedded its queries beforehand."""
    from transformers import OwlViTForObjectDetection

    kind = getattr(torch, precision)
    model = OwlViTForObjectDetection.from_pretrained(folder).to(_DEVICE, kind).eval()
    pixels = torch.rand(1, 3, *size, dtype=kind, device=_DEVICE)
    queries = torch.rand(1, 1, model.config.projection_dim, dtype=kind, device=_DEVICE)
    resized = size != [model.config.vision_config.image_size] * 2

    @torch.inference_mode()
    def call() -> object:
        grid = model.image_embedder(pixels, interpolate_pos_encoding=resized)[0]
        model.class_predictor(grid.flatten(1, 2), queries)
        return model.box_predictor(grid.flatten(1, 2), grid, resized).cpu()

    return call, 1
