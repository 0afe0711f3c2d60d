"""Times `rmtfeat rank --data` against extracting its shortlist with the fastest peer and fitting scikit-learn.

    python bench/ranking.py PHOTOS [--images 2000] [--runs 1]

PHOTOS has class folders of distinct JPEG photos, and the shortlist must have been downloaded. The peers run at their
default precision and best settings, and give only the penultimate layer. Their start-up, the export of
their models and the search for their settings are left out. scikit-learn cross-validates one logistic regression on
5 folds.
"""

import json
import shutil
import statistics
import time
from pathlib import Path

import numpy as np
from harness import Bench, Case, arguments, rate, run

SHORTLIST = ("mobilenetv3_small", "efficientnet_b0", "vit_tiny", "vit_small", "convnext_tiny", "dinov2_small")


def sample(photos: Path, folder: Path, count: int) -> Path:
    """Fill a folder with so many of the photos, evenly spaced."""
    files = sorted(photos.glob("*/*.jpg"))
    for i in range(0 if folder.exists() else min(count, len(files))):
        file = files[i * len(files) // min(count, len(files))]
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.parent.name / file.name)
    return folder


def fit(features: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Return the seconds that scikit-learn takes to score features, and their balanced accuracy."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    began = time.perf_counter()
    probe = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    accuracy = cross_val_score(probe, features, labels, scoring="balanced_accuracy").mean()
    return time.perf_counter() - began, float(accuracy)


def with_peers(bench: Bench, data: Path) -> float:
    """Return the seconds that the peers take, and print them by model."""
    labels, total = np.array([path.parent.name for path in sorted(data.glob("*/*"))]), 0.0
    for name in SHORTLIST:
        peer, command = bench.fastest(Case(name), str(data))
        extracting = len(labels) / rate(command)
        fitting, accuracy = fit(np.load(bench.work / "peer.npy"), labels)
        print(f"{name}: {peer} {extracting:.1f} s, scikit-learn {fitting:.1f} s, accuracy {accuracy:.1%}", flush=True)
        total += extracting + fitting
    return total


def with_rmtfeat(bench: Bench, data: Path) -> float:
    """Return the seconds that `rank` takes, and print the images that it ran each candidate on, best first."""
    out = bench.work / "report"
    seconds = run([bench.rmtfeat, "rank", "--no-cache", f"--data={data}", f"--out={out}"], {"HF_HUB_OFFLINE": "1"})[0]
    for candidate in json.loads((out / "report.json").read_text())["ranking"]:
        print(f"{candidate['name']}: accuracy {candidate['accuracy']:.1%} on {candidate['samples']}", flush=True)
    return seconds


def main() -> None:
    """Print both sides' times and choices."""
    parser = arguments(__doc__)
    parser.add_argument("--images", type=int, default=2000)
    parser.set_defaults(runs=1)
    bench = Bench(parser.parse_args())
    args = bench.args
    data = sample(args.photos, bench.work / f"rank-{args.photos.name}-{args.images}", args.images)
    turns = [(with_rmtfeat(bench, data), with_peers(bench, data)) for _ in range(args.runs)]
    ours, theirs = (statistics.median(side) for side in zip(*turns, strict=True))
    print(f"\nrmtfeat {ours:.0f} s, peers {theirs:.0f} s: {theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
