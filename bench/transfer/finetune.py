"""Fine-tunes all of ResNet-18 on the first pilot of `bench/transfer layers`, and scores it on the other images.

    python bench/transfer/finetune.py WORK/SET/split.tsv IMAGES [--size 128] [--epochs 10]

The recipe is a usual one, and is not tuned: AdamW with one cycle up to 1e-3, batches of 32, random crops and flips.
"""

import argparse
import time
from pathlib import Path

import timm
import torch
from PIL import Image
from sklearn.metrics import balanced_accuracy_score
from timm.data import create_transform

BATCH = 32


def main() -> None:
    """Print the balanced accuracy, and the CPU time of the training."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()
    torch.manual_seed(0)
    rows = [line.split("\t") for line in args.split.read_text().splitlines()]
    train, test = ([(args.images / p, int(y)) for part, y, p in rows if part == name] for name in ("train", "test"))
    pictures, labels = [Image.open(p).convert("RGB") for p, _ in train], torch.tensor([y for _, y in train])
    counts = torch.bincount(labels).float()
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(counts))
    model = model.to(memory_format=torch.channels_last)
    augment = create_transform(
        args.size, is_training=True, scale=(0.6, 1.0), color_jitter=None, interpolation="bicubic"
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=args.epochs * (len(train) // BATCH))

    began = time.process_time()
    for _ in range(args.epochs):
        for batch in torch.randperm(len(train)).split(BATCH)[: len(train) // BATCH]:
            scores = model(torch.stack([augment(pictures[i]) for i in batch.tolist()]))
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores, labels[batch], weight=1 / counts).backward()
            optimiser.step()
            schedule.step()
    seconds = time.process_time() - began

    view = create_transform(args.size, crop_pct=0.95, interpolation="bicubic")
    model.eval()
    with torch.inference_mode():
        predicted = [int(model(view(Image.open(p).convert("RGB"))[None]).argmax()) for p, _ in test]
    accuracy = balanced_accuracy_score([y for _, y in test], predicted)
    print(f"{accuracy:.1%} on {len(test)} images, after {seconds:.0f} CPU-seconds on {len(train)}")


if __name__ == "__main__":
    main()
