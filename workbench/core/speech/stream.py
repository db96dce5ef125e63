"""Samples in, the voice out: live in blocks of any size, or a whole recording at once."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.speech.features import LOOK_AHEAD, NO_PROFILE, profile_of
from workbench.core.speech.frames import Analysis, Synthesis, hop_at
from workbench.core.speech.gains import DENOISE, DEREVERB, GainEstimator, Session, apply_gains

_BATCH = 128  # frames of all channels in one call of the network; more would leave the cache


def noise_profiles(sample: Floats, rate: int) -> list[Floats]:
    """What the network is told of a noise sample, `(samples, channels)`, for each channel.

    The profiles suit a recording of any rate. They are most useful at the noise's true level.
    """
    hop, channels = hop_at(rate), sample.shape[1]
    whole = len(sample) // hop * hop
    if not whole:
        return [NO_PROFILE] * channels
    return [profile_of(Analysis(hop, 1).spectra(x[None, :whole])[0]) for x in sample.T]


class VoiceStream:
    """Removes noise from `(samples, channels)` blocks. The output is `delay` samples late (64 ms).

    It does not depend on the size of the blocks, apart from rounding.
    """

    def __init__(
        self,
        session: Session,
        rate: int,
        channels: int,
        profiles: Sequence[Floats] | None = None,
        dereverb: bool = False,
    ) -> None:
        self._hop = hop = hop_at(rate)
        self.delay = (LOOK_AHEAD + 2) * hop
        self._dereverb = dereverb
        self._analysis, self._synthesis = Analysis(hop, channels), Synthesis(hop, channels)
        self._estimator = GainEstimator(session, channels)
        if profiles is not None:
            self._estimator.profiles = profiles
        self._input = np.zeros((channels, 0), np.float32)  # less than a hop
        self._spectra = np.zeros((channels, LOOK_AHEAD, hop + 1), np.complex64)  # awaiting gains
        self._output = np.zeros((channels, hop), np.float32)

    def process(self, block: Floats) -> Floats:
        """As many samples as were given. They must be finite."""
        samples = np.concatenate([self._input, block.T], axis=1, dtype=np.float32)
        whole = samples.shape[1] // self._hop * self._hop
        step = max(_BATCH // len(samples), 1) * self._hop
        parts = [
            self._voice(samples[:, at : min(at + step, whole)]) for at in range(0, whole, step)
        ]
        output = np.concatenate([self._output, *parts], axis=1)
        self._input, self._output = samples[:, whole:].copy(), output[:, len(block) :].copy()
        return output[:, : len(block)].T

    def _voice(self, hops: Floats) -> Floats:
        new = self._analysis.spectra(hops)
        both = self._estimator.gains(new)
        gains = both[..., DENOISE] * both[..., DEREVERB] if self._dereverb else both[..., DENOISE]
        spectra = np.concatenate([self._spectra, new], axis=1)
        spectra, self._spectra = spectra[:, :-LOOK_AHEAD], spectra[:, -LOOK_AHEAD:]
        apply_gains(spectra, gains)
        return self._synthesis.samples(spectra)


def voice_of(
    session: Session,
    samples: Floats,
    rate: int,
    profiles: Sequence[Floats] | None = None,
    dereverb: bool = False,
) -> Floats:
    """A whole recording, `(samples, channels)`, as `VoiceStream` cleans it but without delay."""
    stream = VoiceStream(session, rate, samples.shape[1], profiles, dereverb)
    # Mirrored, since a sudden end would look like a click.
    padded = np.pad(
        samples, ((0, stream.delay), (0, 0)), "symmetric" if len(samples) else "constant"
    )
    return stream.process(padded)[stream.delay :]
