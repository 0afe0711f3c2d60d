"""Prints the time and peak memory of each command, on usual data and on ten times as much.

    python bench/commands.py PHOTOS LABELLED [--only TEXT]

LABELLED has class folders of about 5,000 distinct photos. The large features take 1 GB in --work.
"""

import tempfile
from pathlib import Path

from harness import Bench, Case, apart, arguments, run


def features(bench: Bench, n: int, p: int, k: int) -> str:
    """Return a file of made-up features."""
    path = bench.work / f"features-{n}-{p}-{k}.npz"
    if not path.exists():
        apart("analysis", "write_features", str(path), n, p, k)
    return str(path)


def commands(bench: Bench) -> dict[str, list[str]]:
    """Return the arguments of each row."""
    out, data = f"--out={bench.work}/report", f"--data={bench.args.labelled}"
    generator, baseline = str(bench.work / "generator.onnx"), f"--baseline={bench.work}/baseline.json"
    rows = {
        "demo": ["demo", out],
        "simulate": ["simulate", out],
        "inspect, ResNet-50": ["inspect", bench.model(Case("resnet50"))],
        "gan train": ["gan", "train", data, f"--out={generator}"],
        "gan sample": ["gan", "sample", generator, f"--out={tempfile.mkdtemp(dir=bench.work)}"],
        "gan lipschitz": ["gan", "lipschitz", generator],
    }
    for n, p, k in [(5_000, 1024, 10), (5_000, 2048, 50), (10_000, 2048, 100), (100_000, 2048, 1000)]:
        source, size = f"--features={features(bench, n, p, k)}", f"{n:,} × {p:,} in {k:,} classes"
        rows[f"analyze, {size}"] = ["analyze", source, out]
        if k >= 100:
            rows[f"rank, two of {size}"] = ["rank", source, source, out]
            rows[f"check --update, {size}"] = ["check", "--update", baseline, source, out]
            rows[f"check, {size}"] = ["check", baseline, source, out]
    return rows


def main() -> None:
    """Print the table."""
    parser = arguments(__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--only", default="", help="run the rows whose names hold this text")
    bench = Bench(parser.parse_args())
    print("\n| command | seconds | MB |\n|---|---|---|")
    for name, command in commands(bench).items():
        if bench.args.only in name:
            seconds, memory, _ = run([bench.rmtfeat, *command])
            print(f"| {name} | {seconds:.1f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
