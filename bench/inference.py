"""Times `rmtfeat extract` against Pillow with ONNX Runtime, OpenVINO and PyTorch, as whole processes.

    python bench/inference.py PHOTOS [SUITE ...] [--images 1200] [--runs 3]

PHOTOS has class folders of JPEG files, which are repeated, as distinct files, to --images. A short trial finds each
peer's best batch and streams. Then rmtfeat and the fastest peer take turns, and the table gives medians.
Models, files and trials are kept in --work.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
CORES = os.cpu_count() or 1
TIMM = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vgg16": "vgg16.tv_in1k",
    "densenet121": "densenet121.tv_in1k",
    "mobilenetv3": "mobilenetv3_large_100.ra_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "convnext_tiny": "convnext_tiny.in12k_ft_in1k",
    "vit_small": "vit_small_patch16_224.augreg_in21k_ft_in1k",
}
# ONNX Runtime has no such switch, so it sits that suite out.
AVX2 = {"GODEBUG": "cpu.avx512f=off", "ONEDNN_MAX_CPU_ISA": "AVX2"}


@dataclass
class Case:
    """One row of a table."""

    model: str
    peers: tuple[str, ...] = ("onnxruntime", "openvino", "torch")
    size: int = 224
    bf16: bool = False
    photos: str = "photos"
    images: int | None = None
    environment: dict[str, str] = field(default_factory=dict)


SUITES = {
    "float32": [Case(m) for m in list(TIMM)[:4]],
    "bf16": [Case(m, ("openvino",), bf16=True) for m in list(TIMM)[:4]],
    "others": [Case(m, ("onnxruntime", "openvino")) for m in list(TIMM)[4:]],
    "avx2": [Case(m, ("openvino",), environment=AVX2) for m in list(TIMM)[:4]],
    "sizes": [
        Case("resnet50", ("onnxruntime", "openvino"), size=32),
        Case("resnet50", ("onnxruntime", "openvino"), size=518, images=100),
        Case("resnet50", ("onnxruntime",), images=20),
    ],
    "decoding": [Case("mean", ("none",)), Case("mean", ("none",), photos="12mp", images=40)],
}


def export(name: str, path: Path) -> None:
    """Write a network without its classifier. "mean" only averages the pixels."""
    import timm
    import torch

    pool = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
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


def run(command: list[str], case: Case) -> tuple[float, float, str]:
    """Return a process's seconds, peak megabytes and output."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS", "OMP_"))} | case.environment
    began = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


class Bench:
    """The work folder and what runs in it."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.work = args, args.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        subprocess.run(["go", "build", "-o", self.work, "../cmd/rmtfeat"], cwd=HERE, check=True)

    def folder(self, case: Case, count: int) -> str:
        return str(repeat(self.args.photos, self.work / f"{case.photos}-{count}", count, case.photos == "12mp"))

    def model(self, case: Case) -> str:
        path = self.work / f"{case.model}.onnx"
        if not path.exists():  # In a process of its own, as children inherit this one's peak memory.
            code = f"import inference, pathlib; inference.export({case.model!r}, pathlib.Path({str(path)!r}))"
            subprocess.run([sys.executable, "-W", "ignore", "-c", code], cwd=HERE, check=True)
        return str(path)

    def ours(self, case: Case, count: int) -> list[str]:
        command = [str(self.work / "rmtfeat"), "extract", "--no-cache", "--preprocess=imagenet", f"--size={case.size}"]
        command += ["--model", self.model(case), "--data", self.folder(case, count), f"--out={self.work}/ours.npz"]
        return command + ["--precision=bf16"] * case.bf16

    def peer(self, case: Case, count: int, peer: str, batch: int, streams: int) -> list[str]:
        model = TIMM[case.model] if peer == "torch" else self.model(case)
        command = [sys.executable, str(HERE / "peers.py"), peer, model, self.folder(case, count)]
        command += [f"{self.work}/peer.npy", f"--batch={batch}", f"--streams={streams}", f"--size={case.size}"]
        return command + ["--bf16"] * case.bf16

    def trial(self, case: Case, peer: str) -> tuple[float, int, int]:
        """Return a peer's best images a second, start-up left out, with its batch and streams."""
        key = [case.model, peer, case.size, case.bf16, case.photos, bool(case.environment)]
        kept = self.work / f"trial-{'-'.join(map(str, key))}.json"
        if not kept.exists():
            slow = case.model == "vgg16" or case.size > 224 or case.photos == "12mp"
            rates = [
                (float(run(self.peer(case, 24 if slow else 64, peer, *setting), case)[2].split()[-1]), *setting)
                for setting in [(1, CORES), (4 if case.size > 32 else 16, CORES), (8, 1)]
            ]
            kept.write_text(json.dumps(max(rates)))
        return tuple(json.loads(kept.read_text()))

    def row(self, case: Case) -> float:
        count = case.images or self.args.images
        trials = {peer: self.trial(case, peer) for peer in case.peers}
        best = max(trials, key=trials.__getitem__)
        commands = self.ours(case, count), self.peer(case, count, best, *trials[best][1:])
        turns = [[run(command, case)[:2] for command in commands] for _ in range(self.args.runs)]
        (ours, our_memory), (theirs, their_memory) = np.median(turns, axis=0)
        a, b = np.load(self.work / "ours.npz")["features"], np.load(self.work / "peer.npy")
        cosine = np.mean(np.sum(a * b, 1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))
        tried = ", ".join(f"{peer} {rate:.0f} ({batch}×{streams})" for peer, (rate, batch, streams) in trials.items())
        print(
            f"| {case.model}, {case.size} px, {count} {case.photos} | {count / ours:.1f} | {count / theirs:.1f} {best} "
            f"| {theirs / ours:.2f} | {our_memory:.0f} / {their_memory:.0f} | {cosine:.4f} | {tried} |",
            flush=True,
        )
        return float(theirs / ours)


def main() -> None:
    """Print a table for each suite."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("suites", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--images", type=int, default=1200)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=Path, default=HERE.parent / ".cache" / "bench")
    bench = Bench(parser.parse_intermixed_args())
    for suite in bench.args.suites:
        print(f"\n| {suite} | images/s | peer's | ratio | MB, ours / peer's | cosine | trials (batch×streams) |")
        print("|---" * 7 + "|")
        print(f"\ngeometric mean {statistics.geometric_mean([bench.row(case) for case in SUITES[suite]]):.2f}")


if __name__ == "__main__":
    main()
