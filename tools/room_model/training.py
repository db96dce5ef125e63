"""Adam on the error of compressed spectra: of their magnitudes, and of their complex values."""

import numpy as np
from numpy.random import Generator

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.subtraction.room_network import COMPRESSION, LAYERS, layers, standardised

_UNITS = 80, 40, 2
_BATCH, _LEARNING_RATE = 1024, 3e-3
_COMPLEX_SHARE = 0.25


def _compressed(values: Complexes) -> tuple[Floats, Complexes]:
    magnitudes = np.abs(values) + np.float32(1e-6)
    compressed = magnitudes**COMPRESSION
    return compressed, values * (compressed / magnitudes)


def _loss(outputs: Floats, values: Complexes) -> tuple[float, Floats]:
    """Its mean, and its gradient by the outputs."""
    (mask, share), (whole, late, clean) = outputs, values
    wanted_size, wanted = _compressed(clean)

    def errors(share: Floats) -> tuple[Floats, Floats]:
        size, value = _compressed(whole - share * late)
        match = size * wanted_size
        match += _COMPLEX_SHARE * ((value * wanted.conj()).real - match)
        return (mask * size) ** 2 - 2 * mask * match + wanted_size**2, 2 * (mask * size**2 - match)

    (above, slope), (below, other) = errors(share + 0.02), errors(share - 0.02)
    return float(above.mean()), np.array([(slope + other) / 2, (above - below) / 0.04])


def trained(rng: Generator, inputs: Floats, values: Complexes, steps: int) -> dict[str, Array]:
    some = inputs[::50].astype(np.float32)
    scaling = {"mean": some.mean(axis=0)[:, None], "scale": 1 / some.std(axis=0)[:, None]}
    weights, sizes = {}, (inputs.shape[1], *_UNITS)
    for layer in range(LAYERS):
        spread = (2 / sizes[layer]) ** 0.5 * (0.1 if layer == LAYERS - 1 else 1)
        weights[f"weights{layer}"] = spread * rng.standard_normal(
            (sizes[layer + 1], sizes[layer]), np.float32
        )
        weights[f"biases{layer}"] = np.zeros((sizes[layer + 1], 1), np.float32)
    moments = {name: np.zeros((2, *each.shape), np.float32) for name, each in weights.items()}
    total = 0.0
    for step in range(1, steps + 1):
        batch = rng.integers(len(inputs), size=_BATCH)
        units = layers(standardised(inputs[batch].astype(np.float32).T, scaling), weights)
        loss, slopes = _loss(units[-1], values[batch].T)
        slopes, gradients = slopes * 2 * units[-1] * (1 - units[-1]), {}
        for layer in reversed(range(LAYERS)):
            gradients[f"weights{layer}"] = slopes @ units[layer].T
            gradients[f"biases{layer}"] = slopes.sum(axis=1, keepdims=True)
            if layer:
                slopes = (weights[f"weights{layer}"].T @ slopes) * (units[layer] > 0)
        rate = _LEARNING_RATE * min(step / 500, 1 - step / steps)
        for name, gradient in gradients.items():
            mean, square = moments[name]
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights[name] -= rate * (mean / (np.sqrt(square) + 1e-6) + 0.01 * weights[name])
        total += loss
        if step % (steps // 8) == 0:
            print(f"step {step}: loss {total / (steps // 8):.4f}", flush=True)
            total = 0.0
    return weights | scaling
