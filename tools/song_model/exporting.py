"""A trained network as an ONNX file."""

import io

import torch

from tools.song_model.network import SongNetwork
from workbench.core.song.features import FEATURES, ROWS


def exported(network: SongNetwork) -> bytes:
    """For one clip of any length that four divides."""
    file = io.BytesIO()
    torch.onnx.export(
        network,
        (torch.zeros(1, 64, ROWS, FEATURES),),
        file,
        input_names=["features"],
        output_names=["masks", "cues"],
        dynamic_axes={"features": {1: "frames"}, "masks": {3: "frames"}, "cues": {1: "frames"}},
        opset_version=17,
        dynamo=False,  # the newer exporter unrolls LSTMs, and records the paths of source files
    )
    return file.getvalue()
