"""Write what Pillow and NumPy make of images and feature files, for the tests of datasets and features.

Usage: RMTFEAT_CORPUS=DIR python tools/fixtures_data.py OUT
"""

import io
import json
import os
import sys
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

ROOT = Path(__file__).parent.parent


def as_viewed(image: Image.Image) -> Image.Image:
    """Return the first frame upright, in 8 bits, on white."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow would clip it.
        samples = np.asarray(image)
        grey = np.where(samples == image.info.get("transparency"), 255, samples >> 8)
        image = Image.fromarray(grey.astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def write_pictures(out: Path) -> None:
    with tarfile.open(Path(os.environ["RMTFEAT_CORPUS"], "data", "awkward.tar.gz")) as tar:
        for member in tar:
            file = tar.extractfile(member)
            if file is None:
                continue
            try:
                picture = as_viewed(Image.open(io.BytesIO(file.read())))
            except (OSError, ValueError):
                continue
            target = out.joinpath(*Path(member.name + ".png").parts[-2:])
            target.parent.mkdir(parents=True, exist_ok=True)
            picture.save(target, icc_profile=None, transparency=None, exif=b"", compress_level=1)


def write_tiffs(out: Path) -> None:
    """Write one picture as many kinds of TIFF. A kind that is refused is named "no " and the words of the refusal."""
    out.mkdir(parents=True, exist_ok=True)
    values = np.arange(256, dtype=np.uint16).reshape(16, 16)
    grey = Image.fromarray(values.astype(np.uint8))
    photometric, fill_order = 262, 266
    kinds: dict[str, tuple[Image.Image, dict[str, Any]]] = {
        "LZW": (grey.convert("RGB"), {"compression": "tiff_lzw"}),
        "Deflate": (grey, {"compression": "tiff_adobe_deflate"}),
        "PackBits": (grey.convert("P"), {"compression": "packbits"}),
        "unspecified band": (Image.merge("RGBX", [grey] * 4), {}),
        "10 of 16 bits": (Image.fromarray(values * 4), {}),
        "12 of 16 bits, big-endian": (Image.fromarray((values * 16).astype(">u2")), {}),
        "12 of 16 bits, negative": (Image.fromarray(4095 - values * 16), {"tiffinfo": {photometric: 0}}),
        "no JPEG compression": (grey, {"compression": "jpeg"}),
        "no CCITT run-length": (grey.convert("1"), {"compression": "tiff_ccitt"}),
        "no CMYK": (grey.convert("CMYK"), {}),
        "no YCbCr": (grey.convert("YCbCr"), {}),
        "no Lab": (Image.merge("LAB", [grey] * 3), {}),
        "no floating-point": (grey.convert("F"), {}),
        "no signed": (grey.convert("I"), {}),
        "no 2 bands": (grey.convert("LA"), {}),
        "no reverse order": (grey, {"tiffinfo": {fill_order: 2}}),
        "no BigTIFF": (grey, {"big_tiff": True}),
    }
    for name, (picture, options) in kinds.items():
        picture.save(out / f"{name}.tif", **options)


def write_jpegs(out: Path) -> None:
    """Write noise as many kinds of JPEG. Those that the fast decoder should read are named "baseline-"."""
    out.mkdir(parents=True, exist_ok=True)
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (45, 70, 3), dtype=np.uint8))
    kinds: dict[str, tuple[Image.Image, dict[str, Any]]] = {
        "baseline-444": (noise, {"subsampling": 0, "quality": 100}),
        "baseline-422": (noise, {"subsampling": 1, "optimize": True}),
        "baseline-420": (noise, {"subsampling": 2, "quality": 10}),
        "baseline-restarts": (noise, {"restart_marker_blocks": 1}),
        "baseline-grey": (noise.convert("L"), {"subsampling": 2, "restart_marker_rows": 1}),
        "progressive": (noise, {"progressive": True}),
        "rgb": (noise, {"keep_rgb": True}),
        "cmyk": (noise.convert("CMYK"), {}),
    }
    for name, (picture, options) in kinds.items():
        picture.save(out / f"{name}.jpg", **options)


def write_features(out: Path) -> None:
    """Write one table in every form that NumPy users save, and its moments."""
    out.mkdir(parents=True, exist_ok=True)
    x = np.random.default_rng(0).integers(-64, 64, (12, 5)) / 8  # Exact in float16.
    y = np.arange(12) % 3
    classes = np.array(["a,b", "cat", "猫"])
    forms: dict[str, dict[str, Any]] = {
        "float16": {"features": x.astype("f2")},
        "float32": {"features": x.astype("f4")},
        "big-endian": {"features": x.astype(">f4"), "labels": y.astype(">i2")},
        "fortran": {"features": np.asfortranarray(x)},
        "pooled-map": {"features": x[:, :, None, None]},
        "label-column": {"labels": y[:, None].astype("u1")},
        "float-labels": {"labels": y.astype("f4")},
        "string-labels": {"labels": classes[y], "classes": None},
        "byte-labels": {"labels": np.char.encode(classes[y], "utf-8"), "classes": None},
    }
    for name, change in forms.items():
        merged: dict[str, Any] = {"features": x, "labels": y, "classes": classes} | change
        np.savez(out / f"good-{name}.npz", **{k: v for k, v in merged.items() if v is not None})
    np.savez_compressed(out / "good-compressed.npz", features=x, labels=y, classes=classes)
    np.savez(out / "pickled.npz", features=x, labels=classes[y].astype(object))
    np.save(out / "x.npy", np.asfortranarray(x[:, None]))
    np.save(out / "y-names.npy", np.array(list(classes[y].astype(object)), dtype=str))
    np.save(out / "y-floats.npy", y.astype("f8"))
    np.save(out / "y-one-hot.npy", np.eye(3, dtype=bool)[y])
    np.savetxt(out / "y-savetxt.txt", y)
    np.save(out / "short.npy", y[1:])
    with np.load(ROOT / "features" / "testdata" / "format1.npz") as ours:
        opened = {name: ours[name].tolist() for name in ("features", "labels", "classes", "paths")}
    reference = {
        "values": x.ravel().tolist(),
        "means": np.ravel([x[y == a].mean(0) for a in range(3)]).tolist(),
        "covariances": np.ravel([np.cov(x[y == a].T) for a in range(3)]).tolist(),
        "format1": opened,
    }
    (out / "reference.json").write_text(json.dumps(reference))


if __name__ == "__main__":
    write_pictures(Path(sys.argv[1], "data", "awkward"))
    write_tiffs(Path(sys.argv[1], "data", "tiff"))
    write_jpegs(Path(sys.argv[1], "data", "jpeg"))
    write_features(Path(sys.argv[1], "data", "npz"))
