"""The trained networks as ONNX files, for any number of channels and frames."""

import io
import warnings

import torch
from torch import Tensor, nn

from tools.speech_model.network import PATCHES, WIDTH, Network
from tools.speech_model.refiner import Refiner
from workbench.core.speech.context import CONTEXT
from workbench.core.speech.features import FEATURES
from workbench.core.speech.frames import BANDS

_BY_FRAME = {"features", "context", "hidden", "gains"}


def exported(network: Network | Refiner) -> bytes:
    features = {"features": torch.zeros(1, 3, BANDS, FEATURES)}
    if isinstance(network, Refiner):
        context, hidden = torch.zeros(1, 3, BANDS, CONTEXT), torch.zeros(1, 3, PATCHES, 2 * WIDTH)
        return _traced(network, features | {"context": context, "hidden": hidden}, ["gains"])
    state = {f"state{index}": each for index, each in enumerate(network.initial_state())}
    return _traced(network, features | state, ["gains", "hidden", *(f"next_{x}" for x in state)])


def _traced(network: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> bytes:
    axes = {
        name: {0: "channels", 1: "frames"} if name in _BY_FRAME else {0: "channels"}
        for name in [*inputs, *outputs]
    }
    file = io.BytesIO()
    # The tracing exporter keeps each LSTM as one node, whatever the number of frames.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            file,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
