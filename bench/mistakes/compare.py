"""Plants wrong labels, and compares how well rmtfeat and cleanlab rank them on the same features.

    pip install cleanlab==2.9.0
    python bench/mistakes/compare.py FOLDER...

Each folder is one data set, with a feature file for each backbone. Of 1,000 images, a tenth get another label: a random
one ("uniform"), or always the next class ("paired"). The table gives the average precision, as a mean over backbones.

cleanlab ranks by five-fold probabilities. "Default" is its default: logistic regression as scikit-learn sets it, and
self-confidence. "Tuned" takes the penalty with the least held-out loss, with each of its two usual scores.
"""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from cleanlab.count import estimate_cv_predicted_probabilities
from cleanlab.rank import get_label_quality_scores
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

IMAGES, WRONG = 1000, 0.1
STRENGTHS = (0.25, 1.0, 4.0, 16.0, 64.0)


def probabilities(x: np.ndarray, y: np.ndarray, strength: float) -> np.ndarray:
    return estimate_cv_predicted_probabilities(x, y, LogisticRegression(C=strength), seed=0)


def loss(held_out: np.ndarray, y: np.ndarray) -> float:
    return float(-np.log(held_out[np.arange(len(y)), y]).mean())


def cleanlab(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    unit = x - x.mean(0)
    unit /= np.sqrt((unit**2).sum(1).mean())
    tuned = probabilities(unit, y, STRENGTHS[0])
    for strength in STRENGTHS[1:]:
        trial = probabilities(unit, y, strength)
        if loss(trial, y) > loss(tuned, y):
            break
        tuned = trial
    return {
        "cleanlab, default": -get_label_quality_scores(y, probabilities(x, y, 1.0)),
        "tuned, self-confidence": -get_label_quality_scores(y, tuned),
        "tuned, margin": -get_label_quality_scores(y, tuned, method="normalized_margin"),
    }


def compare(program: Path, path: Path, noise: str, seed: int) -> dict[str, float]:
    data, random = np.load(path), np.random.default_rng(seed)
    rows = random.permutation(len(data["labels"]))[:IMAGES]
    x, truth = data["features"][rows], data["labels"][rows]
    classes, wrong = truth.max() + 1, random.permutation(len(rows)) < WRONG * len(rows)
    shift = random.integers(1, classes, len(rows)) if noise == "uniform" else 1
    y = np.where(wrong, (truth + shift) % classes, truth)
    planted = program.with_name("planted.npz")
    np.savez(planted, features=x, labels=y)
    ours = np.array(subprocess.check_output([program, planted], text=True).split(), dtype=float)
    return {name: average_precision_score(wrong, s) for name, s in ({"rmtfeat": ours} | cleanlab(x, y)).items()}


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    results: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as work:
        program = Path(work, "mistakes")
        subprocess.run(["go", "build", "-o", program, "."], cwd=Path(__file__).parent, check=True)
        for noise in ("uniform", "paired"):
            for folder in map(Path, sys.argv[1:]):
                for seed, path in enumerate(sorted(folder.glob("*.npz"))):
                    results[noise, folder.name].append(compare(program, path, noise, seed))
            results[noise, "all"] = [run for key, runs in results.items() if key[0] == noise for run in runs]
    names = list(results["uniform", "all"][0])
    print("| noise | set | " + " | ".join(names) + " | runs in which rmtfeat beats all three |")
    print("|---" * (len(names) + 3) + "|")
    for (noise, name), runs in results.items():
        means = " | ".join(f"{np.mean([run[method] for run in runs]):.3f}" for method in names)
        wins = sum(run["rmtfeat"] >= max(run.values()) for run in runs)
        print(f"| {noise} | {name} | {means} | {wins} of {len(runs)} |")


if __name__ == "__main__":
    main()
