"""Compares the accuracy of rmtfeat's clustering with scikit-learn's SpectralClustering, on labelled features.

    python bench/clustering.py RMTFEAT FEATURES.npz ...

scikit-learn runs at rmtfeat's bandwidth, and at its own default, gamma = 1.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import SpectralClustering
from sklearn.metrics.cluster import contingency_matrix


def accuracy(labels: np.ndarray, clusters: np.ndarray) -> float:
    """Returns the share of samples in their class's cluster, under the best matching."""
    table = contingency_matrix(labels, clusters)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rmtfeat")
    parser.add_argument("features", nargs="+", type=Path)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Graph is not fully connected")  # As it isn't at gamma = 1.
    print("| features | rmtfeat | scikit-learn, same bandwidth | scikit-learn, defaults |\n|---|---|---|---|")
    for path in args.features:
        with tempfile.TemporaryDirectory() as out:
            report = subprocess.check_output([args.rmtfeat, "analyze", "--features", path, "--out", out, "--json"])
        scores = [json.loads(report)["clustering"]["accuracy"]]
        with np.load(path) as data:
            x, labels = data["features"].astype(float), data["labels"]
        for gamma in (1 / (2 * x.var(0).sum()), 1):
            peer = SpectralClustering(len(set(labels)), gamma=gamma, random_state=0)
            scores.append(accuracy(labels, peer.fit_predict(x)))
        print(f"| {path.parent.name}, {path.stem} |", *(f"{100 * score:.1f}% |" for score in scores), flush=True)


if __name__ == "__main__":
    main()
