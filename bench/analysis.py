"""Times `rmtfeat analyze --features` against analysis_peer.py, whole processes in turn, and compares their numbers.

    python bench/analysis.py RMTFEAT [--features F.npz] [--runs 3]

The features must have classes of equal size and over 1,536 dimensions. Without any, it draws 5,000 × 2,048 in
ten classes, with the power-law spectrum of a network's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# The peer's OpenBLAS chooses its own kernels. Its k-means is fastest on one thread at these sizes.
PEER_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "OMP_"))}
PEER_ENVIRONMENT |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": str(os.cpu_count())}


def write_features(path: Path | str, n: int = 5000, p: int = 2048, k: int = 10) -> None:
    rng, labels = np.random.default_rng(0), np.arange(n) % k
    x = rng.standard_normal((n, p), np.float32) + 0.3 * rng.standard_normal((k, p), np.float32)[labels]
    x *= np.arange(1, p + 1) ** -0.45
    np.savez(path, features=np.maximum(x @ rng.standard_normal((p, p), np.float32), 0), labels=labels)


def run(command: list[str]) -> tuple[float, dict]:
    before = time.perf_counter()
    output = subprocess.check_output(command, env=PEER_ENVIRONMENT)
    return time.perf_counter() - before, json.loads(output)


def compare(ours: dict, peer: dict) -> None:
    """Prints both sides' numbers. Those of held-out samples differ by the noise of different splits."""

    def mean(*path: str | int) -> np.ndarray:
        values = peer["rotations"]
        for step in path:
            values = [value[step] for value in values]
        return np.mean(values, 0)

    held, gram = ours["clustering"]["held_out"], ours["gram"]
    rows = [("probe accuracy", ours["probe"]["accuracy"], peer["probe"]["accuracy"])]
    rows += [(f"clustering {name}", ours["clustering"][name], value) for name, value in peer["clustering"].items()]
    rows += [(f"held out, {name}", held[name], mean("kernels", "gaussian", name)) for name in ("observed", "predicted")]
    rows += [("held out, twin", held["gaussian"], mean("gaussian"))]
    rows += [("Taylor error", ours["taylor"]["error"], mean("kernels", "gaussian", "error"))]
    for i in (0, -1):
        point = gram["resolvent"][i]
        for name in ("delta", "omega"):
            title, norm = f"norm of {name} at z = {point['z']:g}", np.linalg.norm
            rows += [(f"{title}, predicted", norm(point[name]), norm(mean(name, i)))]
            rows += [(f"{title}, observed", norm(point[f"{name}_observed"]), norm(mean("seen", name, i)))]
    for j, spike in enumerate(gram["spikes"][:3]):
        rows += [(f"spike {j + 1}, predicted", spike["predicted"], mean("spikes", j))]
        rows += [(f"spike {j + 1}, observed", spike["observed"], mean("seen", "values", j))]
    print("| number | rmtfeat | peer |\n|---|---|---|")
    for name, mine, theirs in rows:
        print(f"| {name} | {mine:.3f} | {theirs:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rmtfeat")
    parser.add_argument("--features", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        features = args.features or Path(out, "features.npz")
        if not args.features:
            write_features(features)
        ours = [args.rmtfeat, "analyze", "--features", str(features), "--out", out, "--json"]
        peer = [sys.executable, str(Path(__file__).with_name("analysis_peer.py")), str(features)]
        turns = [(run(ours), run(peer)) for _ in range(args.runs)]
    compare(turns[0][0][1], turns[0][1][1])
    mine, theirs = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
    print(f"\nrmtfeat {mine:.1f} s, peer {theirs:.1f} s: {theirs / mine:.2f} times as fast")


if __name__ == "__main__":
    main()
