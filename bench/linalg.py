"""Times rmtfeat's product, Cholesky factor and symmetric eigensolver against NumPy's, in float64 on all cores.

    python bench/linalg.py [--orders 512 1000 ...] [--runs 3]

The two take turns. A turn repeats the operation for half a second and keeps the median time.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Let OpenBLAS choose its own kernels and use every core.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.pop("OPENBLAS_NUM_THREADS", None)
os.environ.pop("OMP_NUM_THREADS", None)

import numpy as np

OPERATIONS: dict[str, Callable[[np.ndarray, np.ndarray], object]] = {
    "product": np.matmul,
    "cholesky": lambda a, _: np.linalg.cholesky(a),
    "eigenvectors": lambda a, _: np.linalg.eigh(a),
    "eigenvalues": lambda a, _: np.linalg.eigvalsh(a),
}


def time_numpy(operation: str, a: np.ndarray, x: np.ndarray) -> float:
    times: list[float] = []
    while sum(times) < 0.5:
        before = time.perf_counter()
        OPERATIONS[operation](a, x)
        times.append(time.perf_counter() - before)
    time.sleep(0.3)  # OpenBLAS's threads spin for a while, which would slow the other side.
    return statistics.median_low(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--orders", type=int, nargs="+", default=[512, 1000, 1024, 2000, 2048, 4096])
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "linalg")
        subprocess.run(["go", "build", "-o", program, "."], cwd=Path(__file__).with_suffix(""), check=True)
        print(f"| operation | order | rmtfeat, ms | NumPy {np.__version__}, ms | time over NumPy's |")
        print("|---|---|---|---|---|")
        for n in args.orders:
            x = np.random.default_rng(0).normal(size=(n, n))
            a = x @ x.T + np.eye(n)
            for operation in OPERATIONS:
                command = [str(program), "-operation", operation, "-order", str(n)]
                turns = [
                    (time_numpy(operation, a, x), float(subprocess.check_output(command))) for _ in range(args.runs)
                ]
                theirs, ours = 1000 * np.median(turns, axis=0)
                print(f"| {operation} | {n} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
