"""Scores feature files with scikit-learn's logistic regression: the reference of the ranking benchmark.

    python bench/transfer/logistic.py WORK FOLDER...

The score is the 5-fold balanced accuracy on all the images, at the best of a few penalties. Each tap of a
file that has several is scored alone.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

STRENGTHS = (4.0, 16.0, 64.0, 256.0, 1024.0)


def layers(path: Path) -> dict[str, np.ndarray]:
    data = np.load(path)
    x, taps = data["features"], json.loads(str(data["rmtfeat"])).get("taps", [])
    return {f"{path.stem}-{i}": x[:, t["offset"] :][:, : t["width"]] for i, t in enumerate(taps)} or {path.stem: x}


def score(x: np.ndarray, y: np.ndarray) -> float:
    x = x - x.mean(0)
    x /= np.sqrt((x**2).sum(1).mean())
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(x, y))
    models = [LogisticRegression(class_weight="balanced", warm_start=True, max_iter=300) for _ in folds]
    best = 0.0
    for strength in STRENGTHS:
        predicted = np.empty_like(y)
        for model, (train, test) in zip(models, folds, strict=True):
            predicted[test] = model.set_params(C=strength).fit(x[train], y[train]).predict(x[test])
        accuracy = float(balanced_accuracy_score(y, predicted))
        if accuracy < best:
            break
        best = accuracy
    return best


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    for folder in map(Path, sys.argv[2:]):
        for path in sorted(folder.glob("*.npz")):
            for name, x in layers(path).items():
                out = Path(sys.argv[1], folder.name, f"{name}-logistic.json")
                if not out.exists():
                    out.parent.mkdir(parents=True, exist_ok=True)
                    out.write_text(f"{score(x, np.load(path)['labels'])}\n")


if __name__ == "__main__":
    main()
