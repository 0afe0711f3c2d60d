"""Writes scikit-learn's answers for the tests of package transfer.

python tools/fixtures_transfer.py FIXTURES
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import LedoitWolf
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight

Array = NDArray[Any]


def scores(x: Array, y: Array, weights: Array, penalty: float, tested: Array) -> Array:
    """The probe's class scores: ridge on one-hot labels, less its value at the mean of the class means."""
    onehot = np.eye(y.max() + 1)[y]
    ridge = Ridge(alpha=penalty).fit(x[~tested], onehot[~tested], sample_weight=weights[~tested])
    centre = np.mean([x[~tested & (y == label)].mean(0) for label in np.unique(y)], axis=0)
    return np.asarray(ridge.predict(x[tested]) - ridge.predict(centre[None]))


def probe(x: Array, y: Array, groups: Array) -> dict[str, Any]:
    """Chooses the penalty under the weights of all the samples, then refits without each group under balanced ones."""
    weights = compute_sample_weight("balanced", y)
    unit = np.average(((x - np.average(x, axis=0, weights=weights)) ** 2).sum(1), weights=weights)
    labels = (np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)) * np.sqrt(weights)[:, None]

    def cross_validate(penalty: float, rebalanced: bool) -> tuple[float, Array]:
        held_out = np.zeros_like(labels)
        for group in np.unique(groups):
            tested, training = groups == group, weights.copy()
            if rebalanced:
                training[~tested] = compute_sample_weight("balanced", y[~tested])
            held_out[tested] = scores(x, y, training, unit * penalty, tested)
        weighted = held_out * np.sqrt(weights)[:, None]
        cosine = (weighted * labels).sum() / np.linalg.norm(weighted) / np.linalg.norm(labels)
        return 1 - cosine**2, held_out.argmax(1)

    penalty = min((2.0**step for step in range(-18, 13)), key=lambda tried: cross_validate(tried, False)[0])
    loss, predicted = cross_validate(penalty, True)
    return {
        "Loss": loss,
        "Penalty": penalty,
        "Predicted": predicted.tolist(),
        "Accuracy": balanced_accuracy_score(y, predicted),
        "Fitted": Ridge(alpha=unit * penalty)
        .fit(x, np.eye(y.max() + 1)[y], sample_weight=weights)
        .predict(x[::-1] / 2 + x / 2)
        .argmax(1)
        .tolist(),
    }


def measures(x: Array, y: Array) -> dict[str, float]:
    evidence = []
    for label in np.unique(y):
        model = BayesianRidge(fit_intercept=False, tol=1e-9, max_iter=2000)
        model.set_params(alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0).fit(x, (y == label) * 1.0)
        # The evidence is the Gaussian density of the labels, with the weights integrated out.
        covariance = x @ x.T / model.lambda_ + np.eye(len(y)) / model.alpha_
        quadratic = (y == label) @ np.linalg.solve(covariance, (y == label) * 1.0)
        evidence.append(-(quadratic + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2 / len(y))
    shrunk = LedoitWolf().fit(x)
    means = np.array([x[y == label].mean(0) for label in y]) - x.mean(0)
    singular = np.linalg.svd(x, compute_uv=False)
    shares = singular[singular > 1e-9] / singular.sum()
    return {
        "LogME": float(np.mean(evidence)),
        "HScore": float(np.trace(shrunk.precision_ @ means.T @ means) / (len(y) - 1) * (1 - shrunk.shrinkage_)),
        "RankMe": float(np.exp(-(shares * np.log(shares)).sum())),
    }


def main() -> None:
    out = Path(sys.argv[1], "transfer")
    out.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    digits, iris = load_digits(), load_iris()
    uneven = random.random(len(digits.target)) < 0.1 + 0.03 * digits.target
    wide = np.maximum(digits.data[:120] @ random.integers(-2, 3, (64, 300)), 0)
    for name, x, y, group_count in (
        ("small-folds", digits.data[uneven], digits.target[uneven], 12),
        ("large-folds", digits.data[uneven], digits.target[uneven], 3),
        ("wide", wide, digits.target[:120], 7),
        ("iris", iris.data, iris.target, 25),
    ):
        # Every group holds every class, so each group is one fold.
        groups = np.array([(y[:i] == y[i]).sum() for i in range(len(y))]) % group_count
        case = {"Rows": x.tolist(), "Labels": y.tolist(), "Groups": groups.tolist()}
        (out / f"{name}.json").write_text(json.dumps(case | probe(x, y, groups) | measures(x, y)))


if __name__ == "__main__":
    main()
