"""The trained network as an ONNX file, for any number of channels and frames."""

import io
import warnings

import torch

from tools.speech_model.network import Network
from workbench.core.speech.features import FEATURES
from workbench.core.speech.frames import BANDS


def exported(network: Network) -> bytes:
    state = network.initial_state()
    inputs = ["features", *(f"state{index}" for index in range(len(state)))]
    outputs = ["gains", *(f"next_{name}" for name in inputs[1:])]
    axes = {name: {0: "channels"} for name in inputs + outputs}
    axes["features"][1] = axes["gains"][1] = "frames"
    file = io.BytesIO()
    # The tracing exporter keeps each LSTM as one node, whatever the number of frames.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, BANDS, FEATURES), *state),
            file,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
