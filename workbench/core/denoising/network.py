"""The small causal LSTM network that turns each frame's features into a mask.

Groups of eight bands share their weights, so that little speech is needed to train them. Each group
has its own LSTM state, and a second LSTM sees a summary of the whole spectrum.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.jit.kernels import kernel
from workbench.core.jit.simd import LANES, fma, load, splat, store

Layer = tuple[Floats, Floats]  # weights (inputs, outputs) and biases

_STRIP = 4 * LANES  # outputs computed at once; layers are padded to whole strips


def _layer(weights: Array, biases: Array) -> Layer:
    padding = -len(biases) % _STRIP
    weights, biases = np.pad(weights.T, ((0, 0), (0, padding))), np.pad(biases, (0, padding))
    return np.ascontiguousarray(weights, np.float32), biases.astype(np.float32)


class MaskNetwork:
    """Runs the network frame by frame. `arrays` are the weights that tools/speech_model writes."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        def linear(*names: str) -> Layer:
            """Join linear layers whose outputs are added into one layer."""
            weights = np.hstack([arrays[f"{name}.weight"] for name in names])
            return _layer(weights, np.sum([arrays[f"{name}.bias"] for name in names], 0, float))

        def lstm(name: str) -> Layer:
            weights = np.hstack([arrays[f"{name}.weight_{part}_l0"] for part in ("ih", "hh")])
            biases = arrays[f"{name}.bias_ih_l0"].astype(float) + arrays[f"{name}.bias_hh_l0"]
            return _layer(weights, biases)

        self._layers = (
            *(linear(name) for name in ("read", "neighbours", "summarise")),
            lstm("whole"),
            *(linear(name) for name in ("advise", "heed")),
            lstm("group"),
            linear("join"),
            linear("decide", "direct"),
        )
        self._embedding = arrays["place"].astype(np.float32)
        self._summary = len(arrays["summarise.bias"])
        # The hidden state and the cell state of each LSTM.
        self._whole = np.zeros((2, 1, self._embedding.shape[1]), np.float32)
        self._group = np.zeros((2, *self._embedding.shape), np.float32)

    def masks(self, features: Floats) -> Floats:
        """The masks (frames, bands) for the next features (frames, bands, FEATURES)."""
        return _run(
            features, self._layers, self._embedding, self._summary, self._whole, self._group
        )


@kernel
def _run(
    features: Floats, layers: Any, embedding: Floats, summary: int, whole: Floats, group: Floats
) -> Floats:
    encode, neighbours, summarise, whole_gates, expand, feed_back, group_gates, join, decide = (
        layers
    )
    groups, width = embedding.shape
    bands = features.shape[1]
    masks, size = np.empty((len(features), bands), np.float32), bands // groups
    padded = np.zeros((groups + 2, width), np.float32)
    for t in range(len(features)):
        inputs = features[t].reshape(groups, -1)
        near = _relu(_linear(encode, inputs) + embedding)
        padded[1:-1] = near
        wide = _relu(_linear(neighbours, _concatenate(_concatenate(padded[:-2], near), padded[2:])))
        summaries = _linear(summarise, wide)[:, :summary].copy().reshape(1, -1)
        _lstm_step(_linear(whole_gates, _concatenate(summaries, whole[0])), whole)
        wide += _linear(feed_back, _linear(expand, whole[0]).reshape(groups, -1))
        _lstm_step(_linear(group_gates, _concatenate(wide, group[0])), group)
        joined = _relu(_linear(join, _concatenate(group[0], near)))
        logits = _linear(decide, _concatenate(joined, inputs))
        for band in range(bands):
            masks[t, band] = 1 / (1 + np.exp(min(-logits[band // size, band % size], 30)))
    return masks


@kernel
def _concatenate(left: Floats, right: Floats) -> Floats:
    split = left.shape[1]
    both = np.empty((len(left), split + right.shape[1]), np.float32)
    for row in range(len(left)):
        for column in range(split):
            both[row, column] = left[row, column]
        for column in range(right.shape[1]):
            both[row, split + column] = right[row, column]
    return both


@kernel
def _relu(x: Floats) -> Floats:
    flat = x.reshape(-1)
    for index in range(len(flat)):
        flat[index] = max(flat[index], np.float32(0))
    return x


@kernel
def _linear(layer: Layer, x: Floats) -> Floats:
    """x @ weights + biases, two rows and one strip at a time. A last odd row is done twice."""
    weights, biases = layer
    inputs, outputs = weights.shape
    y = np.empty((len(x), outputs), np.float32)
    for column in range(0, outputs, _STRIP):
        for row in range(0, len(x), 2):
            other = min(row + 1, len(x) - 1)
            a0 = b0 = load(biases, column)
            a1 = b1 = load(biases, column + LANES)
            a2 = b2 = load(biases, column + 2 * LANES)
            a3 = b3 = load(biases, column + 3 * LANES)
            for i in range(inputs):
                at, a, b = i * outputs + column, splat(x[row, i]), splat(x[other, i])
                w0, w1 = load(weights, at), load(weights, at + LANES)
                w2, w3 = load(weights, at + 2 * LANES), load(weights, at + 3 * LANES)
                a0, a1, a2, a3 = fma(a, w0, a0), fma(a, w1, a1), fma(a, w2, a2), fma(a, w3, a3)
                b0, b1, b2, b3 = fma(b, w0, b0), fma(b, w1, b1), fma(b, w2, b2), fma(b, w3, b3)
            for lane, (first, second) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                store(y, row * outputs + column + lane * LANES, first)
                store(y, other * outputs + column + lane * LANES, second)
    return y


@kernel
def _tanh(x: np.float32) -> np.float32:
    """tanh within 1e-4, by Lambert's continued fraction. Unlike `np.tanh`, it vectorises."""
    x = min(max(x, np.float32(-4.97)), np.float32(4.97))
    s = x * x
    numerator = np.float32(135135) + s * (np.float32(17325) + s * (np.float32(378) + s))
    denominator = np.float32(135135) + s * (
        np.float32(62370) + s * (np.float32(3150) + s * np.float32(28))
    )
    return x * numerator / denominator


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * x)


@kernel
def _lstm_step(gates: Floats, state: Floats) -> None:
    """One step of an LSTM, in place.

    The gates are in PyTorch's order: input, forget, cell, output.
    """
    width = state.shape[2]
    for row in range(len(gates)):
        output, cell, parts = state[0, row], state[1, row], gates[row].reshape(4, width)
        for k in range(width):
            cell[k] = _sigmoid(parts[1, k]) * cell[k] + _sigmoid(parts[0, k]) * _tanh(parts[2, k])
        for k in range(width):
            output[k] = _sigmoid(parts[3, k]) * _tanh(cell[k])
