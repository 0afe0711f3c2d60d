"""Times `rmtfeat extract` against Pillow with ONNX Runtime and with OpenVINO, and prints Markdown.

    python bench/inference.py PHOTOS [SUITE ...] [--runs 1] [--only NETWORK ...]

PHOTOS has class folders of JPEG files, which are repeated as distinct files. rmtfeat's figure is that of the whole
process, with its start-up and its output file. A peer's is that of its loop alone, at the best batch and streams of a
short trial. Models and files are kept in --work, so the first run also has to export the networks.
"""

import statistics
import subprocess

import numpy as np
from harness import HERE, Bench, Case, arguments, run

# Images for each network: about six seconds' worth on two recent cores.
IMAGES = {
    "resnet18": 1800,
    "resnet50": 900,
    "vgg16": 600,
    "densenet121": 900,
    "mobilenetv3": 3000,
    "efficientnet_b0": 2400,
    "convnext_tiny": 600,
    "vit_small": 600,
}
SUITES = {
    "default": [Case(name, images=count) for name, count in IMAGES.items()],
    "avx2": [Case(name, images=count // 3) for name, count in IMAGES.items()],
    "float32": [Case(name, images=count // 2, float32=True) for name, count in IMAGES.items()],
    "sizes": [Case("resnet50", size=32, images=3000), Case("resnet50", size=518, images=100)],
    "decoding": [Case("mean", ("none",), images=3000), Case("mean", ("none",), photos="12mp", images=100)],
}
NAMES = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO", "none": "Pillow"}


def held_to_avx2(bench: Bench) -> tuple[dict[str, str], dict[str, str]]:
    """Return the variables that hide AVX-512 from rmtfeat, and those that hide it from the peers."""
    library = str(bench.work / "avx2.so")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, HERE / "avx2.c"], check=True)
    return {"GODEBUG": "cpu.avx512f=off"}, {"LD_PRELOAD": library}


def row(bench: Bench, case: Case, variables: tuple[dict[str, str], dict[str, str]], seconds: float) -> list[float]:
    """Print one case, and return our speed over each peer's."""
    command = bench.ours(case, bench.folder(case, case.images))
    elapsed, megabytes = np.median([run(command, variables[0])[:2] for _ in range(bench.args.runs)], axis=0)
    ours, features = case.images / elapsed, np.load(bench.work / "ours.npz")["features"]
    cells, ratios, cosines = [f"{case.model}, {case.size} px, {case.images} {case.photos}", f"{ours:.1f}"], [], []
    for peer in case.peers:
        trials = sorted(bench.trial(case, peer, seconds, variables[1]) for _ in range(bench.args.runs))
        theirs, batch, streams = trials[len(trials) // 2]
        b = np.load(bench.work / "peer.npy")
        a = features[: len(b)]
        cosines.append(np.mean(np.sum(a * b, 1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)))
        ratios.append(float(ours / theirs))
        cells += [f"{theirs:.1f} ({batch}×{streams})", f"{ratios[-1]:.2f}"]
    print("|", " | ".join([*cells, f"{megabytes:.0f}", f"{min(cosines):.3f}"]), "|", flush=True)
    return ratios


def main() -> None:
    """Print a table for each suite."""
    parser = arguments(__doc__)
    parser.add_argument("suites", nargs="*", default=["default"], help=", ".join(SUITES))
    parser.add_argument("--only", nargs="+", choices=IMAGES)
    parser.set_defaults(runs=1)
    bench = Bench(parser.parse_intermixed_args())
    for suite in bench.args.suites:
        cases = [case for case in SUITES[suite] if not bench.args.only or case.model in bench.args.only]
        variables, seconds = (held_to_avx2(bench), 1.5) if suite == "avx2" else (({}, {}), 3.0)
        peers = [f"{NAMES[peer]} (batch×streams) | ratio" for peer in cases[0].peers]
        print(f"\n| {suite} | images/s | {' | '.join(peers)} | our MB | cosine |")
        print("|---" * (4 + 2 * len(peers)) + "|")
        ratios = zip(*(row(bench, case, variables, seconds) for case in cases), strict=True)
        print("| **Geometric mean** | |", *(f"| **{statistics.geometric_mean(r):.2f}** |" for r in ratios), "| |")


if __name__ == "__main__":
    main()
