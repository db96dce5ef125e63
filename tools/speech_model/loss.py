"""The training objective, in dB: an error on compressed spectra plus the plain squared error.

The first is that of Braun and Tashev (2021): with Z^c = |Z|^0.3 Z / |Z|, it is
0.7 (|Y^c| - |S^c|)^2 + 0.3 |Y^c - S^c|^2. It follows what is heard. The second follows SI-SDR, and
its logarithm makes harm to a nearly clean voice cost as much as noise left in a loud scene.
"""

import numpy as np
import torch
from torch import Tensor

from workbench.core.speech.frames import EDGES, FINE, window

_WIDTHS = torch.tensor(np.diff(EDGES), dtype=torch.float32)
_WEIGHTS = _WIDTHS.sqrt().clamp(max=2) * torch.where(torch.tensor(EDGES[:-1]) < 256, 1, 0.6)
_WINDOW = torch.from_numpy(window(FINE))
_SQUARED_WEIGHT = 0.35


def _as_heard(spectra: Tensor) -> Tensor:
    """Bands below 4 kHz taken to samples and back, without the first and last frames."""
    frames = torch.fft.irfft(spectra[..., :FINE], 2 * FINE) * _WINDOW
    hops = frames[:, :-1, FINE:] + frames[:, 1:, :FINE]
    fine = torch.fft.rfft(torch.cat([hops[:, :-1], hops[:, 1:]], -1) * _WINDOW)
    return torch.cat([fine[..., :FINE], spectra[:, 1:-1, FINE:]], -1)


def _total(x: Tensor, weights: Tensor) -> Tensor:
    return (x @ weights).mean(1)


def _errors(estimate: Tensor, target: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Both errors for each stream. They level off where further gains could not be heard."""
    (a, b), (c, d) = (torch.view_as_real(x).movedim(-1, 0).contiguous() for x in (estimate, target))
    ours, theirs = a * a + b * b + 1e-9, c * c + d * d + 1e-9
    size, wanted = (0.15 * ours.log()).exp(), (0.15 * theirs.log()).exp()
    cosine = (a * c + b * d + 1e-9) * (ours * theirs).rsqrt()
    compressed = _total((size - wanted).square() + 0.6 * size * wanted * (1 - cosine), _WEIGHTS)
    squared = _total((a - c).square() + (b - d).square(), _WIDTHS)
    return 10 * (compressed + 0.25).log10(), 10 * (squared + 1e-5 + 2e-3 * noise).log10()


def losses(gains: Tensor, signals: Tensor) -> Tensor:
    """The objective, then its parts: compressed and squared."""
    mixture, target = signals.unbind(2)
    noise = _total(torch.view_as_real(mixture - target).square().sum(-1), _WIDTHS)
    cleaned = gains * mixture
    heard = target[:, 1:-1] + _as_heard(cleaned - target)
    compressed, squared = _errors(heard, target[:, 1:-1], noise)
    return torch.stack([compressed + _SQUARED_WEIGHT * squared, compressed, squared]).mean(1)
