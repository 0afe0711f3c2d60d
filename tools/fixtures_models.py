"""Write the models and reference outputs that the tests of the models package compare with.

    RMTFEAT_CORPUS=... python tools/fixtures_models.py "$RMTFEAT_FIXTURES"

Under models/ it writes, with references as raw little-endian float32:

    families/NAME.onnx       a small network of each family, with random weights
    families/NAME.png        its input, already of the right size
    families/NAME.output     ONNX Runtime's first output
    families/NAME.features   what PyTorch hands the classifier, or the model's pooled output
    hub/timm/NAME/           repositories as the hub serves them, with timm's features of photos/ and of exact.png
    photos/, photos.*        JPEG files, and the first eight's tensors by Pillow and torchvision
    libonnxruntime           a link to ONNX Runtime's library

Files that exist are kept.
"""

import io
import json
import os
import sys
import tarfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import safetensors.torch
import timm
import torch
import transformers
from PIL import Image
from torch import nn
from torchvision import models as tv
from torchvision import transforms

SIZE = 64
TRANSFORMER: dict[str, Any] = {
    "hidden_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 3,
    "patch_size": 16,
    "initializer_range": 0.1,
}
LEGACY, ALL = ("17",), ("9", "17", "default")
BOTH = ("17", "default")


class Named(nn.Module):
    """Gives the outputs of a transformers model as a tuple, for the exporters."""

    def __init__(self, model: nn.Module, *outputs: str) -> None:
        super().__init__()
        self.model, self.outputs = model, outputs

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Run the model."""
        result = self.model(pixel_values=image)
        return tuple(result[name] for name in self.outputs)


def small_vgg() -> nn.Module:
    """Return torchvision's VGG with few channels, for 224 pixels."""
    model = tv.VGG(tv.vgg.make_layers([8, "M", 16, "M", 24, 24, "M", 32, "M", 32, "M"]))
    model.classifier[0], model.classifier[3] = nn.Linear(32 * 49, 96), nn.Linear(96, 96)
    model.classifier[6] = nn.Linear(96, 10)
    return model


def clip() -> nn.Module:
    """Return CLIP's image tower."""
    config = transformers.CLIPVisionConfig(image_size=SIZE, intermediate_size=96, projection_dim=32, **TRANSFORMER)
    return Named(transformers.CLIPVisionModelWithProjection(config), "last_hidden_state", "image_embeds")


def dinov2() -> nn.Module:
    """Return DINOv2, whose position embeddings are for another size and get interpolated."""
    config = transformers.Dinov2Config(image_size=96, **TRANSFORMER)
    return Named(transformers.Dinov2Model(config), "last_hidden_state", "pooler_output")


def convnext() -> nn.Module:
    """Return a ConvNeXt of three stages."""
    block = tv.convnext.CNBlockConfig
    return tv.ConvNeXt([block(24, 48, 1), block(48, 96, 2), block(96, None, 1)], layer_scale=0.5)


def efficientnet() -> nn.Module:
    """Return an EfficientNet of four blocks."""
    stage = tv.efficientnet.MBConvConfig
    return tv.EfficientNet([stage(1, 3, 1, 32, 16, 1), stage(6, 3, 2, 16, 24, 2), stage(6, 5, 2, 24, 40, 1)], 0.2)


def regnet() -> nn.Module:
    """Return a RegNetY of few blocks."""
    return tv.RegNet(tv.regnet.BlockParams([1, 1, 2], [24, 56, 104], [8] * 3, [1.0] * 3, [2] * 3, se_ratio=0.25))


# name: (constructor, side of the input, exporters)
FAMILIES: dict[str, tuple[Callable[[], nn.Module], int, tuple[str, ...]]] = {
    "resnet": (lambda: timm.create_model("resnet26", layers=(1, 2, 1, 1), channels=(16, 24, 32, 48)), SIZE, ALL),
    "vgg": (small_vgg, 224, ALL),
    "densenet": (lambda: tv.DenseNet(12, (2, 3, 2), 24), SIZE, ALL),
    "resnext": (lambda: tv.ResNet(tv.resnet.Bottleneck, [1, 1, 1, 1], 10, groups=8, width_per_group=4), SIZE, LEGACY),
    "mobilenetv2": (lambda: tv.mobilenet_v2(width_mult=0.5), SIZE, LEGACY),
    "mobilenetv2-headless": (lambda: timm.create_model("mobilenetv2_050", num_classes=0), SIZE, LEGACY),
    "mobilenetv3": (tv.mobilenet_v3_small, SIZE, BOTH),
    "efficientnet": (efficientnet, SIZE, BOTH),
    "efficientnet-tf": (lambda: timm.create_model("tf_efficientnet_lite0"), SIZE, LEGACY),
    "regnet": (regnet, SIZE, BOTH),
    "convnext": (convnext, SIZE, BOTH),
    "inception": (lambda: tv.inception_v3(aux_logits=False, init_weights=False, transform_input=True), 107, LEGACY),
    "googlenet": (lambda: tv.googlenet(aux_logits=False, init_weights=False), SIZE, LEGACY),
    "squeezenet": (tv.squeezenet1_1, SIZE, BOTH),
    "shufflenet": (lambda: tv.ShuffleNetV2([2, 2, 2], [24, 48, 96, 192, 256]), SIZE, BOTH),
    "shufflenet-headless": (lambda: headless(tv.shufflenet_v2_x0_5()), SIZE, LEGACY),
    "vit": (lambda: tv.VisionTransformer(SIZE, 16, 2, 3, 48, 96), SIZE, BOTH),
    "vit-timm": (lambda: timm.create_model("vit_tiny_patch16_224", img_size=SIZE, depth=2), SIZE, ("14", "default")),
    "dinov2": (dinov2, SIZE, BOTH),
    "clip": (clip, SIZE, BOTH),
}

# Pretrained where CI can download them; the others, with random weights, cover the variants.
HUB = {"resnet18.a1_in1k": True, "resnet50.a1_in1k": True, "seresnext26t_32x4d": False, "densenet121": False}


def headless(model: nn.Module) -> nn.Module:
    """Remove a torchvision model's classifier."""
    model.fc = nn.Identity()
    return model


def randomise(model: nn.Module, size: int) -> nn.Module:
    """Give every layer weights that matter, and BatchNorm the statistics of its input."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d | nn.LayerNorm):
            nn.init.uniform_(module.weight, 0.3, 0.9)
            nn.init.normal_(module.bias, 0.3, 0.2)
        elif isinstance(module, nn.Linear | nn.Conv2d):
            nn.init.kaiming_normal_(module.weight)
            if module.bias is not None:
                nn.init.normal_(module.bias, 0, 0.1)
    norms = [m for m in model.eval().modules() if isinstance(m, nn.BatchNorm2d)]
    for norm in norms:
        norm.train().momentum = 1.0
    if norms:
        model(torch.rand(4, 3, size, size))
    for norm in norms:
        norm.running_var += 0.1  # four samples can leave a variance near zero
    return model.eval()


def features_of(model: nn.Module, image: torch.Tensor) -> torch.Tensor:
    """Return the input of the layer that gives the classes, or the last output where there is none."""
    if isinstance(model, Named):
        return model(image)[-1]
    if isinstance(model, tv.SqueezeNet):
        return model.features(image).mean((2, 3))
    seen: list[torch.Tensor] = []
    heads = [m for m in model.modules() if isinstance(m, nn.Linear)][-1:]
    hooks = [head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])) for head in heads]
    output = model(image)
    for hook in hooks:
        hook.remove()
    return seen[-1] if seen else output


def export(model: nn.Module, image: torch.Tensor, path: Path, exporter: str) -> None:
    """Export with PyTorch's default exporter, or with the older one at the given opset."""
    outputs = list(model.outputs) if isinstance(model, Named) else ["output"]
    options: dict[str, Any] = {"input_names": ["image"], "output_names": outputs, "verbose": False}
    if exporter != "default":
        options |= {"dynamo": False, "opset_version": int(exporter), "dynamic_axes": {"image": {0: "batch"}}}
    torch.onnx.export(model, (image,), path, **options)


def write_families(folder: Path) -> None:
    """Export each family, with its input and reference outputs."""
    folder.mkdir(parents=True, exist_ok=True)
    for family, (build, size, exporters) in FAMILIES.items():
        if (folder / f"{family}-{exporters[-1]}.output").exists():
            continue
        torch.manual_seed(0)
        model = randomise(build(), size)
        pixels = np.random.default_rng(0).integers(0, 256, (size, size, 3), np.uint8)
        image = transforms.functional.to_tensor(pixels)[None]
        for exporter in exporters:
            path = folder / f"{family}-{exporter}.onnx"
            export(model, image, path, exporter)
            Image.fromarray(pixels).save(path.with_suffix(".png"))
            features_of(model.eval(), image).numpy().tofile(path.with_suffix(".features"))
            output = onnxruntime.InferenceSession(path).run(None, {"image": image.numpy()})[0]
            output.tofile(path.with_suffix(".output"))


def write_photos(folder: Path, corpus: Path) -> list[Image.Image]:
    """Save 25 photos in the sizes and chroma samplings that people have, and return them decoded."""
    with tarfile.open(corpus / "data" / "flowers-fullsize.tar.gz") as archive:
        members = sorted((m for m in archive if m.isfile()), key=lambda m: m.name)[::12]
        files = [file.read() for m in members if (file := archive.extractfile(m))]
    (folder / "photos").mkdir(exist_ok=True)
    changes = {1: ((333, 501), "4:2:0"), 2: ((1603, 1201), "4:2:2"), 3: ((32, 32), "4:2:0"), 4: ((301, 227), "4:4:4")}
    photos = []
    for i, content in enumerate(files):
        path = folder / "photos" / f"{i}.jpg"
        path.write_bytes(content)
        if i in changes:
            Image.open(io.BytesIO(content)).resize(changes[i][0]).save(path, subsampling=changes[i][1])
        photos.append(Image.open(path).convert("RGB"))
    for name, resample in (("bilinear", Image.Resampling.BILINEAR), ("bicubic", Image.Resampling.BICUBIC)):
        steps = transforms.Compose([transforms.Resize(256, resample), transforms.CenterCrop(224)])
        tensors = [np.asarray(steps(p), np.float32).transpose(2, 0, 1) for p in photos[:8]]
        np.stack(tensors).tofile(folder / f"photos.{name}")
    return photos


def write_hub(folder: Path, photos: list[Image.Image]) -> None:
    """Save timm models as the hub holds them, with the features that timm gives the photos."""
    for name, pretrained in HUB.items():
        repository = folder / name
        if (repository / "exact").exists():
            continue
        repository.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        model = timm.create_model(name, pretrained=pretrained).eval()
        config = timm.data.resolve_model_data_config(model)
        if not pretrained:
            config["input_size"] = (3, 72, 72)  # gives maps of odd sizes
            randomise(model, 72)
        safetensors.torch.save_model(model, str(repository / "model.safetensors"))
        description = {"architecture": name.partition(".")[0], "pretrained_cfg": config}
        (repository / "config.json").write_text(json.dumps(description))
        transform = timm.data.create_transform(**config)
        features_of(model, torch.stack([transform(p) for p in photos])).numpy().tofile(repository / "features")
        exact = photos[0].resize(config["input_size"][1:])
        exact.save(repository / "exact.png")
        transform = timm.data.create_transform(**config | {"crop_pct": 1.0})
        features_of(model, transform(exact)[None]).numpy().tofile(repository / "exact")


def main() -> None:
    """Write everything that is missing."""
    folder, corpus = Path(sys.argv[1]) / "models", Path(os.environ["RMTFEAT_CORPUS"])
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)  # its fused operator can't be exported
    write_families(folder / "families")
    write_hub(folder / "hub" / "timm", write_photos(folder, corpus))
    (folder / "libonnxruntime").unlink(missing_ok=True)
    (folder / "libonnxruntime").symlink_to(next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.*")))


if __name__ == "__main__":
    main()
