"""Export a timm or torchvision model to ONNX, with its preprocessing beside it.

    pip install torch torchvision timm onnx onnxscript
    python tools/export.py timm/convnext_tiny.in12k_ft_in1k convnext.onnx
    python tools/export.py torchvision/resnet50 resnet50.onnx

The preprocessing goes to NAME.config.json, in timm's format, where rmtfeat looks for it.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision


def from_timm(name: str, pretrained: bool) -> tuple[torch.nn.Module, dict[str, Any]]:
    """Return a timm model and its preprocessing."""
    model = timm.create_model(name, pretrained=pretrained)
    return model, timm.data.resolve_model_data_config(model)


def from_torchvision(name: str, pretrained: bool) -> tuple[torch.nn.Module, dict[str, Any]]:
    """Return a torchvision model, named MODEL or MODEL.WEIGHTS, and its preprocessing."""
    name, _, version = name.partition(".")
    weights = torchvision.models.get_model_weights(name)[version or "DEFAULT"]
    transform = weights.transforms()
    size = transform.crop_size[0]
    return torchvision.models.get_model(name, weights=weights if pretrained else None), {
        "input_size": [3, size, size],
        "interpolation": transform.interpolation.value,
        "crop_pct": size / transform.resize_size[0],
        "mean": transform.mean,
        "std": transform.std,
    }


def main() -> None:
    """Export the model that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="timm/NAME, torchvision/NAME or torchvision/NAME.WEIGHTS")
    parser.add_argument("out", type=Path, help="the .onnx file to write")
    parser.add_argument("--checkpoint", type=Path, help="your own state dict, in place of the pretrained weights")
    args = parser.parse_args()

    library, _, name = args.model.partition("/")
    loaders = {"timm": from_timm, "torchvision": from_torchvision}
    if library not in loaders:
        parser.error("the model's name must start with timm/ or torchvision/")
    model, preprocessing = loaders[library](name, args.checkpoint is None)
    if args.checkpoint:
        model.load_state_dict(torch.load(args.checkpoint, map_location="cpu", weights_only=True))

    example = torch.zeros(1, *preprocessing["input_size"])
    torch.onnx.export(model.eval(), (example,), args.out, input_names=["image"], verbose=False)
    config = args.out.with_suffix(".config.json")
    config.write_text(json.dumps({"architecture": name, "pretrained_cfg": preprocessing}, indent=2) + "\n")
    print(f"wrote {args.out} and {config}")


if __name__ == "__main__":
    main()
