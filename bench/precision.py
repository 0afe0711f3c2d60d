"""Compares the default precision with float32, and prints Markdown.

    python bench/precision.py LABELLED MODEL ... [--per-class 170]

LABELLED has class folders, and each MODEL is as `--model` takes it. For each the table gives the relative l2 error of
the images' vectors and the probe's accuracy. It stops if `check --same-space` fails between the two precisions.
"""

import json
from pathlib import Path

import numpy as np
from harness import Bench, arguments, run


def row(bench: Bench, model: str) -> None:
    """Print one model's figures."""
    vectors, accuracies, check = [], [], [bench.rmtfeat, "check", f"--out={bench.work}/report"]
    for precision in ("float32", "int16"):
        file, baseline = bench.work / f"{precision}.npz", bench.work / f"{precision}.json"
        extract = [bench.rmtfeat, "extract", "--no-cache", f"--model={model}", f"--precision={precision}"]
        run([*extract, f"--data={bench.args.photos}", f"--max-per-class={bench.args.per_class}", f"--out={file}"])
        baseline.unlink(missing_ok=True)
        run([*check, f"--features={file}", f"--baseline={baseline}", "--update"])
        vectors.append(np.load(file)["features"].astype(float))
        accuracies.append(100 * json.loads(baseline.read_text())["accuracy"])
    run([*check, f"--features={bench.work}/int16.npz", f"--baseline={bench.work}/float32.json", "--same-space"])
    errors = np.linalg.norm(vectors[1] - vectors[0], axis=1) / np.linalg.norm(vectors[0], axis=1)
    print(
        f"| {Path(model).name} | {len(errors)} | {errors.mean():.4f} | {errors.max():.4f} "
        f"| {accuracies[0]:.2f} | {accuracies[1] - accuracies[0]:+.2f} |",
        flush=True,
    )


def main() -> None:
    """Print the table."""
    parser = arguments(__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--per-class", type=int, default=170)
    bench = Bench(parser.parse_args())
    print("| model | images | mean error | largest | accuracy in float32, % | change, points |\n" + "|---" * 6 + "|")
    for model in bench.args.models:
        row(bench, model)


if __name__ == "__main__":
    main()
