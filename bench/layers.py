"""Check the choice of the feature layer against timm's own pooled features, on one small member of each family.

    python bench/layers.py FOLDER [RMTFEAT]

Each network has random weights, and is exported with its head, without one and with a new one. The exports stay in
FOLDER, so a second run only runs RMTFEAT, the binary to check. Without it the script only exports. A model that the
Go engine refuses is run on ONNX Runtime, whose library RMTFEAT_ONNXRUNTIME names.
"""

import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

SMALL: dict[str, Any] = {"img_size": 64}
SHALLOW = SMALL | {"depth": 2}
FOUR = {"depths": (1, 1, 1, 1)}

# name: (side of the input, arguments that make it smaller)
FAMILIES: dict[str, tuple[int, dict[str, Any]]] = {
    "beit_base_patch16_224": (64, SHALLOW | {"embed_dim": 192}),
    "botnet26t_256": (256, {}),
    "caformer_s18": (64, {}),
    "cait_xxs24_224": (64, SHALLOW),
    "coat_lite_tiny": (64, SMALL),
    "coatnet_pico_rw_224": (224, {}),
    "convit_tiny": (64, SHALLOW),
    "convmixer_768_32": (56, {}),
    "convnext_atto": (64, FOUR),
    "convnextv2_atto": (64, FOUR),
    "crossvit_tiny_240": (240, {"depth": [[1, 1, 0]]}),
    "cs3darknet_focus_s": (64, {}),
    "davit_tiny": (224, FOUR),
    "deit_tiny_distilled_patch16_224": (64, SHALLOW),
    "densenet121": (64, {"block_config": (2, 2, 2, 2)}),
    "dla46_c": (64, {}),
    "dpn48b": (64, {"k_sec": (1, 1, 1, 1)}),
    "edgenext_xx_small": (64, {}),
    "efficientformer_l1": (224, {"depths": (1, 1, 1, 2)}),
    "efficientformerv2_s0": (224, {}),
    "efficientnet_b0": (64, {}),
    "efficientvit_b0": (64, {}),
    "efficientvit_m0": (224, {}),
    "ese_vovnet19b_slim_dw": (64, {}),
    "eva02_tiny_patch14_224": (56, {"img_size": 56, "depth": 2}),
    "fasternet_t0": (64, {}),
    "fastvit_t8": (64, {"layers": (1, 1, 1, 1)}),
    "focalnet_tiny_srf": (64, {}),
    "gcvit_xxtiny": (224, {}),
    "ghostnet_050": (64, {}),
    "gmlp_ti16_224": (64, SMALL),
    "hgnetv2_b0": (64, {}),
    "hiera_tiny_224": (224, {}),
    "hrnet_w18_small": (64, {}),
    "inception_next_atto": (64, FOUR),
    "inception_v3": (107, {}),
    "lcnet_035": (64, {}),
    "levit_128s": (64, SMALL | {"depth": (1, 1, 1)}),
    "mambaout_femto": (64, FOUR),
    "maxvit_pico_rw_256": (64, SMALL),
    "mixer_s32_224": (64, SMALL),
    "mnasnet_050": (64, {}),
    "mobilenetv2_035": (64, {}),
    "mobilenetv3_small_050": (64, {}),
    "mobilenetv4_conv_small_035": (64, {}),
    "mobileone_s0": (64, {}),
    "mobilevit_xxs": (64, {}),
    "mvitv2_tiny": (224, {}),
    "nest_tiny": (224, {}),
    "nf_regnet_b0": (64, {}),
    "pit_ti_224": (64, SMALL | {"depth": [1, 1, 1]}),
    "poolformer_s12": (64, {}),
    "pvt_v2_b0": (64, FOUR),
    "regnety_002": (64, {}),
    "repvgg_a0": (64, {}),
    "repvit_m0_9": (64, {"depth": (1, 1, 2, 1)}),
    "resmlp_12_224": (64, SMALL),
    "resnest14d": (64, {}),
    "resnet10t": (64, {}),
    "resnet50_clip": (224, {}),
    "resnetv2_18": (64, {"layers": [1, 1, 1, 1]}),
    "rexnet_100": (64, {}),
    "selecsls42": (64, {}),
    "shvit_s1": (64, {}),
    "starnet_s050": (64, {}),
    "swiftformer_xs": (64, {}),
    "swin_tiny_patch4_window7_224": (64, SMALL | {"window_size": 4, "depths": (2, 2), "num_heads": (3, 6)}),
    "swinv2_cr_tiny_224": (224, {}),
    "tiny_vit_5m_224": (224, FOUR),
    "twins_svt_small": (224, {}),
    "visformer_tiny": (64, SMALL | {"depth": (1, 1, 1)}),
    "vit_base_patch16_siglip_224": (64, SHALLOW | {"embed_dim": 192}),
    "vit_tiny_patch16_224": (64, SHALLOW),
    "vit_wee_patch16_reg1_gap_256": (64, SHALLOW),
    "xception41": (64, {}),
    "xcit_nano_12_p16_224": (64, SHALLOW),
}
HEADS = {"head": None, "headless": 0, "new": 7}


def export(name: str, folder: Path) -> None:
    """Write a family's three networks, its picture, and the features that timm gives it."""
    import timm
    import torch

    side, arguments = FAMILIES[name]
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(folder / "images" / "noise.png")
    image = torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model: Any = timm.create_model(name, exportable=True, **arguments)
    for weight in model.parameters():  # Trained weights are distinct, and none is zero.
        weight += 0.02 * torch.randn_like(weight)
    model.eval()
    for head, classes in HEADS.items():
        if classes is not None:
            model.reset_classifier(classes)
        features = model.eval().forward_head(model.forward_features(image), pre_logits=True)
        torch.onnx.export(model, (image,), folder / f"{head}.onnx", dynamo=False, opset_version=17)
        np.save(folder / f"{head}.npy", features.numpy().ravel())


def check(binary: str, model: Path, engine: str = "go") -> tuple[str, str]:
    """Return whether the features are right, wrong or refused, and the details."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "features.npz"
        command = [binary, "extract", "--model", str(model), "--data", str(model.parent / "images"), "--out", str(out)]
        options = ["--preprocess", "unit", "--fit", "squash", "--precision", "float32", "--no-cache"]
        done = subprocess.run([*command, *options, "--engine", engine], capture_output=True, text=True, check=False)
        if done.returncode != 0 and engine == "go" and "--engine onnxruntime" in done.stderr:
            return check(binary, model, "onnxruntime")
        if done.returncode != 0:
            return "stopped", " ".join(done.stderr.replace(str(model), "").split())
        got, want = np.load(out)["features"].ravel(), np.load(model.with_suffix(".npy"))
    if got.shape != want.shape:
        return "wrong", f"{got.size} numbers for {want.size}"
    error = np.linalg.norm(got - want) / np.linalg.norm(want)
    return "right" if error < 1e-3 else "wrong", f"relative error {error:.1e} on {engine}"


def main() -> None:
    """Export what is missing, then print every result that isn't right, and the counts."""
    warnings.simplefilter("ignore")
    counts: Counter[str] = Counter()
    for name in FAMILIES:
        folder = Path(sys.argv[1]) / name
        if not (folder / "new.npy").exists():
            export(name, folder)
        for head in HEADS if len(sys.argv) > 2 else ():
            verdict, details = check(sys.argv[2], folder / f"{head}.onnx")
            counts[verdict] += 1
            if verdict != "right":
                print(f"{name} {head}: {verdict}: {details}", flush=True)
    print(f"{len(FAMILIES)} families: {dict(counts)}")
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    main()
