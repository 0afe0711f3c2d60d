"""What a competent user would write in place of `rmtfeat extract`: Pillow, then one inference runtime.

    python bench/peers.py RUNTIME MODEL DATA OUT.npy [--batch 1] [--streams 2] [--size 224] [--float32]

RUNTIME is onnxruntime, openvino, or none to only prepare the images. MODEL is an ONNX file whose
output is the features. Each stream is a thread that decodes and runs its own
batches, on its share of the cores. With --latent, a generator runs on noise once for each file.
It prints the samples a second, start-up left out. With --tune it first tries some batches and streams for a moment
each, then runs the best, and prints them before that.
"""

import argparse
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

CORES = os.cpu_count() or 1
Runner = Callable[[np.ndarray], np.ndarray]
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
SCALE = 1 / (255 * DEVIATION)
SHIFT = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] / DEVIATION


def prepare(path: Path, size: int, out: np.ndarray) -> None:
    """Write torchvision's evaluation transform of an image, resizing only what the crop keeps."""
    image = Image.open(path).convert("RGB")
    half = min(image.size) * 0.875 / 2
    x, y = image.width / 2, image.height / 2
    crop = image.resize((size, size), Image.Resampling.BILINEAR, (x - half, y - half, x + half, y + half))
    np.multiply(np.asarray(crop).transpose(2, 0, 1), SCALE, out=out)
    out -= SHIFT


@cache
def onnxruntime_session(model: str, threads: int) -> Any:
    """Return a session, which serves any batch."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options)


def with_onnxruntime(args: argparse.Namespace, threads: int) -> Runner:
    """Return a runner on one session, which all streams share."""
    session = onnxruntime_session(args.model, threads)
    name = session.get_inputs()[0].name
    return lambda x: session.run(None, {name: x})[0]


def with_openvino(args: argparse.Namespace, threads: int) -> Runner:
    """Return a runner with a request for each stream, on static shapes."""
    import openvino

    core = openvino.Core()
    model = core.read_model(args.model)
    model.reshape([args.batch, *args.shape])
    settings = {"NUM_STREAMS": args.streams, "INFERENCE_NUM_THREADS": args.streams * threads}
    compiled = core.compile_model(
        model, "CPU", settings | {"INFERENCE_PRECISION_HINT": "f32"} if args.float32 else settings
    )
    local = threading.local()

    def run(x: np.ndarray) -> np.ndarray:
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        return local.request.infer([x], share_inputs=True)[0]

    return run


RUNTIMES: dict[str, Callable[[argparse.Namespace, int], Runner]] = {
    "onnxruntime": with_onnxruntime,
    "openvino": with_openvino,
    "none": lambda _args, _threads: lambda x: x.mean((2, 3)),
}


class Extractor:
    """A runtime at one batch and number of streams."""

    def __init__(self, args: argparse.Namespace, batch: int, streams: int) -> None:
        self.args = argparse.Namespace(**vars(args) | {"batch": batch, "streams": streams})
        self.run = RUNTIMES[args.runtime](self.args, max(1, CORES // streams))
        self.paths, self.pool = sorted(args.data.glob("*/*")), ThreadPoolExecutor(streams)
        self.warm_up = list(self.pool.map(self.batch, range(0, len(self.paths), batch)[:streams]))

    def batch(self, start: int) -> np.ndarray:
        """Return the features of the files from one on."""
        size, shape = self.args.batch, self.args.shape
        if self.args.latent:
            return self.run(np.random.default_rng(start).standard_normal((size, *shape), np.float32))[:, 0, 0]
        x = np.zeros((size, *shape), np.float32)
        for path, out in zip(self.paths[start : start + size], x, strict=False):
            prepare(path, self.args.size, out)
        return self.run(x)

    def extract(self, seconds: float) -> tuple[float, np.ndarray]:
        """Return the samples a second, and the features of as many files as the time allows."""
        began, done = time.perf_counter(), {}
        starts = iter(range(0, len(self.paths), self.args.batch)[self.args.streams :])

        def stream(_: int) -> float:
            count = 0
            while time.perf_counter() - began < seconds and (start := next(starts, None)) is not None:
                done[start] = self.batch(start)
                count += self.args.batch
            return count / (time.perf_counter() - began)  # so that waiting for the last stream costs nothing

        rate = sum(self.pool.map(stream, range(self.args.streams)))
        return rate, np.concatenate(self.warm_up + [done[start] for start in sorted(done)])[: len(self.paths)]


def main() -> None:
    """Extract the features of a folder."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--streams", type=int, default=CORES)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--float32", action="store_true", help="in place of the runtime's default")
    parser.add_argument("--latent", type=int)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after so long")
    args = parser.parse_args()
    args.shape = (args.latent, 1, 1) if args.latent else (3, args.size, args.size)
    if args.tune:
        several = 4 if args.size > 32 else 16
        extractors = (Extractor(args, *setting) for setting in [(1, CORES), (several, CORES), (several, 1)])
        extractor = max(extractors, key=lambda e: e.extract(0.5)[0])
        print(extractor.args.batch, extractor.args.streams)
    else:
        extractor = Extractor(args, args.batch, args.streams)
    rate, features = extractor.extract(args.seconds)
    print(rate)
    np.save(args.out, features)


if __name__ == "__main__":
    main()
