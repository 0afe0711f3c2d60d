"""Times `rmtfeat rank` on five backbones against extracting them all with the fastest peer and running LogME.

    python bench/ranking.py PHOTOS LABELLED [--runs 3]

PHOTOS serves for the peers' trials, as in inference.py. LABELLED has class folders of about 5,000 distinct photos.
"""

import json
import statistics
import time
from pathlib import Path

import numpy as np
from harness import Bench, Case, arguments, run

BACKBONES = ("resnet18", "resnet50", "densenet121", "mobilenetv3", "efficientnet_b0")


def logme(x: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean log evidence of the classes' indicators, by MacKay's iteration on all of them at once."""
    n, y = len(x), (labels[:, None] == np.unique(labels)).astype(float)
    values, vectors = np.linalg.eigh(x.T @ x)
    values, squares, t = values[:, None].clip(0), (vectors.T @ (x.T @ y)) ** 2, np.ones(y.shape[1])
    for _ in range(50):
        weights, used = squares / (values + t) ** 2, (values / (values + t)).sum(0)
        t = used * (y.sum(0) - (weights * (values + 2 * t)).sum(0)) / (weights.sum(0) * (n - used))
    unexplained = y.sum(0) - (squares / (values + t)).sum(0)
    return float(-np.mean(np.log(2 * np.pi * np.e * unexplained / n) + np.log1p(values / t).sum(0) / n) / 2)


def with_peers(bench: Bench, data: Path) -> tuple[float, str]:
    """Return the seconds that the peers take, and their choice."""
    labels = np.array([path.parent.name for path in sorted(data.glob("*/*"))])
    commands = {name: bench.fastest(Case(name, ("onnxruntime", "openvino")), str(data))[1] for name in BACKBONES}
    began, scores = time.perf_counter(), {}
    for name, command in commands.items():
        run(command)
        scores[name] = logme(np.load(bench.work / "peer.npy").astype(float), labels)
    return time.perf_counter() - began, max(scores, key=scores.__getitem__)


def with_rmtfeat(bench: Bench, data: Path) -> tuple[float, str]:
    """Return the seconds that `rank` takes, and the images that it ran each candidate on, best first."""
    out = bench.work / "report"
    command = [bench.rmtfeat, "rank", "--no-cache", "--preprocess=imagenet", f"--data={data}", f"--out={out}"]
    seconds = run(command + [f"--model={bench.model(Case(name))}" for name in BACKBONES])[0]
    ranking = json.loads((out / "report.json").read_text())["ranking"]
    return seconds, ", ".join(f"{candidate['name']} on {candidate['samples']}" for candidate in ranking)


def main() -> None:
    """Print both sides' times and choices."""
    parser = arguments(__doc__)
    parser.add_argument("labelled", type=Path)
    bench = Bench(parser.parse_args())
    turns = [[side(bench, bench.args.labelled) for side in (with_rmtfeat, with_peers)] for _ in range(bench.args.runs)]
    ours, theirs = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
    print(f"\nrmtfeat {ours:.0f} s ({turns[0][0][1]})\npeers {theirs:.0f} s ({turns[0][1][1]})")
    print(f"{theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
