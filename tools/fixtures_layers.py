"""Write graphs whose features are hard to find, as real exporters and converters leave them.

    python tools/fixtures_layers.py "$RMTFEAT_FIXTURES"

Under layers/ it writes image.png, and for each case NAME.onnx with NAME.features, which PyTorch gives that image,
as raw little-endian float32.
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import timm
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16
from PIL import Image
from torch import nn

SIZE = 32
PIXELS = np.random.default_rng(0).integers(0, 256, (SIZE, SIZE, 3), np.uint8)
IMAGE = torch.from_numpy(PIXELS).permute(2, 0, 1)[None] / 255


class Function(nn.Module):
    """Runs a function of a model, so that the exporters see the model's modules."""

    def __init__(self, model: nn.Module, function: Callable[[torch.Tensor], Any]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, image: torch.Tensor) -> object:
        """Run the function."""
        return self.function(image)


def write(path: Path, model: nn.Module, features: torch.Tensor, **options: Any) -> None:
    """Export a model, by default with the older exporter, and save its features."""
    options = {"dynamo": False, "input_names": ["image"], "opset_version": 18, "verbose": False} | options
    torch.onnx.export(model, (IMAGE,), path, **options)
    features.numpy().tofile(path.with_suffix(".features"))


def write_converted(folder: Path) -> None:
    """Write one small classifier as several tools leave it."""
    body = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 24, 3, 2), nn.ReLU())
    head = nn.Linear(24, 6)
    model = nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head, nn.Softmax(1)).eval()
    features = model[:3](IMAGE)

    write(path := folder / "int8.onnx", model, features)
    quantize_dynamic(path, path, weight_type=QuantType.QUInt8)
    write(path := folder / "unsorted.onnx", model, features)
    onnx.save(convert_float_to_float16(onnx.load(path), keep_io_types=True), path)

    squeezed = Function(model, lambda x: head(nn.functional.avg_pool2d(body(x), 7).squeeze(3).squeeze(2)).squeeze(0))
    write(folder / "if.onnx", squeezed.eval(), features, dynamic_axes={"image": {0: "n", 2: "h", 3: "w"}})
    training = torch.onnx.TrainingMode.TRAINING
    write(folder / "training.onnx", model.train(), features, training=training, do_constant_folding=False)


def write_transformers(folder: Path) -> None:
    """Write sequences with each kind of extra token, and a Swin whose equal weights the exporter merges."""
    small: dict[str, Any] = {"img_size": SIZE, "patch_size": 8, "embed_dim": 48, "depth": 1, "num_heads": 2}
    for name, class_token, registers in (("class", True, 4), ("registers", False, 4), ("register", False, 1)):
        vit: Any = timm.models.VisionTransformer(
            class_token=class_token, reg_tokens=registers, global_pool="token" if class_token else "avg", **small
        ).eval()
        write(folder / f"{name}.onnx", Function(vit, vit.forward_features), vit.pool(vit.forward_features(IMAGE)))

    arguments: dict[str, Any] = {"window_size": 2, "embed_dim": 16, "depths": (2, 1), "num_heads": (2, 2)}
    swin: Any = timm.models.SwinTransformer(img_size=SIZE, **arguments).eval()
    write(folder / "untrained.onnx", swin, swin.forward_features(IMAGE).mean((1, 2)), dynamo=True)
    swin.layers[0](swin.patch_embed(IMAGE)).mean((1, 2)).numpy().tofile(folder / "untrained.layers.0")


def main() -> None:
    """Write all the cases."""
    folder = Path(sys.argv[1]) / "layers"
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    Image.fromarray(PIXELS).save(folder / "image.png")
    write_converted(folder)
    write_transformers(folder)


if __name__ == "__main__":
    main()
