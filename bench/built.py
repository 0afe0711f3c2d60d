"""Compares the CPU time of graphs that rmtfeat builds from weights with that of PyTorch's exports of the same models.

    python bench/built.py PHOTOS [--runs 3]

PHOTOS has class folders of JPEG files. A time is the least of the runs, for 100 images, start-up included.
"""

from harness import TIMM, Bench, Case, arguments
from shortlist import cpu_seconds

MODELS = ("mobilenetv3", "efficientnet_b0", "convnext_tiny", "vit_small")


def main() -> None:
    """Print a row for each model."""
    bench = Bench(arguments(__doc__).parse_args())
    print("model | built, s | exported, s")
    for name in MODELS:
        case = Case(name)
        command = [bench.rmtfeat, "extract", "--no-cache", "--threads=1", "--preprocess=imagenet", "--size=224"]
        command += [f"--data={bench.folder(case, 100)}", f"--out={bench.work}/ours.npz"]
        models = (f"hf:timm/{TIMM[name]}", bench.model(case))
        runs = [[cpu_seconds([*command, f"--model={model}"]) for model in models] for _ in range(bench.args.runs)]
        print(name, *(f"{min(times):.2f}" for times in zip(*runs, strict=True)), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
