"""Times extract, fit, predict and select through the command and the library, on 50 images and on many.

    python bench/workflow.py MANY

MANY has class folders of 50,000 distinct images. The network is small, so that rmtfeat's own work shows.
"""

import os
import subprocess
from pathlib import Path

from harness import HERE, Bench, arguments, rate, run
from ranking import sample

MODEL = "timm/mobilenetv3_small_100.lamb_in1k:64px"


def without_classes(source: Path, folder: Path) -> Path:
    """Fill a folder with links to the images."""
    if not folder.exists():
        folder.mkdir()
        for file in source.glob("*/*"):
            (folder / f"{file.parent.name}-{file.name}").symlink_to(file.resolve())
    return folder


def main() -> None:
    """Print the table."""
    bench = Bench(arguments(__doc__).parse_args())
    work, many = bench.work, bench.args.photos
    subprocess.run(["go", "build", "-o", work, "./library"], cwd=HERE, check=True)
    os.environ["HF_HUB_OFFLINE"] = "1"
    print("| job | images | command, s | MB | library, s |\n|---|---|---|---|---|")
    for data, budget in (sample(many, work / "few", 50), 10), (many, 1000):
        count = sum(1 for _ in data.glob("*/*"))
        pool, classifier = without_classes(data, work / f"pool-{count}"), str(work / "classifier.onnx")
        fresh, features = ["--no-cache", f"--model={MODEL}"], f"--out={work}/ours.npz"
        jobs = [
            ("extract", ["extract", *fresh, features], [], data),
            ("extract --layer auto", ["extract", *fresh, "--layer=auto", features], ["auto", MODEL], data),
            ("fit", ["fit", *fresh, f"--out={classifier}"], ["fit", MODEL], data),
            ("predict", ["predict", f"--model={classifier}", f"--out={work}/all.csv"], ["predict", classifier], data),
            (
                f"select --budget {budget}",
                ["select", *fresh, f"--budget={budget}", f"--out={work}/to-label.csv"],
                [f"-budget={budget}", "select", MODEL],
                pool,
            ),
        ]
        for name, command, call, images in jobs:
            seconds, megabytes, _ = run([bench.rmtfeat, *command, f"--data={images}"])
            library = f"{rate([str(work / 'library'), *call, str(images)]):.2f}" if call else ""
            print(f"| `{name}` | {count:,} | {seconds:.2f} | {megabytes:.0f} | {library} |", flush=True)


if __name__ == "__main__":
    main()
