"""Measures the candidates for models.Shortlist: what a linear probe gets from each, and what each costs.

    python bench/shortlist.py FOLDER... [--images 400]

Each FOLDER has class folders. An accuracy is balanced, and is the mean over 30 random choices of the labelled
images, tested on the rest. The cost is CPU time, start-up included, so other work on the machine changes it little.
"""

import argparse
import resource
import subprocess
from pathlib import Path

import numpy as np
from harness import HERE, run
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score

CANDIDATES = [
    "timm/mobilenetv3_small_100.lamb_in1k",
    "timm/mobilenetv3_large_100.ra_in1k",
    "timm/efficientnet_b0.ra_in1k",
    "timm/resnet18.a1_in1k",
    "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k",
    "timm/densenet121.ra_in1k",
    "timm/resnet50.a1_in1k",
    "microsoft/resnet-50",
    "timm/vit_small_patch16_224.augreg_in21k_ft_in1k",
    "timm/convnext_tiny.in12k_ft_in1k",
    "facebook/dinov2-small",
]
LABELS_PER_CLASS = (5, 20)


def accuracy(x: np.ndarray, labels: np.ndarray, per_class: int) -> float:
    """Return the percentage that ridge regression gets right, with its penalty chosen by leaving one out."""
    rng, scores = np.random.default_rng(0), []
    penalties = x.var(0).sum() * np.logspace(-2, 1, 7)
    for _ in range(30):
        train = np.zeros(len(labels), bool)
        for label in np.unique(labels):
            train[rng.choice(np.flatnonzero(labels == label), per_class, replace=False)] = True
        probe = RidgeClassifierCV(alphas=penalties).fit(x[train], labels[train])
        scores.append(balanced_accuracy_score(labels[~train], probe.predict(x[~train])))
    return 100 * float(np.mean(scores))


def cpu_seconds(command: list[str]) -> float:
    """Run a command, and return the CPU time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    """Print a row for each candidate."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--images", type=int, default=400, help="from each folder")
    parser.add_argument("--model", action="append", help="in place of the candidates")
    parser.add_argument("--work", type=Path, default=HERE.parent / ".cache" / "bench")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    subprocess.run(["go", "build", "-o", work, "../cmd/rmtfeat"], cwd=HERE, check=True)
    columns = [f"{folder.name}, {count}" for folder in args.folders for count in LABELS_PER_CLASS]
    print("model", *columns, "mean", "CPU ms an image", sep=" | ")
    for model in args.model or CANDIDATES:
        accuracies, seconds, images = [], 0.0, 0
        for folder in args.folders:
            per_class = args.images // sum(path.is_dir() for path in folder.iterdir())
            out = work / "shortlist.npz"
            command = [str(work / "rmtfeat"), "extract", "--no-cache", "--threads=1", f"--model=hf:{model}"]
            seconds += cpu_seconds([*command, f"--data={folder}", f"--max-per-class={per_class}", f"--out={out}"])
            with np.load(out) as file:
                accuracies += [accuracy(file["features"].astype(float), file["labels"], n) for n in LABELS_PER_CLASS]
                images += len(file["labels"])
        row = [*accuracies, np.mean(accuracies), 1000 * seconds / images]
        print(model, *(f"{value:.1f}" for value in row), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
