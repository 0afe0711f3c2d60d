"""Run files from `rmtfeat fit` on other runtimes, and compare them with `rmtfeat predict`.

    python bench/classifier.py RMTFEAT TRAIN NEW MODEL...

TRAIN and NEW are folders of JPEG photos, the first with classes. For the same pixels, each new photo is saved as a PNG
of the size that the file resizes to, which leaves only the crop. The pixels for the other runtimes come from the
Python code in docs/classifier.md, so the last columns show that code on the photos as they are.
"""

import contextlib
import csv
import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import openvino
from PIL import Image

GUIDE = Path(__file__).resolve().parents[1] / "docs" / "classifier.md"
PHOTOS = 100


def run_guide() -> dict[str, Any]:
    """Run the guide's Python code in the current folder, and return its names."""
    names: dict[str, Any] = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[0], names)
    return names


def predict(binary: Path, folder: str, classes: list[str], *flags: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the column of each image's label, and its confidence."""
    subprocess.run(
        [binary, "predict", "--model", "classifier.onnx", "--data", folder, *flags], check=True, capture_output=True
    )
    with Path("predictions.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["path"])
    return np.array([classes.index(row["label"]) for row in rows]), np.array([float(row["confidence"]) for row in rows])


def compare(binary: Path, train: Path, photos: list[Path], model: str) -> list[str]:
    subprocess.run(
        [binary, "fit", "--model", model, "--data", train, "--max-per-class", "40"], check=True, capture_output=True
    )
    onnx.checker.check_model("classifier.onnx", full_check=True)
    shutil.copy(photos[0], "photo.jpg")
    guide = run_guide()
    for folder in ("exact", "photos"):
        Path(folder).mkdir()
    for i, photo in enumerate(photos):
        shutil.copy(photo, f"photos/{i:04}.jpg")
        Image.open(photo).convert("RGB").resize(
            (guide["resize"]["resize_width"], guide["resize"]["resize_height"])
        ).save(f"exact/{i:04}.png")

    def batch(folder: str) -> np.ndarray:
        return np.stack([guide["pixels"](path) for path in sorted(Path(folder).iterdir())])

    def gaps(probabilities: np.ndarray, ours: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        return np.asarray(np.abs(probabilities[np.arange(len(photos)), ours[0]] - ours[1]))

    def agreeing(probabilities: np.ndarray, ours: tuple[np.ndarray, np.ndarray]) -> str:
        return f"{(probabilities.argmax(1) == ours[0]).sum()} of {len(photos)}"

    classes, session = guide["classes"], guide["session"]
    runtime = session.run(["probabilities"], {"image": batch("exact")})[0]
    vino = openvino.Core().compile_model("classifier.onnx", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(batch("exact"))[
        "probabilities"
    ]
    full, default = predict(binary, "exact", classes, "--precision", "float32"), predict(binary, "exact", classes)
    pillow, from_jpeg = (
        session.run(["probabilities"], {"image": batch("photos")})[0],
        predict(binary, "photos", classes),
    )
    return [
        model,
        f"{gaps(runtime, full).max():.1e}",
        f"{gaps(vino, full).max():.1e}",
        f"{gaps(runtime, default).max():.1e}",
        agreeing(runtime, default),
        f"{gaps(pillow, from_jpeg).mean():.4f}, at most {gaps(pillow, from_jpeg).max():.3f}",
        agreeing(pillow, from_jpeg),
    ]


def main() -> None:
    binary, train, new = (Path(argument).resolve() for argument in sys.argv[1:4])
    photos = sorted(new.rglob("*.jpg"))
    photos = photos[:: max(1, len(photos) // PHOTOS)][:PHOTOS]
    print("| model | ONNX Runtime | OpenVINO | int16 | same label | with Pillow, from JPEG | same label |")
    print("|---|---|---|---|---|---|---|")
    for model in sys.argv[4:]:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            print("|", " | ".join(compare(binary, train, photos, model)), "|", flush=True)


if __name__ == "__main__":
    main()
