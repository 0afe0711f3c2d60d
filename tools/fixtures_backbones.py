"""Write the repositories that rmtfeat builds graphs from, with what timm and transformers make of them.

    RMTFEAT_CORPUS=... python tools/fixtures_backbones.py "$RMTFEAT_FIXTURES"

Under backbones/ it writes, with references as raw little-endian float32:

    random/NAME/       a small model with random weights, saved by its own library or by export.py
    pretrained/NAME/   links to a pretrained model's files in Hugging Face's cache
    processors/NAME/   the config of an image processor

Each folder has input.png and reference: the model's features of that picture, which needs no resizing, after
ImageNet's normalisation, or else the processor's tensor. Folders that are complete are kept.
"""

import json
import os
import sys
import tarfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import export
import huggingface_hub
import numpy as np
import timm
import torch
import transformers
from fixtures_models import randomise
from PIL import Image
from timm.models._efficientnet_builder import decode_arch_def
from timm.models._hub import save_for_hf
from torch import nn
from torchvision import transforms

PRETRAINED = [
    "facebook/dinov2-small",
    "microsoft/resnet-50",
    "google/vit-base-patch16-224",
    "timm/convnext_tiny.in12k_ft_in1k",
    "timm/efficientnet_b0.ra_in1k",
    "timm/mobilenetv3_large_100.ra_in1k",
    "timm/vit_small_patch16_224.augreg_in21k_ft_in1k",
]

MOBILE = ["efficientnet*", "tf_efficientnet*", "tinynet*", "mobilenetv[23]*", "tf_mobilenetv3*"]
REFUSED_MOBILE = ["*_e[sml]", "*_[hx]_*", "*_cc_*", "*_pruned", "*_gn", "*_evos", "*_blur_*", "mobilenetv3_rw"]

SMALL_RESNET: dict[str, Any] = {"layers": [1, 2, 1, 1], "channels": [8, 16, 24, 32]}
SMALL_VIT: dict[str, Any] = {"depth": 2, "embed_dim": 24, "img_size": 64}
SMALL_CONVNEXT: dict[str, Any] = {"depths": [1, 1, 2, 1], "dims": [8, 16, 24, 32]}

# name: (architecture, its arguments, side of the input)
TIMM_ARGUMENTS: dict[str, tuple[str, dict[str, Any], int]] = {
    "resnet-silu": ("seresnet18", SMALL_RESNET | {"act_layer": "silu"}, 64),
    "resnet-deep-stem": ("resnet26d", SMALL_RESNET | {"num_classes": 0}, 72),
    "vit-avg": ("vit_tiny_patch16_224", SMALL_VIT | {"global_pool": "avg", "num_heads": 4}, 64),
    "vit-map": ("vit_tiny_patch16_224", SMALL_VIT | {"global_pool": "map", "act_layer": "relu"}, 64),
    "vit-enlarged": ("deit_tiny_distilled_patch16_224", SMALL_VIT | {"dynamic_img_size": True}, 112),
    "vit-shrunk": ("vit_small_patch14_reg4_dinov2", SMALL_VIT | {"img_size": 154, "dynamic_img_size": True}, 56),
    "vit-oblong": ("vit_tiny_patch16_224", SMALL_VIT | {"img_size": [48, 96], "dynamic_img_size": True}, 64),
    "convnext-arguments": (
        "convnext_tiny",
        SMALL_CONVNEXT | {"act_layer": "silu", "norm_eps": 0.01, "kernel_sizes": [3, 5, 7, 3], "patch_size": 2},
        48,
    ),
    "mobilenet-headless": ("mobilenetv3_small_050", {"num_classes": 0}, 64),
}

TOWER: dict[str, Any] = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 40}
TOWER |= {"image_size": 64, "patch_size": 16}
TEXT: dict[str, Any] = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
STAGES: dict[str, Any] = {"depths": [1, 1, 2, 1], "hidden_sizes": [8, 16, 24, 32]}
BOTH_TOWERS: dict[str, Any] = {"vision_config": TOWER, "text_config": TEXT}

# name: (class, its config, side of the input)
TRANSFORMERS: dict[str, tuple[str, dict[str, Any], int]] = {
    "vit": ("ViTModel", TOWER | {"qkv_bias": False, "hidden_act": "gelu_new"}, 96),
    "vit-sharded": ("ViTForImageClassification", TOWER, 64),
    "vit-new-names": ("ViTForImageClassification", TOWER, 64),
    "deit": ("DeiTForImageClassification", TOWER, 48),
    "deit-teacher": ("DeiTForImageClassificationWithTeacher", TOWER, 64),
    "dinov2-swiglu": ("Dinov2Model", TOWER | {"use_swiglu_ffn": True}, 100),
    "dinov2-classifier": ("Dinov2ForImageClassification", TOWER, 48),
    "dinov2-registers": ("Dinov2WithRegistersModel", TOWER, 48),
    "dinov2-registers-classifier": ("Dinov2WithRegistersForImageClassification", TOWER, 80),
    "clip": ("CLIPModel", BOTH_TOWERS | {"projection_dim": 16}, 64),
    "clip-tower": ("CLIPVisionModel", TOWER, 96),
    "clip-projection": ("CLIPVisionModelWithProjection", TOWER | {"projection_dim": 16}, 64),
    "clip-classifier": ("CLIPForImageClassification", BOTH_TOWERS, 64),
    "siglip": ("SiglipModel", BOTH_TOWERS, 64),
    "siglip-tower": ("SiglipVisionModel", TOWER, 96),
    "siglip-classifier": ("SiglipForImageClassification", BOTH_TOWERS, 64),
    "convnext": ("ConvNextForImageClassification", STAGES, 72),
    "convnextv2": ("ConvNextV2Model", STAGES, 64),
    "resnet-basic": ("ResNetModel", STAGES | {"layer_type": "basic", "embedding_size": 8}, 72),
    "resnet-bfloat16": ("ResNetForImageClassification", STAGES, 64),
}

IMAGENET: dict[str, Any] = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
PROCESSOR_CLASSES = """ViT DeiT Beit Bit CLIP ChineseCLIP Siglip Blip ConvNext EfficientNet MobileViT MobileNetV1
    MobileNetV2 Levit PoolFormer DINOv3ViT Segformer Pvt"""

# name: (class, or None to leave it to the model's type; the rest of the file)
PROCESSORS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "old-deit": ("DeiTFeatureExtractor", IMAGENET | {"size": 256, "crop_size": 224, "do_center_crop": True}),
    "old-levit": ("LevitFeatureExtractor", {"size": 224, "do_center_crop": True}),
    "old-convnext": ("ConvNextFeatureExtractor", IMAGENET | {"size": 224}),
    "old-poolformer": ("PoolFormerFeatureExtractor", {"size": 224, "crop_pct": 0.95}),
    "old-mobilevit": ("MobileViTFeatureExtractor", {"size": 288, "crop_size": 256, "do_flip_channels": True}),
    "mobilevit-mean": ("MobileViTImageProcessor", IMAGENET | {"size": 288, "do_normalize": True}),
    "efficientnet-top": ("EfficientNetImageProcessor", IMAGENET | {"size": {"height": 224, "width": 224}}),
    "efficientnet-offset": (
        "EfficientNetImageProcessor",
        {"rescale_factor": 1 / 127.5, "rescale_offset": True, "do_normalize": False, "include_top": False},
    ),
    "size-list": ("ViTImageProcessorFast", {"size": [96, 160], "crop_size": None}),
    "null-step": ("CLIPImageProcessor", {"size": [96, 96], "do_center_crop": None}),
    "by-model-type": (None, {"size": 128, "crop_size": 112}),
    "nested": ("CLIPImageProcessor", {"size": {"shortest_edge": 128}, "crop_size": {"height": 96, "width": 96}}),
}


def timm_variants() -> Iterator[tuple[str, tuple[str, dict[str, Any], int]]]:
    """Yield timm's ViTs, DeiTs, ConvNeXts and mobile networks, made small, and then the listed models.

    The tests know which of the ViTs and ConvNeXts rmtfeat refuses.
    """
    for name in timm.list_models(["vit_*", "deit*"], module=["vision_transformer", "deit"]):
        with torch.device("meta"):
            heads = next(m.num_heads for m in timm.create_model(name, depth=1).modules() if hasattr(m, "num_heads"))
        yield name, (name, {"depth": 1, "embed_dim": 6 * heads, "patch_size": 8, "img_size": 48, "num_classes": 3}, 48)
    for name in timm.list_models("convnext*", module="convnext"):
        yield name, (name, SMALL_CONVNEXT | {"num_classes": 3}, 72)
    for name in timm.list_models(MOBILE, exclude_filters=REFUSED_MOBILE):
        yield name, (name, {"num_classes": 3}, 74)  # gives maps of odd and even sizes
    yield from TIMM_ARGUMENTS.items()


def small_stages(*args: Any, **kwargs: Any) -> list[list[dict[str, Any]]]:
    """Decode a mobile network's stages as timm does, but narrow and shallow. No argument of a model can do that."""
    stages = [stage[:2] for stage in decode_arch_def(*args, **kwargs)]
    for stage in stages:
        for block in stage:
            if block["out_chs"] > 32:
                block["out_chs"] //= 8
    return stages


@mock.patch("timm.models.efficientnet.decode_arch_def", small_stages)
@mock.patch("timm.models.mobilenetv3.decode_arch_def", small_stages)
def create_small(architecture: str, arguments: dict[str, Any]) -> nn.Module:
    """Return a timm model with random weights."""
    return timm.create_model(architecture, **arguments)


def randomise_all(model: nn.Module, side: int) -> nn.Module:
    """Also randomise tokens, positions and layer scales, and make embeddings so small that epsilon matters."""
    randomise(model, side)
    for name, module in model.named_modules():
        if not isinstance(module, nn.BatchNorm2d | nn.LayerNorm | nn.Linear | nn.Conv2d):
            for parameter in module.parameters(recurse=False):
                nn.init.normal_(parameter, 0, 0.3)
        if name.endswith(("patch_embed.proj", "projection", "patch_embedding")) or name == "stem.0":
            for parameter in module.parameters():
                parameter *= 0.01
    for name, parameter in model.named_parameters():
        if name.endswith(("_token", "_tokens", "pos_embed", "_embedding", "_embeddings", "position_embedding.weight")):
            parameter *= 0.03
    return model


def transformers_features(model: Any, image: torch.Tensor) -> torch.Tensor:
    """Return what the classifier reads, or else the vector that the model offers for an image."""
    kind = type(model).__name__
    resize = {"interpolate_pos_encoding": True} if kind.startswith(("ViT", "DeiT", "CLIP", "Siglip")) else {}
    if hasattr(model, "classifier"):
        seen: list[torch.Tensor] = []
        model.classifier.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
        model(image, **resize)
        return seen[0]
    if kind.endswith("WithTeacher"):
        return model.deit(image).last_hidden_state[:, :2].mean(1)
    if hasattr(model, "get_image_features"):
        return model.get_image_features(image).pooler_output
    output = model(image, **resize)
    if kind == "ViTModel":  # Its pooler is untrained.
        return output.last_hidden_state[:, 0]
    return output.image_embeds if kind.endswith("WithProjection") else output.pooler_output


def write_reference(folder: Path, model: Any, picture: Image.Image) -> None:
    """Save a picture and a model's features of it."""
    picture.save(folder / "input.png")
    image = transforms.functional.normalize(transforms.functional.to_tensor(picture), *IMAGENET.values())[None]
    if isinstance(model, transformers.PreTrainedModel):
        features = transformers_features(model.eval(), image)
    else:
        features = model.eval().forward_head(model.forward_features(image), pre_logits=True)
    features.numpy().tofile(folder / "reference")


def is_missing(folder: Path) -> bool:
    """Make the folder, and tell whether it has yet to be filled."""
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    return not (folder / "reference").exists()


def write_random(root: Path, photo: Image.Image) -> None:
    """Save each variant with random weights."""
    for name, (architecture, arguments, side) in timm_variants():
        if is_missing(folder := root / f"timm-{name}"):
            model = randomise_all(create_small(architecture, arguments), side)
            save_for_hf(model, folder, model_args=arguments, safe_serialization=True)
            write_reference(folder, model, photo.resize((side, side)))
    for name, (kind, config, side) in TRANSFORMERS.items():
        if is_missing(folder := root / f"transformers-{name}"):
            model_class = getattr(transformers, kind)
            pretrained: Any = randomise_all(model_class(model_class.config_class(**config)), side)
            pretrained.to(torch.bfloat16 if "bfloat16" in name else torch.float32).save_pretrained(
                folder, max_shard_size="30KB" if "sharded" in name else "1GB", save_original_format="new" not in name
            )
            write_reference(folder, pretrained.float(), photo.resize((side, side)))


def write_exported(folder: Path, photo: Image.Image) -> None:
    """Export a checkpoint with a head of its own, wrapped as training scripts save it."""
    if is_missing(folder):
        model = randomise_all(timm.create_model("test_resnet", num_classes=5), 64)
        state = {f"module.{name}": weight for name, weight in model.state_dict().items()}
        torch.save({"state_dict": state}, folder / "checkpoint.pt")
        export.main(["timm/test_resnet", str(folder / "model.onnx"), f"--checkpoint={folder / 'checkpoint.pt'}"])
        write_reference(folder, model, photo.resize(model.pretrained_cfg["input_size"][1:]))


def write_pretrained(root: Path, photo: Image.Image) -> None:
    """Link to each pretrained model's files."""
    for name in PRETRAINED:
        if not is_missing(folder := root / name.partition("/")[2]):
            continue
        is_timm = name.startswith("timm/")
        for file in ["config.json", "model.safetensors"] + ([] if is_timm else ["preprocessor_config.json"]):
            (folder / file).unlink(missing_ok=True)
            (folder / file).symlink_to(huggingface_hub.hf_hub_download(name, file))
        if is_timm:
            model = timm.create_model(f"local-dir:{folder}", pretrained=True)
        else:
            kind = json.loads((folder / "config.json").read_text())["architectures"][0]
            model = getattr(transformers, kind).from_pretrained(folder)
        write_reference(folder, model, photo.resize((224, 224)))


def write_processors(root: Path, photo: Image.Image) -> None:
    """Save each processor's file, and a file for each class that leaves everything to its defaults."""
    defaults: dict[str, tuple[str | None, dict[str, Any]]]
    defaults = {name: (name + "ImageProcessor", {}) for name in PROCESSOR_CLASSES.split()}
    picture = photo.resize((413, 307))
    for name, (kind, members) in (defaults | PROCESSORS).items():
        if not is_missing(folder := root / name):
            continue
        key = "feature_extractor_type" if name.startswith("old-") else "image_processor_type"
        file = members | ({key: kind} if kind else {})
        if name == "nested":
            (folder / "processor_config.json").write_text(json.dumps({"image_processor": file}))
            file = {key: "ViTImageProcessor"}  # transformers passes over this file.
        (folder / "preprocessor_config.json").write_text(json.dumps(file))
        (folder / "config.json").write_text(json.dumps({"model_type": "dinov2"}))
        picture.save(folder / "input.png")
        tensor = transformers.AutoImageProcessor.from_pretrained(folder)(picture)["pixel_values"][0]
        np.asarray(tensor, np.float32).tofile(folder / "reference")


def main() -> None:
    """Write everything that is missing."""
    root, corpus = Path(sys.argv[1]) / "backbones", Path(os.environ["RMTFEAT_CORPUS"])
    warnings.simplefilter("ignore")
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    torch.set_grad_enabled(False)
    with tarfile.open(corpus / "data" / "flowers-fullsize.tar.gz") as archive:
        photo = next(Image.open(file).convert("RGB") for m in archive if (file := archive.extractfile(m)))
    write_random(root / "random", photo)
    write_exported(root / "random" / "exported-checkpoint", photo)
    write_pretrained(root / "pretrained", photo)
    write_processors(root / "processors", photo)


if __name__ == "__main__":
    main()
