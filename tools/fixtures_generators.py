"""Exports generators of each usual kind from PyTorch, with what ONNX Runtime makes of seeded inputs.

    python tools/fixtures_generators.py FIXTURES_DIR

Writes generators/NAME.onnx and NAME.npz (each input by name, and `output`). Their weights are
random. The demo's generator, which `gan train` wrote, and a tf2onnx export from RMTFEAT_CORPUS join them.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
import torch
from torch import nn
from torch.nn.utils import spectral_norm

CLASSES = 10
SAMPLES = 4


def dcgan(width: int = 64) -> nn.Module:
    """The 64×64 generator of Radford et al., on a 100×1×1 latent."""
    layers: list[nn.Module] = []
    channels = [100, 8 * width, 4 * width, 2 * width, width]
    for i in range(4):
        stride, padding = (2, 1) if i else (1, 0)
        layers += [nn.ConvTranspose2d(channels[i], channels[i + 1], 4, stride, padding, bias=False)]
        layers += [nn.BatchNorm2d(channels[i + 1]), nn.ReLU()]
    return nn.Sequential(*layers, nn.ConvTranspose2d(width, 3, 4, 2, 1, bias=False), nn.Tanh())


class ConditionalNorm(nn.Module):
    """Batch normalisation with a gain and a bias for each class."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(width, affine=False)
        self.gain, self.bias = nn.Embedding(CLASSES, width), nn.Embedding(CLASSES, width)

    def forward(self, x: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = self.norm(x) * self.gain(label)[:, :, None, None] + self.bias(label)[:, :, None, None]
        return y


class UpBlock(nn.Module):
    """A residual block that doubles the resolution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = ConditionalNorm(width), ConditionalNorm(width)
        self.conv1, self.conv2 = (spectral_norm(nn.Conv2d(width, width, 3, padding=1)) for _ in range(2))
        self.skip = spectral_norm(nn.Conv2d(width, width, 1))
        self.up = nn.Upsample(scale_factor=2)

    def forward(self, x: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
        h = self.conv1(self.up(self.norm1(x, label).relu()))
        y: torch.Tensor = self.conv2(self.norm2(h, label).relu()) + self.skip(self.up(x))
        return y


class SNGAN(nn.Module):
    """The 32×32 residual generator of Miyato et al., with an integer label."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.dense = spectral_norm(nn.Linear(128, 16 * width))
        self.blocks = nn.ModuleList(UpBlock(width) for _ in range(3))
        self.head = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, 3, 3, padding=1), nn.Tanh())

    def forward(self, z: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
        x = self.dense(z).view(z.size(0), -1, 4, 4)
        for block in self.blocks:
            x = block(x, label)
        y: torch.Tensor = self.head(x)
        return y


class Shuffler(nn.Module):
    """A one-hot label, instance normalisation, pixel shuffle, and channels-last output from 0 to 255."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(64 + CLASSES, 16 * 16),
            nn.Unflatten(1, (16, 4, 4)),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.Conv2d(16, 16, 3, padding=1, padding_mode="reflect"),
            nn.InstanceNorm2d(16, affine=True),
            nn.PReLU(16),
            nn.Conv2d(16, 12, 3, padding=1),
            nn.PixelShuffle(2),
            nn.Tanh(),
        )

    def forward(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = (self.body(torch.cat([a, b], 1)).permute(0, 2, 3, 1) + 1) * 127.5
        return y


def export(path: Path, net: nn.Module, inputs: dict[str, torch.Tensor], dynamo: bool = False) -> None:
    """Writes a network, with normalisation statistics that fit its inputs, and its reference output."""
    args = tuple(inputs.values())
    with torch.no_grad():
        for _ in range(20):
            net.train()(*args)
    axes = None if dynamo else {name: {0: "batch"} for name in inputs}
    torch.onnx.export(net.eval(), args, path, input_names=list(inputs), dynamic_axes=axes, dynamo=dynamo, verbose=False)
    record(path, {name: value.numpy() for name, value in inputs.items()})


def record(path: Path, feed: dict[str, Any]) -> None:
    """Checks a file with onnx.checker, and saves its inputs and output beside it."""
    onnx.checker.check_model(path, full_check=True)
    (output,) = ort.InferenceSession(path).run(None, feed)
    np.savez(path.with_suffix(".npz"), output=output, **{name: v.astype(np.float32) for name, v in feed.items()})


def main() -> None:
    """Exports every generator."""
    out = Path(sys.argv[1], "generators")
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    labels = torch.arange(SAMPLES) * 3
    export(out / "dcgan.onnx", dcgan(), {"z": torch.randn(SAMPLES, 100, 1, 1)})
    export(out / "dcgan.dynamo.onnx", dcgan(16), {"z": torch.randn(SAMPLES, 100, 1, 1)}, dynamo=True)
    export(out / "sngan.onnx", SNGAN(32), {"z": torch.randn(SAMPLES, 128), "label": labels})
    export(out / "shuffler.onnx", Shuffler(), {"a": torch.randn(SAMPLES, 64), "b": torch.eye(CLASSES)[labels]})

    rng = np.random.default_rng(0)
    trained = Path(__file__).parent.parent / "internal" / "demo" / "assets" / "generator.onnx"
    record(
        shutil.copyfile(trained, out / "trained.onnx"),
        {"noise": rng.standard_normal((SAMPLES, 24), np.float32), "label": np.eye(CLASSES, dtype=np.float32)[labels]},
    )
    record(
        shutil.copyfile(Path(os.environ["RMTFEAT_CORPUS"], "nets", "mnist_cgan.onnx"), out / "mnist_cgan.onnx"),
        {"noise": rng.standard_normal((1, 100), np.float32), "label": np.array([[7]], np.int32)},
    )


if __name__ == "__main__":
    main()
