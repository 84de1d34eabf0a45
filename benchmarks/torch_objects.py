"""The network and loss of Nan et al. in PyTorch: the peer for timings and the parity tests."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            shortcut = nn.Conv2d(inputs, width, 1, stride, bias=False)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return (y + self.downsample(x)).relu_()


class ResNet18(nn.Sequential):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU(inplace=True)
        self.pool = nn.MaxPool2d(3, 2, 1)
        for stage, width in enumerate((64, 128, 256, 512)):
            first = BasicBlock(max(64, width // 2), width, 2 if stage else 1)
            self.add_module(f"layer{stage + 1}", nn.Sequential(first, BasicBlock(width, width, 1)))


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(512, 64), nn.Linear(512, 64)
        self.value = nn.Linear(512, 512)
        self.gain = nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        places = x.flatten(2).mT
        weights = (self.query(places) @ self.key(places).mT).softmax(-1)
        return x + self.gain * (weights @ self.value(places)).mT.reshape(x.shape)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.attention = ResNet18(3), Attention()
        self.backbone_pose, self.attention_pose = ResNet18(1), Attention()
        self.backbone_flow, self.attention_flow = ResNet18(2), Attention()
        self.fusion_norm = nn.BatchNorm2d(512)
        self.refine = nn.Conv2d(512, 512, 3, padding=1, bias=False)
        self.refine_norm0, self.refine_norm1 = nn.BatchNorm2d(512), nn.BatchNorm2d(512)
        self.project, self.project_norm = nn.Conv2d(512, 512, 1, bias=False), nn.BatchNorm2d(512)

    def forward(self, image: Tensor, skeleton: Tensor, flow: Tensor) -> Tensor:
        streams = [
            self.attention(self.backbone(image)),
            self.attention_pose(self.backbone_pose(skeleton)),
            self.attention_flow(self.backbone_flow(flow)),
        ]
        fused = sum(self.fusion_norm(torch.cat(streams)).relu().chunk(3))
        x = self.refine_norm0(self.refine(fused)).relu()
        x = self.refine_norm1(self.refine(x)).relu()
        return self.project_norm(self.project(fused + x)).relu()


class Intention(nn.Module):
    def __init__(self, classes: int, noisy: bool) -> None:
        super().__init__()
        self.noisy = noisy
        self.words, self.fuse = nn.Linear(768, 512), nn.Linear(1024, 512)
        self.encode, self.decode = nn.Linear(512, 400), nn.Linear(20, 400)
        self.mean, self.log_variance = nn.Linear(400, 20), nn.Linear(400, 20)
        self.rebuild = nn.Linear(400, 512)
        self.classify0, self.classify1 = nn.Linear(512, 512), nn.Linear(512, 256)
        self.classes = nn.Linear(256, classes)

    def forward(self, scene: Tensor, task: Tensor, subtask: Tensor) -> dict[str, Tensor]:
        noisy = self.noisy and self.training
        words = (self.words(task).relu() + self.words(subtask).relu()) / 2
        fused = self.fuse(torch.cat([scene, words], -1))
        encoded = self.encode(fused).relu()
        mean, log_variance = self.mean(encoded), self.log_variance(encoded)
        latent = mean + noisy * (log_variance / 2).exp() * torch.randn_like(mean)
        x = rebuilt = self.rebuild(self.decode(latent).relu())
        for layer in (self.classify0, self.classify1):
            x = functional.dropout(layer(x).relu(), 0.5, noisy)
        parts = {"fused": fused, "rebuilt": rebuilt, "mean": mean, "log_variance": log_variance}
        return parts | {"classes": self.classes(x)}


class ConvLstm(nn.Conv2d):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs + width, 4 * width, 3, padding=1)

    def forward(self, frames: list[Tensor]) -> list[Tensor]:
        clips, _, height, width = frames[0].shape
        hidden = frames[0].new_zeros(clips, self.out_channels // 4, height, width)
        hidden = cell = hidden.contiguous(memory_format=torch.channels_last)
        outputs = []
        for x in frames:
            i, f, o, g = super().forward(torch.cat([x, hidden], 1)).chunk(4, 1)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            hidden = o.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return outputs


class Decoder(nn.Sequential):
    def __init__(self) -> None:
        super().__init__()
        widths = (512, 512, 256, 256, 128, 64)
        for n in range(5):
            self.add_module(f"up{n}", nn.ConvTranspose2d(*widths[n : n + 2], 4, 2, 1, bias=False))
            self.add_module(f"norm{n}", nn.BatchNorm2d(widths[n + 1]))
            self.add_module(f"relu{n}", nn.LeakyReLU(inplace=True))
        self.logit = nn.Conv2d(64, 1, 3, padding=1)


class Network(nn.Module):
    """Its batches hold [clips × frames, ...], clip by clip."""

    def __init__(self, frames: int, classes: int = 10, noisy: bool = True) -> None:
        super().__init__()
        self.frames = frames
        self.encoder, self.intention, self.decoder = Encoder(), Intention(classes, noisy), Decoder()
        self.memory0, self.memory1 = ConvLstm(512, 256), ConvLstm(256, 512)

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features = self.encoder(batch["image"], batch["skeleton"], batch["flow"])
        outputs = self.intention(features.mean((2, 3)), batch["text"], batch["subtask"])
        frames = self.memory1(self.memory0(features.unflatten(0, (-1, self.frames)).unbind(1)))
        x = torch.stack(frames, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return outputs | {"logits": self.decoder(x)[:, 0]}


def loss(outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
    outputs = {name: value.float() for name, value in outputs.items()}
    logits, target, pixels = outputs["logits"], batch["target"], (1, 2)
    predicted = logits.sigmoid()
    dice = (2 * (predicted * target).sum(pixels) + 1) / ((predicted + target).sum(pixels) + 1)
    area = target.mean(pixels, keepdim=True).clamp(0.01, 0.99)
    pixel = (1 - area) * target * functional.softplus(-logits)
    pixel = pixel + area * (1 - target) * functional.softplus(logits)
    rebuilt, mean, log_variance = outputs["rebuilt"], outputs["mean"], outputs["log_variance"]
    reconstruction = functional.softplus(rebuilt) - rebuilt * outputs["fused"].sigmoid()
    divergence = -0.5 * (1 + log_variance - mean**2 - log_variance.exp())
    classification = functional.cross_entropy(outputs["classes"], batch["class"])
    top_down = reconstruction.mean() + divergence.mean() + classification
    return 1 - dice.mean() + pixel.mean() + 0.1 * top_down


def random_batch(clips: int, frames: int) -> dict[str, Tensor]:
    count = clips * frames
    channels = {"image": 3, "skeleton": 1, "flow": 2}
    pictures = {
        name: torch.randn(count, depth, 224, 224).contiguous(memory_format=torch.channels_last)
        for name, depth in channels.items()
    }
    return pictures | {
        "text": torch.randn(count, 768),
        "subtask": torch.randn(count, 768),
        "target": (torch.rand(count, 224, 224) < 0.05).float(),
        "class": torch.randint(10, (count,)),
    }
