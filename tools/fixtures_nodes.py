"""Writes ONNX's own node tests, from the onnx package, into FOLDER/nodes for the engine's tests."""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases


def main(folder: Path) -> None:
    """Writes each case whose inputs and outputs are all tensors."""
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    for case in cases:
        if case.model is None or not case.data_sets:
            continue
        inputs, outputs = case.data_sets[0]
        arrays = {f"input_{i}": a for i, a in enumerate(inputs)} | {f"output_{i}": a for i, a in enumerate(outputs)}
        if not all(isinstance(a, np.ndarray | np.generic | onnx.TensorProto) for a in arrays.values()):
            continue
        out = folder / "nodes" / case.name
        out.mkdir(parents=True, exist_ok=True)
        onnx.save(case.model, out / "model.onnx")
        for name, array in arrays.items():
            tensor = array if isinstance(array, onnx.TensorProto) else onnx.numpy_helper.from_array(np.asarray(array))
            (out / f"{name}.pb").write_bytes(tensor.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
