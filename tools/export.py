"""Export a model of timm, transformers or torchvision to ONNX, with its preprocessing beside it.

    pip install torch torchvision timm transformers onnx onnxscript
    python tools/export.py timm/swin_tiny_patch4_window7_224.ms_in1k swin.onnx
    python tools/export.py microsoft/beit-base-patch16-224 beit.onnx
    python tools/export.py my-fine-tuned-folder/ mine.onnx
    python tools/export.py torchvision/resnet50 mine.onnx --checkpoint mine.pt

The preprocessing goes to NAME.config.json, where rmtfeat looks for it.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import timm
import torch
import torchvision
from torch import nn


@dataclass
class Network:
    """A model, with what its export needs."""

    model: nn.Module
    input_size: list[int]
    config: dict[str, Any] | None  # its preprocessing, in the format of timm or of transformers
    outputs: list[str] | None = None


def from_timm(name: str, pretrained: bool) -> Network:
    """Load anything that timm.create_model takes."""
    model = timm.create_model(name, pretrained=pretrained)
    config = timm.data.resolve_model_data_config(model)
    return Network(model, config["input_size"], {"pretrained_cfg": config})


def from_torchvision(name: str, pretrained: bool) -> Network:
    """Load a torchvision model, named MODEL or MODEL.WEIGHTS."""
    name, _, version = name.partition(".")
    weights = torchvision.models.get_model_weights(name)[version or "DEFAULT"]
    model = torchvision.models.get_model(name, weights=weights if pretrained else None)
    if hasattr(model, "transform_input"):  # The pretrained Inceptions set this, and a state dict doesn't record it.
        model.transform_input = True
    transform = weights.transforms()
    size = transform.crop_size[0]
    config = {
        "input_size": [3, size, size],
        "interpolation": transform.interpolation.value,
        "crop_pct": size / transform.resize_size[0],
        "mean": transform.mean,
        "std": transform.std,
    }
    return Network(model, [3, size, size], {"pretrained_cfg": config})


class ImageOutputs(nn.Module):
    """Gives the one output of a transformers model that leads to its features, as a plain tensor."""

    def __init__(self, model: Any, example: torch.Tensor) -> None:
        super().__init__()
        self.model = model
        result = self.run(example)
        # The pooler of a ViT is a layer that most checkpoints never trained.
        has_dense_pooler = hasattr(getattr(model, "pooler", None), "dense")
        wanted = ["logits", "image_embeds", *([] if has_dense_pooler else ["pooler_output"]), "last_hidden_state"]
        self.output = next(name for name in wanted if result.get(name) is not None)

    def run(self, image: torch.Tensor) -> Any:
        """Run the model, or its image tower if it has two."""
        return getattr(self.model, "get_image_features", self.model)(pixel_values=image)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        """Return the chosen output."""
        return self.run(image)[self.output]


def from_transformers(name: str, revision: str | None, config: dict[str, Any]) -> Network:
    """Load a classifier, or else the model without its head."""
    import transformers  # Only these models need it installed.

    classifies = any("ForImageClassification" in kind for kind in config.get("architectures") or [])
    auto: Any = transformers.AutoModelForImageClassification if classifies else transformers.AutoModel
    model, report = auto.from_pretrained(name, revision=revision, dtype=torch.float32, output_loading_info=True)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        sys.exit(f"{name} lacks the weight {missing[0]} of a {type(model).__name__}")
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, revision=revision)
        example = processor(torch.zeros(3, 256, 256, dtype=torch.uint8), return_tensors="pt")["pixel_values"]
        preprocessing = json.loads(processor.to_json_string())
    except OSError:  # A fine-tuned model is often saved without its processor. rmtfeat then detects one.
        side = getattr(getattr(model.config, "vision_config", model.config), "image_size", 224)
        example, preprocessing = torch.zeros(1, 3, side, side), None
    wrapped = ImageOutputs(model.eval(), example)
    return Network(wrapped, list(example.shape[1:]), preprocessing, [wrapped.output])


def load(name: str, pretrained: bool) -> Network:
    """Load a model from a folder, from a library's own list, or from Hugging Face."""
    if Path(name).is_dir():
        repository, revision, file, timm_name = name, "", Path(name, "config.json"), f"local-dir:{name}"
    else:
        name = name.removeprefix("hf:")
        library, _, member = name.partition("/")
        if library == "torchvision":
            return from_torchvision(member, pretrained)
        if library == "timm" and "@" not in member and timm.is_model(member):
            return from_timm(member, pretrained)
        repository, _, revision = name.partition("@")
        file = Path(huggingface_hub.hf_hub_download(repository, "config.json", revision=revision or None))
        timm_name = f"hf-hub:{name}"
    config = json.loads(file.read_bytes())
    if "architecture" in config:
        return from_timm(timm_name, pretrained)
    return from_transformers(repository, revision or None, config)


def load_checkpoint(model: nn.Module, path: Path) -> None:
    """Load fine-tuned weights, whose classifier may have other classes, another form, or be missing."""
    state = timm.models.load_state_dict(str(path))  # It unwraps what training scripts and DataParallel add.
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear | nn.Conv2d)}
    for name, layer in layers.items():
        weight = state.get(f"{name}.weight")
        if weight is not None and weight.shape != layer.weight.shape and weight.shape[1:] == layer.weight.shape[1:]:
            layer.weight = nn.Parameter(torch.empty(weight.shape))
            if layer.bias is not None:
                layer.bias = nn.Parameter(torch.empty(len(weight)))
    head = list(layers)[-1]
    if f"{head}.weight" not in state:
        print(f"the checkpoint's {head} is not a plain layer, so the export ends at the features that it reads")
        model.set_submodule(head, nn.Identity())
        state = {key: value for key, value in state.items() if not key.startswith(f"{head}.")}
    missing, unexpected = model.load_state_dict(state, strict=False)
    if wrong := [key for key in missing + unexpected if not key.lower().startswith("aux")]:  # Those heads never run.
        sys.exit(f"{path} is not a checkpoint of this model: {len(wrong)} weights differ, such as {wrong[0]}")


def main(arguments: list[str] | None = None) -> None:
    """Export the model that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="OWNER/NAME[@REVISION] on Hugging Face, a folder, or torchvision/NAME[.WEIGHTS]")
    parser.add_argument("out", type=Path, help="the .onnx file to write")
    parser.add_argument("--checkpoint", type=Path, help="your own state dict, in place of the pretrained weights")
    args = parser.parse_args(arguments)

    network = load(args.model, args.checkpoint is None)
    if args.checkpoint:
        is_wrapped = isinstance(network.model, ImageOutputs)
        load_checkpoint(network.model.get_submodule("model" if is_wrapped else ""), args.checkpoint)
    example = (torch.zeros(1, *network.input_size),)
    options: dict[str, Any] = {"input_names": ["image"], "output_names": network.outputs, "verbose": False}
    torch.onnx.export(network.model.eval(), example, args.out, **options)
    print(f"wrote {args.out}")
    config = args.out.with_suffix(".config.json")
    config.unlink(missing_ok=True)
    if network.config:
        config.write_text(json.dumps(network.config, indent=2) + "\n")
        print(f"wrote {config}")


if __name__ == "__main__":
    main()
