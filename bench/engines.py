"""Times engines alone, on noise and with start-up left out: a DCGAN against the peers, and ResNet-18 against onnx-go.

python bench/engines.py PHOTOS [--runs 3]
"""

import statistics
import sys
import warnings
from pathlib import Path

import torch
import torchvision
from harness import CORES, HERE, Bench, Case, arguments, rate

sys.path.append(str(HERE.parent / "tools"))
from fixtures_generators import dcgan


def export(network: torch.nn.Module, shape: tuple[int, ...], opset: int, path: Path) -> str:
    """Write a network with random weights and a free batch."""
    example, free = (torch.zeros(1, *shape),), {"x": {0: "n"}}
    torch.onnx.export(
        network.eval(), example, path, opset_version=opset, dynamo=False, input_names=["x"], dynamic_axes=free
    )
    return str(path)


def row(name: str, ours: list[str], peers: list[tuple[str, list[str]]], runs: int) -> None:
    """Print our median rate beside that of the fastest of some peers and their settings."""
    best, peer = max(peers, key=lambda named: rate(named[1]))
    turns = [(rate(ours), rate(peer)) for _ in range(runs)]
    mine, theirs = (statistics.median(side) for side in zip(*turns, strict=True))
    print(f"| {name} | {mine:.1f} | {theirs:.1f} {best} | {mine / theirs:.2f} |", flush=True)


def main() -> None:
    """Print the table."""
    warnings.simplefilter("ignore")
    bench = Bench(arguments(__doc__).parse_args())
    engine, files = str(bench.work / "engine"), bench.folder(Case("dcgan"), 1200)
    print("\n| engine alone | samples/s | peer's | ratio |\n|---|---|---|---|")
    generator = export(dcgan(), (100, 1, 1), 17, bench.work / "dcgan.onnx")
    peers = [
        (peer, [*bench.peer(Case("dcgan", float32=True), files, peer, *setting), "--latent=100"])
        for peer in ("onnxruntime", "openvino")
        for setting in [(1, CORES), (8, CORES), (32, CORES), (32, 1)]
    ]
    row("dcgan", [engine, generator], peers, bench.args.runs)
    resnet = export(torchvision.models.resnet18(), (3, 224, 224), 9, bench.work / "resnet18-opset9.onnx")
    row("resnet18", [engine, resnet], [("onnx-go", [engine, "-onnx-go", "-for=5s", resnet])], bench.args.runs)


if __name__ == "__main__":
    main()
