"""Loading the trained networks in `resources/`."""

from functools import cache
from importlib.resources import files

import onnxruntime


@cache
def load_network(name: str) -> onnxruntime.InferenceSession:
    """It runs on the calling thread, so results never depend on the number of cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = (files("workbench.resources") / f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
