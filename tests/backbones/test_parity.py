"""The ports against PyTorch, with the hub's real weights."""

import re

import jax
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from benchmarks.torch_objects import ResNet18
from tdattn_jax.backbones.dinov2 import DinoV2
from tdattn_jax.backbones.hub import WEIGHTS, from_torch, model_folder, open_tensors
from tdattn_jax.backbones.imagenet import normalise
from tdattn_jax.backbones.resnet import ResNet
from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.layers.mode import Mode
from tdattn_jax.media.pictures import read_picture, resize
from tdattn_jax.perception.detection import detect
from tdattn_jax.system.errors import UserError

X = np.random.default_rng(0).normal(size=(1, 112, 140, 3)).astype(np.float32)
X_TORCH = torch.tensor(X).permute(0, 3, 1, 2)


@torch.no_grad()
def test_resnet18():
    folder = model_folder("timm/resnet18.tv_in1k", "")
    peer = ResNet18(3).eval()
    ours = ResNet(Mode(cpu=True))
    assert not peer.load_state_dict(load_file(folder / WEIGHTS), strict=False).missing_keys
    template = jax.eval_shape(ours.init, jax.random.key(0), X)
    found = jax.jit(ours.apply)(from_torch(template, open_tensors(folder), "^fc|num_batches"), X)
    np.testing.assert_allclose(found[32], peer(X_TORCH).permute(0, 2, 3, 1), atol=1e-4)
    with pytest.raises(UserError, match=r"fc\..* has no place"):
        from_torch(template, open_tensors(folder), "num_batches")


@torch.no_grad()
@pytest.mark.parametrize(
    "name", ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"]
)
def test_bert(name):
    encoder = SentenceEncoder(name, None, "")
    texts = ["make tea", "Où est la tasse, s'il vous plaît?"]
    peer = transformers.BertModel.from_pretrained(encoder.folder)
    tokenizer = transformers.BertTokenizer.from_pretrained(encoder.folder)
    expected = [peer(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in texts]
    np.testing.assert_allclose(encoder(texts), np.stack(expected), atol=1e-4)


@torch.no_grad()
def test_dinov2():
    folder, ours = model_folder("facebook/dinov2-small", ""), DinoV2(Mode())
    template = jax.eval_shape(lambda: ours.init(jax.random.key(0), X, patches=True))
    variables = from_torch(template, open_tensors(folder), "mask_token")
    found = jax.jit(lambda v: ours.apply(v, X, patches=True))(variables)[16]
    expected = transformers.Dinov2Model.from_pretrained(folder)(X_TORCH)[0][:, 1:]
    np.testing.assert_allclose(found.reshape(1, -1, 384), expected, atol=2e-3)


def detr_peer(folder):
    """transformers' DETR on its own ResNet, since the hub's config asks for timm's."""
    stages = transformers.ResNetConfig(out_features=["stage4"])
    peer = transformers.DetrForObjectDetection(
        transformers.DetrConfig(backbone_config=stages, num_labels=91)
    )
    renames = {
        r"conv_encoder\.model\.conv1": "model.embedder.embedder.convolution",
        r"conv_encoder\.model\.bn1": "model.embedder.embedder.normalization",
        r"conv_encoder\.model\.layer(\d)\.": lambda m: (
            f"model.encoder.stages.{int(m[1]) - 1}.layers."
        ),
        r"\.conv(\d)": lambda m: f".layer.{int(m[1]) - 1}.convolution",
        r"\.bn(\d)": lambda m: f".layer.{int(m[1]) - 1}.normalization",
        r"downsample\.0": "shortcut.convolution",
        r"downsample\.1": "shortcut.normalization",
        "out_proj": "o_proj",
        r"\.fc(\d)": r".mlp.fc\1",
    }
    tensors = load_file(folder / WEIGHTS)
    for pattern, replacement in renames.items():
        tensors = {re.sub(pattern, replacement, name): x for name, x in tensors.items()}
    assert not peer.load_state_dict(tensors, strict=False).missing_keys
    return peer.eval()


@torch.no_grad()
def test_detr_on_a_wide_and_on_a_tall_picture(real):
    name, photo = "facebook/detr-resnet-50", read_picture(real / "osie/data/stimuli/1035.jpg")
    peer = detr_peer(model_folder(name, ""))
    for shape in ((480, 704), (704, 480)):
        rgb = resize(photo, *shape)
        outputs = peer(torch.tensor(normalise(rgb)).permute(2, 0, 1)[None])
        scores = outputs.logits[0].softmax(-1)[:, :-1].max(-1).values.numpy()
        centre, size = np.split(outputs.pred_boxes[0].numpy(), 2, -1)
        corners = np.hstack([centre - size / 2, centre + size / 2]).clip(0, 1)
        found = detect(rgb, name, (480, 704), 0.6, ignored=())
        assert "cup" in found.labels
        for box, score in zip(found.boxes / np.tile(shape[::-1], 2), found.scores, strict=True):
            gaps = abs(corners - box).max(1)
            assert gaps.min() < 1e-4
            assert scores[gaps.argmin()] == pytest.approx(score, abs=1e-3)
