"""Solo takes and learned sounds as frames on the grid of the spectrogram that is being fitted."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.reduction import excerpt, rows_at
from workbench.core.steps import Steps
from workbench.core.stft import Stft
from workbench.methods.hints import Example, Exemplar, Sound
from workbench.methods.training_spectrogram import TrainingSpectrogram, take_sample

MOST_CELLS = 2_000_000  # kept of one example: about 20 s at the defaults
PASSAGE = 32  # frames that stay together, so that patches can be learned from them


def example_frames(hint: Exemplar, sample: TrainingSpectrogram) -> Steps[Floats]:
    """(bins, frames) in the sample's units, with a mean of one."""
    if isinstance(hint, Sound):
        magnitudes, bin_hz = np.abs(hint.atoms), hint.bin_hz
        if not (np.isfinite(magnitudes).all() and magnitudes.any()):
            raise WorkbenchError(f"The learned sound {hint.name!r} is empty. Learn it again.")
    else:
        assert isinstance(hint, Example)
        # As long a window in seconds makes partials as wide in hertz.
        hop = max(round(sample.stft.hop * hint.signal.rate / sample.signal.rate), 1)
        stft = Stft(hop * (sample.stft.size // sample.stft.hop), hop)
        try:
            own = yield from take_sample(hint.signal, stft, 1, cells=4 * MOST_CELLS)
        except WorkbenchError:
            raise _nothing_in(hint) from None
        magnitudes = own.v.T[excerpt(own.v, MOST_CELLS // sample.stft.bins, PASSAGE)].T
        bin_hz = hint.signal.rate / stft.size
    bins_per_bin = sample.signal.rate / sample.stft.size / bin_hz
    v = _regridded(magnitudes / magnitudes.max(), bins_per_bin, sample.stft.bins) ** sample.power
    if not v.any():
        raise _nothing_in(hint)
    if len(v) < sample.stft.bins:
        v = _continued(v, sample.v.mean(axis=1))
    return (v / v.mean()).astype(np.float32, copy=False)


def _nothing_in(hint: Exemplar) -> WorkbenchError:
    return WorkbenchError(
        f"The example {hint.name!r} is silent, so nothing can be learned from it. "
        "Give a take in which the source plays."
    )


def _regridded(v: Floats, step: float, bins: int) -> Floats:
    """Rows `step` apart, as many of the `bins` as the example reaches."""
    reach = min(int((len(v) - 1) / step + 1e-6) + 1, bins)
    if step == 1:
        return v[:reach]
    # Averaging over each new bin keeps partials that fall between them.
    offsets = ((np.arange(count := max(round(step), 1)) + 0.5) / count - 0.5) * step
    return np.sum([rows_at(v, np.arange(reach) * step + offset) for offset in offsets], axis=0)


def _continued(v: Floats, spectrum: Floats) -> Floats:
    """Above its own top, an example takes the share of the mixture that it has just below."""
    sound = max(len(v) * 9 // 10, 1)  # resamplers and converters roll the last tenth off
    octave = slice(sound // 2, sound)
    share = v[octave].sum(axis=0) / (spectrum[octave].sum() + 1e-3 * spectrum[sound:].sum() + 1e-9)
    return np.vstack([v[:sound], np.outer(spectrum[sound:], share)])
