"""A perceptron with one hidden layer, small enough to be trained while the user waits.

    y = sigmoid(relu(x A + a) B + b + Σ_k x_k ∘ c_k)

The last term is optional: with it x is (samples, layers, outputs), and each output sees its own
column directly. It minimises a weighted cross-entropy with Adam (Kingma and Ba 2015).
"""

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Floats

_RATE = 5e-3
_DIRECT_GAIN = 5  # the direct weights learn this much faster, since each has only one input


class Perceptron:
    def __init__(self, shape: tuple[int, ...], hidden: int, outputs: int, direct: bool) -> None:
        """`shape` is that of one sample."""
        rng, inputs = np.random.default_rng(0), int(np.prod(shape))
        weights = [
            rng.normal(0, inputs**-0.5, (inputs, hidden)),
            np.zeros(hidden),
            rng.normal(0, 0.1 / outputs, (hidden, outputs)),
            np.zeros(outputs),
            *([np.zeros(shape)] if direct else []),
        ]
        self._weights = [each.astype(np.float32) for each in weights]
        self._means = [np.zeros_like(each) for each in self._weights]
        self._squares = [np.zeros_like(each) for each in self._weights]
        self._steps, self._is_direct = 0, direct

    def _forward(self, x: Floats) -> tuple[Floats, Floats]:
        first, first_bias, second, second_bias = self._weights[:4]
        hidden = np.maximum(x.reshape(len(x), -1) @ first + first_bias, 0)
        logits = hidden @ second + second_bias
        if self._is_direct:
            logits += _DIRECT_GAIN * np.einsum("slo,lo->so", x, self._weights[4])
        return hidden, expit(logits.clip(-20, 20))

    def __call__(self, x: Floats) -> Floats:
        """(samples, outputs), from 0 to 1."""
        return self._forward(x)[1]

    def learn(self, x: Floats, wanted: Floats, weights: Floats, progress: float) -> None:
        """One step. The step size falls to zero in the second half of `progress`, from 0 to 1."""
        hidden, y = self._forward(x)
        error = (y - wanted) * (weights / weights.sum())
        back = error @ self._weights[2].T * (hidden > 0)
        gradients = [x.reshape(len(x), -1).T @ back, back.sum(0), hidden.T @ error, error.sum(0)]
        if self._is_direct:
            gradients.append(np.einsum("slo,so->lo", x, error))
        self._steps += 1
        unbiased = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        rate = _RATE * min(1, 2 * (1 - progress)) * unbiased
        state = zip(self._weights, gradients, self._means, self._squares, strict=True)
        for weight, gradient, mean, square in state:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-9)
