"""The network and loss of Jiang et al. in PyTorch: the peer for timings and the parity tests."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_VGG = (64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512, 512, 512, 0, 512, 512, 512)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 3
        for width in _VGG:
            layers += (
                [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(True)]
                if width
                else [nn.MaxPool2d(2)]
            )
            inputs = width or inputs
        self.backbone = nn.ModuleDict({"features": nn.Sequential(*layers)})
        self.narrow0, self.widen0 = nn.Conv2d(512, 64, 1), nn.Conv2d(64, 128, 3, padding=1)
        self.narrow1, self.widen1 = nn.Conv2d(128, 64, 1), nn.Conv2d(64, 128, 3, padding=1)
        self.attention = nn.Conv2d(128, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        x = branch = self.backbone["features"](image)
        for narrow, widen in ((self.narrow0, self.widen0), (self.narrow1, self.widen1)):
            branch = widen(narrow(functional.max_pool2d(branch, 3, 2, 1)).relu()).relu()
        return (
            x + x * functional.interpolate(self.attention(branch).relu(), scale_factor=4).sigmoid()
        )


class Recall(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.past, self.last, self.question = (nn.Linear(width, width) for _ in range(3))
        self.relevance = nn.Linear(width, 1, bias=False)

    def forward(self, slots: list[Tensor], question: Tensor) -> Tensor:
        if not slots:
            return question.new_zeros(len(question), 2, question.shape[1])
        stacked = torch.stack(slots)
        cues = self.past(stacked).relu() + self.last(slots[-1]).relu()
        return (
            self.relevance(cues + self.question(question).relu()[:, None]).softmax(0) * stacked
        ).sum(0)


class Cell(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(width, 4 * width, 3, padding=1, bias=False)
        self.cell = nn.Conv2d(width, 3 * width, 3, padding=1, bias=False)
        self.recall, self.steer = Recall(width), nn.Linear(2 * width, 3 * width, bias=False)
        self.logit, self.attended = nn.Linear(width, 2), nn.Linear(512, width)


class Network(nn.Module):
    """The first stage. Its batches hold [clips × frames, ...], clip by clip."""

    def __init__(self, frames: int, width: int = 512) -> None:
        super().__init__()
        self.frames, self.encoder, self.cell = frames, Encoder(), Cell(width)
        self.question, self.input = nn.Linear(768, width), nn.Conv2d(512, 4 * width, 3, padding=1)

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features, unit = self.encoder(batch["image"]), self.cell
        parts = features, self.input(features), self.question(batch["text"]).relu()
        hidden = cell = torch.zeros_like(parts[1][:: self.frames].chunk(4, 1)[0])
        slots, maps = list[Tensor](), []
        for seen, gates, question in zip(
            *(x.unflatten(0, (-1, self.frames)).unbind(1) for x in parts), strict=True
        ):
            gates, new = (gates + unit.hidden(hidden)).split(3 * hidden.shape[1], 1)
            steering = unit.steer(unit.recall(slots, question).flatten(1))[..., None, None]
            write, keep, show = (gates + unit.cell(cell) + steering).sigmoid().chunk(3, 1)
            cell = keep * cell + write * new.tanh()
            hidden = show * cell
            maps.append(
                unit.logit(hidden.movedim(1, -1) + question[:, None, None]).sigmoid().movedim(-1, 1)
            )
            slots.append(unit.attended((maps[-1][:, :, None] * seen[:, None]).mean((3, 4))).relu())
        return {"maps": torch.stack(maps, 1).flatten(0, 1)}


def loss(outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
    maps, density, fixated = (
        x.float().flatten(2) for x in (outputs["maps"], batch["density"], batch["fixations"])
    )

    def standard(x: Tensor) -> Tensor:
        return (x - x.mean(-1, keepdim=True)) / x.std(-1, correction=0, keepdim=True)

    def cc(first: Tensor, second: Tensor) -> Tensor:
        return (standard(first) * standard(second)).mean(-1)

    wanted = density / density.sum(-1, keepdim=True)
    kld = (wanted * (wanted / (maps / maps.sum(-1, keepdim=True))).log()).sum(-1)
    nss = (standard(maps) * fixated).sum(-1) / fixated.sum(-1)
    gap, true_gap, disputed = (x[:, 0] - x[:, 1] for x in (maps, density, fixated))
    fgd = cc(maps[:, 0] * true_gap.abs(), maps[:, 1] * true_gap.abs())
    fgd = fgd + 2 * ((gap - true_gap) ** 2 * disputed.abs()).sum(-1)
    return ((kld - 0.1 * nss - 0.1 * cc(maps, density)).sum(1) + 0.5 * fgd).mean()


def random_batch(clips: int, frames: int) -> dict[str, Tensor]:
    count = clips * frames
    return {
        "image": torch.randn(count, 3, 256, 512).contiguous(memory_format=torch.channels_last),
        "text": torch.randn(count, 768),
        "density": torch.rand(count, 2, 16, 32) + 0.01,
        "fixations": (torch.rand(count, 2, 16, 32) < 0.05).float(),
    }
