"""Rebuilds what `rmtfeat demo` embeds, from Fashion-MNIST.

    python tools/demo.py FASHION_MNIST_DIR [sample] [backbone] [generator]

The sample comes from the test set. The backbone and the generator see only the training set.
"""

import argparse
import gzip
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from PIL import Image
from torch import nn

ROOT = Path(__file__).resolve().parent.parent
ASSETS = ROOT / "internal" / "demo" / "assets"
IMAGES = ROOT / "internal" / "fashion" / "images"
CLASSES = ["t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle-boot"]
SIDE = 28
SAMPLE_PER_CLASS = 500
GENERATOR_PER_CLASS = 2000
EPOCHS = 4
BATCH = 128

Bytes = npt.NDArray[np.uint8]


def read(folder: Path, split: str) -> tuple[Bytes, Bytes]:
    """Returns the images and labels of the split "train" or "t10k"."""
    pixels = gzip.decompress((folder / f"{split}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, SIDE, SIDE)
    return images, np.frombuffer(labels, np.uint8, offset=8)


def sample(folder: Path) -> None:
    """Writes one PNG a class, with its images stacked in a column."""
    images, labels = read(folder, "t10k")
    IMAGES.mkdir(parents=True, exist_ok=True)
    for label, name in enumerate(CLASSES):
        column = images[labels == label][:SAMPLE_PER_CLASS].reshape(-1, SIDE)
        Image.fromarray(column).save(IMAGES / f"{name}.png", optimize=True)


def block(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    """A 3×3 convolution with its normalisation and activation."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def tensors(folder: Path, split: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns a split as the backbone takes it, with pixels from 0 to 1."""
    images, labels = read(folder, split)
    return torch.tensor(images).unsqueeze(1) / 255, torch.tensor(labels).long()


def backbone(folder: Path) -> None:
    """Trains a five-layer classifier whose penultimate layer has 256 features."""
    torch.manual_seed(0)
    net = nn.Sequential(
        block(1, 16, 2),
        block(16, 32, 1),
        block(32, 48, 2),
        block(48, 64, 2),
        nn.Conv2d(64, 256, 1, bias=False),
        nn.BatchNorm2d(256),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(256, len(CLASSES)),
    )
    x, y = tensors(folder, "train")
    optimiser = torch.optim.AdamW(net.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=EPOCHS * -(-len(x) // BATCH))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x)).split(BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(net(x[batch]), y[batch]))
            optimiser.step()
            schedule.step()
    net.eval()
    x, y = tensors(folder, "t10k")
    with torch.no_grad():
        print(f"backbone: test accuracy {(net(x).argmax(1) == y).float().mean():.3f}")
    torch.onnx.export(
        net,
        (x[:1],),
        ASSETS / "backbone.onnx",
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


def generator(folder: Path) -> None:
    """Runs `rmtfeat gan train`, with its defaults, on class folders of training images."""
    images, labels = read(folder, "train")
    with tempfile.TemporaryDirectory() as data:
        for label, name in enumerate(CLASSES):
            Path(data, name).mkdir()
            for i, image in enumerate(images[labels == label][:GENERATOR_PER_CLASS]):
                Image.fromarray(image).save(Path(data, name, f"{i:04d}.png"))
        train = ["gan", "train", "--data", data, "--out", str(ASSETS / "generator.onnx")]
        subprocess.run(["go", "run", "./cmd/rmtfeat", *train], cwd=ROOT, check=True)


def main() -> None:
    """Rebuilds the parts named on the command line, or all three."""
    parts = {"sample": sample, "backbone": backbone, "generator": generator}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the four .gz files of Fashion-MNIST")
    parser.add_argument("parts", nargs="*", help="sample, backbone or generator (default: all)")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for name in args.parts or parts:
        parts[name](args.folder)


if __name__ == "__main__":
    main()
