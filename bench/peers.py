"""What a competent user would write in place of `rmtfeat extract`: Pillow, then one inference runtime.

    python bench/peers.py RUNTIME MODEL DATA OUT.npy [--batch 1] [--streams 2] [--size 224] [--bf16]

RUNTIME is onnxruntime, openvino, torch, or none to only prepare the images. MODEL is an ONNX file whose
output is the features, or for torch a timm name. Each stream is a thread that decodes and runs its own
batches, on its share of the cores. With --latent, a generator runs on noise once for each file.
It prints the samples a second, start-up left out.
"""

import argparse
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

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


def with_onnxruntime(args: argparse.Namespace, threads: int) -> Runner:
    """Return a runner on one session, which all streams share."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(args.model, options)
    name = session.get_inputs()[0].name
    return lambda x: session.run(None, {name: x})[0]


def with_openvino(args: argparse.Namespace, threads: int) -> Runner:
    """Return a runner with a request for each stream, on static shapes."""
    import openvino

    core = openvino.Core()
    model = core.read_model(args.model)
    model.reshape([args.batch, *args.shape])
    precision = "bf16" if args.bf16 else "f32"
    settings = {"NUM_STREAMS": args.streams, "INFERENCE_NUM_THREADS": args.streams * threads}
    compiled = core.compile_model(model, "CPU", settings | {"INFERENCE_PRECISION_HINT": precision})
    local = threading.local()

    def run(x: np.ndarray) -> np.ndarray:
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        return local.request.infer([x], share_inputs=True)[0]

    return run


def with_torch(args: argparse.Namespace, threads: int) -> Runner:
    """Return a runner in eager mode, with BatchNorm folded and channels last."""
    import timm
    import torch
    from torch.fx.experimental.optimization import fuse

    torch.set_num_threads(threads)
    model = timm.create_model(args.model, pretrained=True, num_classes=0).eval()
    if any(isinstance(module, torch.nn.BatchNorm2d) for module in model.modules()):
        model = fuse(model)
    fused = model.to(memory_format=torch.channels_last).requires_grad_(False)
    return lambda x: fused(torch.from_numpy(x).contiguous(memory_format=torch.channels_last)).numpy()


RUNTIMES: dict[str, Callable[[argparse.Namespace, int], Runner]] = {
    "onnxruntime": with_onnxruntime,
    "openvino": with_openvino,
    "torch": with_torch,
    "none": lambda _args, _threads: lambda x: x.mean((2, 3)),
}


def main() -> None:
    """Extract the features of a folder."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--streams", type=int, default=os.cpu_count())
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--latent", type=int)
    args = parser.parse_args()
    args.shape = (args.latent, 1, 1) if args.latent else (3, args.size, args.size)
    paths = sorted(args.data.glob("*/*"))
    run = RUNTIMES[args.runtime](args, max(1, (os.cpu_count() or 1) // args.streams))

    def batch(start: int) -> np.ndarray:
        if args.latent:
            return run(np.random.default_rng(start).standard_normal((args.batch, *args.shape), np.float32))[:, 0, 0]
        x = np.zeros((args.batch, *args.shape), np.float32)
        for path, out in zip(paths[start : start + args.batch], x, strict=False):
            prepare(path, args.size, out)
        return run(x)

    with ThreadPoolExecutor(args.streams) as pool:
        starts = range(0, len(paths), args.batch)
        first = list(pool.map(batch, starts[: args.streams]))
        began = time.perf_counter()
        features = np.concatenate(first + list(pool.map(batch, starts[args.streams :])))
    print((len(features) - args.batch * len(first)) / (time.perf_counter() - began))
    np.save(args.out, features[: len(paths)])


if __name__ == "__main__":
    main()
