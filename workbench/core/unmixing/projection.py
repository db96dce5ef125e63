"""The spatial step of AuxIVA and ILRMA: pairwise iterative projection (IP2; Ono 2012, 2018).

For each pair of outputs a and b, it forms the weighted covariances V_k = mean_n weight_k y y^H for
k = a, b. The pair is then replaced by the generalised eigenvectors of (V_a, V_b), each scaled to
unit weighted power.

The outputs `y` are (bins, sources, 2, frames), real parts before imaginary ones. They are updated
together with the unmixing matrices `w`, so no covariance is ever badly conditioned. Each bin is
assumed to carry white sensor noise of power `noise`, which bounds the filters even in silence.
"""

from typing import Any

import numpy as np

from workbench.core.jit.kernels import inlined, kernel


@kernel
def output_power(y: Any, w: Any, noise: Any, power: Any) -> None:
    """Fill `power` (sources, bins, frames) with the outputs' power, sensor noise included."""
    for f in range(len(y)):
        for k in range(y.shape[1]):
            floor = np.float32(noise[f] * _dot(w[f, k], w[f, k]).real)
            real, imaginary, row = y[f, k, 0], y[f, k, 1], power[k, f]
            for n in range(len(row)):
                row[n] = real[n] * real[n] + imaginary[n] * imaginary[n] + floor


@kernel
def iterative_projection(y: Any, w: Any, noise: Any, weights: Any) -> None:
    """Give each pair of outputs in turn the mix that has the least weighted power.

    `weights` is (sources, bins, frames), or (sources, 1, frames) if all bins share them.
    """
    for f in range(len(y)):
        row = min(f, weights.shape[1] - 1)
        for a in range(y.shape[1]):
            for b in range(a + 1, y.shape[1]):
                first = _covariance(y[f], w[f], a, b, noise[f], weights[a, row])
                second = _covariance(y[f], w[f], a, b, noise[f], weights[b, row])
                aa, ab, ba, bb = _best_mix(first, second)
                _mix(y[f], a, b, aa, ab, ba, bb)
                for m in range(w.shape[2]):
                    p, q = w[f, a, m], w[f, b, m]
                    w[f, a, m], w[f, b, m] = aa * p + ab * q, ba * p + bb * q


@inlined
def _dot(p: Any, q: Any) -> Any:
    total = 0j
    for m in range(len(p)):
        total += p[m] * np.conj(q[m])
    return total


@inlined
def _covariance(y: Any, w: Any, a: int, b: int, noise: float, weights: Any) -> Any:
    """The weighted means of |a|², |b|² and a conj(b)."""
    aa = bb = real = imaginary = total = np.float32(0)
    for n in range(len(weights)):
        ar, ai, br, bi, weight = y[a, 0, n], y[a, 1, n], y[b, 0, n], y[b, 1, n], weights[n]
        aa += weight * (ar * ar + ai * ai)
        bb += weight * (br * br + bi * bi)
        real += weight * (ar * br + ai * bi)
        imaginary += weight * (ai * br - ar * bi)
        total += weight
    load, scale = noise * total, 1 / len(weights)
    return (
        scale * (aa + load * _dot(w[a], w[a]).real),
        scale * (bb + load * _dot(w[b], w[b]).real),
        scale * (complex(real, imaginary) + load * _dot(w[a], w[b])),
    )


@inlined
def _best_mix(first: Any, second: Any) -> Any:
    """The rows that make both covariances diagonal, each with unit power under its own."""
    # (a * p, b * r + a * q) is white under the second.
    p = 1 / np.sqrt(second[0])
    shared = np.conj(second[2]) * (p * p)
    r = 1 / np.sqrt(max(second[1] - (shared * second[2]).real, 1e-7 * second[1]))
    q = -r * shared
    aa = p * p * first[0]
    bb = (q * np.conj(q)).real * first[0] + r * r * first[1] + 2 * r * (q * first[2]).real
    ab = p * (np.conj(q) * first[0] + r * first[2])
    # What remains is a rotation, whose first row takes the smaller eigenvalue of the first.
    half, cross = (bb - aa) / 2, (ab * np.conj(ab)).real
    radius = np.sqrt(half * half + cross) + 1e-12 * (aa + bb)
    if half >= 0:
        u, v = complex(half + radius), -ab
    else:
        u, v = -np.conj(ab), complex(radius - half)
    norm = 1 / np.sqrt(2 * radius * (radius + abs(half)))
    gain = norm / np.sqrt(max((aa + bb) / 2 - radius, 1e-7 * radius))
    s, t = -np.conj(v) * norm, np.conj(u) * norm
    return (u * p + v * q) * gain, v * r * gain, s * p + t * q, t * r


@inlined
def _mix(y: Any, a: int, b: int, aa: Any, ab: Any, ba: Any, bb: Any) -> None:
    p, q, r, s = np.complex64(aa), np.complex64(ab), np.complex64(ba), np.complex64(bb)
    a_real, a_imaginary, b_real, b_imaginary = y[a, 0], y[a, 1], y[b, 0], y[b, 1]
    for n in range(len(a_real)):
        ar, ai, br, bi = a_real[n], a_imaginary[n], b_real[n], b_imaginary[n]
        a_real[n] = p.real * ar - p.imag * ai + q.real * br - q.imag * bi
        a_imaginary[n] = p.real * ai + p.imag * ar + q.real * bi + q.imag * br
        b_real[n] = r.real * ar - r.imag * ai + s.real * br - s.imag * bi
        b_imaginary[n] = r.real * ai + r.imag * ar + s.real * bi + s.imag * br
