"""The ports against PyTorch, with the hub's real weights."""

import jax
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from benchmarks.torch_objects import ResNet18
from tdattn_jax.backbones.dinov2 import DinoV2
from tdattn_jax.backbones.hub import WEIGHTS, from_torch, model_folder, open_tensors
from tdattn_jax.backbones.owlvit import OwlConfig, OwlText, OwlVision
from tdattn_jax.backbones.resnet import ResNet
from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.configs.objects import DETECTOR
from tdattn_jax.layers.mode import Mode
from tdattn_jax.media.pictures import read_picture, resize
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


@torch.no_grad()
@pytest.mark.parametrize("shape", [(768, 768), (320, 448)])
def test_owlvit(real, shape):
    folder, words = model_folder(DETECTOR, ""), ["cup", "a photo of a blue coffee mug", "person"]
    config = OwlConfig.model_validate_json((folder / "config.json").read_text())
    processor = transformers.OwlViTProcessor.from_pretrained(DETECTOR, revision=folder.name)
    rgb = resize(read_picture(real / "osie/data/stimuli/1035.jpg"), *shape)
    pixels = processor.image_processor(rgb, do_resize=False, return_tensors="pt")
    tokens = processor.tokenizer(words, padding="max_length", return_tensors="pt")
    peer = transformers.OwlViTForObjectDetection.from_pretrained(folder).eval()
    wanted = peer(**pixels, **tokens, interpolate_pos_encoding=shape != (768, 768))
    centre, size = np.split(wanted.pred_boxes[0].numpy(), 2, -1)
    corners, logits = np.hstack([centre - size / 2, centre + size / 2]), wanted.logits[0].numpy()

    def run(network, inputs):
        template = jax.eval_shape(network.init, jax.random.key(0), inputs)
        return jax.jit(network.apply)(from_torch(template, open_tensors(folder), "."), inputs)

    queries = run(OwlText(config.text_config), tokens["input_ids"].numpy())
    np.testing.assert_allclose(queries, wanted.text_embeds[0], atol=1e-5)
    found = run(OwlVision(config), rgb)
    np.testing.assert_allclose(found.boxes, corners, atol=1e-3)
    np.testing.assert_allclose(
        (found.embeddings @ queries.T + found.shift) * found.scale, logits, atol=1e-2
    )

    if shape == (768, 768):  # As a processor with bfloat16 instructions runs it.
        fast, sure = run(OwlVision(config, jax.numpy.bfloat16), rgb), logits.max(1) > -4
        assert sure.sum() >= 3
        np.testing.assert_allclose(fast.boxes[sure], corners[sure], atol=0.01)
        scored = (fast.embeddings @ np.asarray(queries).T + fast.shift) * fast.scale
        errors = abs(scored[sure] - logits[sure])  # The largest differs between processors.
        assert (errors.mean() < 0.1, errors.max() < 0.5) == (True, True)
