"""Solo takes and learned sounds as frames on the grid of the spectrogram that is being fitted."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.downsampling import choose_frames
from workbench.core.sampling import rows_at
from workbench.core.steps import Steps
from workbench.core.stft import Stft
from workbench.methods.hints import Example, Exemplar, Sound
from workbench.methods.training_spectrogram import TrainingSpectrogram, read_training_spectrogram

MOST_CELLS = 2_000_000  # kept of one example: about 20 s at the defaults
PASSAGE = 32  # frames that stay together, so that patches can be learned from them


def example_frames(hint: Exemplar, training: TrainingSpectrogram) -> Steps[Floats]:
    """The example as (bins, frames) on the training spectrogram's grid, with a mean of one."""
    if isinstance(hint, Sound):
        magnitudes, bin_hz = np.abs(hint.atoms), hint.bin_hz
        if not (np.isfinite(magnitudes).all() and magnitudes.any()):
            raise WorkbenchError(f"The learned sound {hint.name!r} is empty. Learn it again.")
    else:
        assert isinstance(hint, Example)
        # A window of the same duration makes the partials equally wide in hertz.
        hop = max(round(training.stft.hop * hint.signal.rate / training.signal.rate), 1)
        stft = Stft(hop * (training.stft.size // training.stft.hop), hop)
        try:
            own = yield from read_training_spectrogram(hint.signal, stft, 1, cells=4 * MOST_CELLS)
        except WorkbenchError:
            raise _silence_error(hint) from None
        magnitudes = own.v.T[choose_frames(own.v, MOST_CELLS // training.stft.bins, PASSAGE)].T
        bin_hz = hint.signal.rate / stft.size
    bins_per_bin = training.signal.rate / training.stft.size / bin_hz
    v = (
        _regridded(magnitudes / magnitudes.max(), bins_per_bin, training.stft.bins)
        ** training.power
    )
    if not v.any():
        raise _silence_error(hint)
    if len(v) < training.stft.bins:
        v = _extended_upwards(v, training.v.mean(axis=1))
    return (v / v.mean()).astype(np.float32, copy=False)


def _silence_error(hint: Exemplar) -> WorkbenchError:
    return WorkbenchError(
        f"The example {hint.name!r} is silent, so nothing can be learned from it. "
        "Give a take in which the source plays."
    )


def _regridded(v: Floats, step: float, bins: int) -> Floats:
    """Resample the rows `step` apart, giving as many of the `bins` as the example covers."""
    reach = min(int((len(v) - 1) / step + 1e-6) + 1, bins)
    if step == 1:
        return v[:reach]
    # Averaging over each new bin keeps partials that fall between them.
    offsets = ((np.arange(count := max(round(step), 1)) + 0.5) / count - 0.5) * step
    return np.sum([rows_at(v, np.arange(reach) * step + offset) for offset in offsets], axis=0)


def _extended_upwards(v: Floats, spectrum: Floats) -> Floats:
    """Fill the bins above an example's bandwidth with the mixture's mean `spectrum`.

    It is scaled by the example's share of the mixture in the octave below.
    """
    top = max(len(v) * 9 // 10, 1)  # resamplers and converters roll the last tenth off
    octave = slice(top // 2, top)
    share = v[octave].sum(axis=0) / (spectrum[octave].sum() + 1e-3 * spectrum[top:].sum() + 1e-9)
    return np.vstack([v[:top], np.outer(spectrum[top:], share)])
