"""What the benchmarks share: their models, their folders of photos, and the peers at their best settings."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
CORES = os.cpu_count() or 1
TIMM = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vgg16": "vgg16.tv_in1k",
    "densenet121": "densenet121.ra_in1k",
    "mobilenetv3": "mobilenetv3_large_100.ra_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "convnext_tiny": "convnext_tiny.in12k_ft_in1k",
    "vit_small": "vit_small_patch16_224.augreg_in21k_ft_in1k",
    "mobilenetv3_small": "mobilenetv3_small_100.lamb_in1k",
    "vit_tiny": "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
}


@dataclass
class Case:
    """One row of a table."""

    model: str
    peers: tuple[str, ...] = ("onnxruntime", "openvino")
    size: int = 224
    float32: bool = False
    photos: str = "photos"
    images: int = 300


def export(name: str, path: str) -> None:
    """Write a network without its classifier. "mean" only averages the pixels."""
    import timm
    import torch

    pool = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    if name == "dinov2_small":
        from transformers import AutoModel

        model = AutoModel.from_pretrained("facebook/dinov2-small")
        model.register_forward_hook(lambda _module, _inputs, outputs: outputs.pooler_output)
    else:
        model = pool if name == "mean" else timm.create_model(TIMM[name], pretrained=True, num_classes=0)
    free = {0: "n", 2: "height", 3: "width"} if name == "resnet50" else {0: "n"}
    example = (torch.zeros(2, 3, 224, 224),)
    torch.onnx.export(
        model.eval(), example, path, opset_version=17, dynamo=False, input_names=["x"], dynamic_axes={"x": free}
    )


def repeat(source: Path, folder: Path, count: int, large: bool) -> Path:
    """Fill a folder with so many distinct files. Bytes after a JPEG's end don't change its picture."""
    files = sorted(source.glob("*/*.jpg"))
    for i in range(0 if folder.exists() else count):
        file = files[i * 7 % len(files)]
        copy = folder / file.parent.name / f"{i:05}.jpg"
        copy.parent.mkdir(parents=True, exist_ok=True)
        if large:
            Image.open(file).resize((4000, 3000), Image.Resampling.BICUBIC).save(copy, quality=92)
        else:
            shutil.copyfile(file, copy)
        with copy.open("ab") as out:
            out.write(str(i).encode())
    return folder


def run(command: list[str], extra: dict[str, str] | None = None) -> tuple[float, float, str]:
    """Return the seconds, peak megabytes and output of a process, run with some extra variables."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS", "OMP_"))} | (extra or {})
    began = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def apart(module: str, function: str, *values: str | int) -> None:
    """Call a function in a process of its own, as the timed children inherit this one's peak memory."""
    code = f"import {module}; {module}.{function}(*{values!r})"
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], cwd=HERE, check=True)


def rate(command: list[str], extra: dict[str, str] | None = None) -> float:
    """Return the number that a process prints last."""
    return float(run(command, extra)[2].split()[-1])


def arguments(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the arguments that Bench needs."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=Path, default=HERE.parent / ".cache" / "bench")
    return parser


class Bench:
    """The work folder and what runs in it."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.work = args, args.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        subprocess.run(["go", "build", "-o", self.work, "../cmd/rmtfeat", "./engine"], cwd=HERE, check=True)
        self.rmtfeat = str(self.work / "rmtfeat")

    def folder(self, case: Case, count: int) -> str:
        return str(repeat(self.args.photos, self.work / f"{case.photos}-{count}", count, case.photos == "12mp"))

    def model(self, case: Case) -> str:
        path = self.work / f"{case.model}.onnx"
        if not path.exists():
            apart("harness", "export", case.model, str(path))
        return str(path)

    def ours(self, case: Case, data: str) -> list[str]:
        command = [self.rmtfeat, "extract", "--no-cache", "--preprocess=imagenet", f"--size={case.size}"]
        command += ["--model", self.model(case), "--data", data, f"--out={self.work}/ours.npz"]
        return command + ["--precision=float32"] * case.float32

    def peer(self, case: Case, data: str, peer: str, batch: int, streams: int) -> list[str]:
        command = [sys.executable, str(HERE / "peers.py"), peer, self.model(case), data]
        command += [f"{self.work}/peer.npy", f"--batch={batch}", f"--streams={streams}", f"--size={case.size}"]
        return command + ["--float32"] * case.float32

    def trial(
        self, case: Case, peer: str, seconds: float = 1, environment: dict[str, str] | None = None
    ) -> tuple[float, int, int]:
        """Return a peer's images a second, start-up left out, at its best batch and streams."""
        command = [*self.peer(case, self.folder(case, case.images), peer, 1, 1), "--tune", f"--seconds={seconds}"]
        batch, streams, speed = run(command, environment)[2].split()[-3:]
        return float(speed), int(batch), int(streams)

    def fastest(self, case: Case, data: str) -> tuple[str, list[str]]:
        """Return the name of the fastest peer, and its command at its best settings."""
        (_, batch, streams), best = max((self.trial(case, peer), peer) for peer in case.peers)
        return best, self.peer(case, data, best, batch, streams)
