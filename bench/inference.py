"""Times `rmtfeat extract` against Pillow with ONNX Runtime, OpenVINO and PyTorch, as whole processes.

    python bench/inference.py PHOTOS [SUITE ...] [--images 1200] [--runs 3]

PHOTOS has class folders of JPEG files, which are repeated, as distinct files, to --images. A short trial finds each
peer's best batch and streams. Then rmtfeat and the fastest peer take turns, and the table gives medians.
Models, files and trials are kept in --work.
"""

import statistics
from pathlib import Path

import numpy as np
from harness import TIMM, Bench, Case, arguments, run

# ONNX Runtime has no such switch, so it sits that suite out.
AVX2 = {"GODEBUG": "cpu.avx512f=off", "ONEDNN_MAX_CPU_ISA": "AVX2"}
SUITES = {
    "float32": [Case(m) for m in list(TIMM)[:4]],
    "bf16": [Case(m, ("openvino",), bf16=True) for m in list(TIMM)[:4]],
    "others": [Case(m, ("onnxruntime", "openvino")) for m in list(TIMM)[4:]],
    "avx2": [Case(m, ("openvino",), environment=AVX2) for m in list(TIMM)[:4]],
    "sizes": [
        Case("resnet50", ("onnxruntime", "openvino"), size=32),
        Case("resnet50", ("onnxruntime", "openvino"), size=518, images=100),
        Case("resnet50", ("onnxruntime",), images=20),
    ],
    "decoding": [Case("mean", ("none",)), Case("mean", ("none",), photos="12mp", images=40)],
}


def suites_here() -> list[str]:
    """Return the suites that this processor can run, or that differ from float32 on it."""
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"bf16": "avx512_bf16", "avx2": "avx512f"}
    return [suite for suite in SUITES if suite not in needs or needs[suite] in flags]


def row(bench: Bench, case: Case) -> float:
    """Print one case, and return our speed over the fastest peer's."""
    count = case.images or bench.args.images
    data = bench.folder(case, count)
    best, peer = bench.fastest(case, data)
    turns = [[run(c, case.environment)[:2] for c in (bench.ours(case, data), peer)] for _ in range(bench.args.runs)]
    (ours, our_memory), (theirs, their_memory) = np.median(turns, axis=0)
    a, b = np.load(bench.work / "ours.npz")["features"], np.load(bench.work / "peer.npy")
    cosine = np.mean(np.sum(a * b, 1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))
    tried = ", ".join("{} {:.0f} ({}×{})".format(peer, *bench.trial(case, peer)) for peer in case.peers)
    print(
        f"| {case.model}, {case.size} px, {count} {case.photos} | {count / ours:.1f} | {count / theirs:.1f} {best} "
        f"| {theirs / ours:.2f} | {our_memory:.0f} / {their_memory:.0f} | {cosine:.4f} | {tried} |",
        flush=True,
    )
    return float(theirs / ours)


def main() -> None:
    """Print a table for each suite."""
    parser = arguments(__doc__)
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    parser.add_argument("--images", type=int, default=1200)
    bench = Bench(parser.parse_intermixed_args())
    for suite in bench.args.suites or suites_here():
        print(f"\n| {suite} | images/s | peer's | ratio | MB, ours / peer's | cosine | trials (batch×streams) |")
        print("|---" * 7 + "|")
        print(f"\ngeometric mean {statistics.geometric_mean([row(bench, case) for case in SUITES[suite]]):.2f}")


if __name__ == "__main__":
    main()
