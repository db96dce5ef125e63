"""Reading a shipped network's weights back into PyTorch, so that its training can go on."""

from collections.abc import Callable

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters


def load_weights(network: nn.Module, model: bytes, export: Callable[[nn.Module], bytes]) -> None:
    """Give `network` the weights of `model`, an ONNX file that `export` once made of it.

    The exporter renames, transposes and joins weights. Exporting a network whose weights are their
    own indices shows where each one goes.
    """
    count = len(parameters_to_vector(network.parameters()))
    vector_to_parameters(torch.arange(count, dtype=torch.float32), network.parameters())
    weights = np.full(count, np.nan, np.float32)
    numbered, trained = (onnx.load_from_string(x).graph for x in (export(network), model))
    for first, second in zip(numbered.initializer, trained.initializer, strict=True):
        indices, values = to_array(first), to_array(second)
        if not np.array_equal(indices, values):  # equal ones are constants
            weights[indices.astype(int)] = values
    if np.isnan(weights).any():
        raise ValueError("The file was not made of this network.")
    vector_to_parameters(torch.from_numpy(weights), network.parameters())
