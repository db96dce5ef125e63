"""Writes a trained network as an ONNX file."""

from pathlib import Path

import onnx
import torch

from tools.song_model.training import averaged_network
from workbench.core.song.features import FEATURES, ROWS


def export(checkpoint: Path, target: Path) -> None:
    """The averaged weights of a checkpoint, for one clip of any length that four divides."""
    torch.onnx.export(
        averaged_network(checkpoint),
        (torch.zeros(1, 64, ROWS, FEATURES),),
        target,
        input_names=["features"],
        output_names=["masks", "cues"],
        dynamic_axes={"features": {1: "frames"}, "masks": {3: "frames"}, "cues": {1: "frames"}},
        opset_version=17,
        dynamo=False,  # the newer exporter unrolls LSTMs, and records the paths of source files
    )
    model = onnx.load(target)
    onnx.helper.set_model_props(model, {"training_steps": str(torch.load(checkpoint)["step"])})
    onnx.save(model, target)
