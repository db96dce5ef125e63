"""Samples in, the voice out: live in blocks of any size, or a whole recording at once."""

import math
from collections.abc import Callable

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import LOOK_AHEAD
from workbench.core.speech.frames import Analysis, Synthesis, hop_at
from workbench.core.speech.gains import GainEstimator, SpeechNetwork, apply_gains
from workbench.core.speech.masks import NoiseMasks

_BATCH = 128  # frames of all channels in one call of the network; more would leave the cache


class MaskedStream:
    """Masks `(samples, channels)` blocks. The output is `delay` samples late (64 ms).

    It does not depend on the size of the blocks, apart from rounding. If every block's length is a
    multiple of `block`, the delay can be up to a hop shorter. `masks_of` turns spectra into the
    masks of the frames `LOOK_AHEAD` before them.
    """

    def __init__(
        self, masks_of: Callable[[Complexes], Floats], rate: int, channels: int, block: int = 1
    ) -> None:
        self._hop = hop = hop_at(rate)
        self.delay = (LOOK_AHEAD + 2) * hop - math.gcd(block, hop)
        self._masks_of = masks_of
        self._analysis, self._synthesis = Analysis(hop, channels), Synthesis(hop, channels)
        self._input = np.zeros((channels, 0), np.float32)  # less than a hop
        self._spectra = np.zeros((channels, LOOK_AHEAD, hop + 1), np.complex64)  # awaiting gains
        self._output = np.zeros((channels, hop - math.gcd(block, hop)), np.float32)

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
        gains = self._masks_of(new)
        spectra = np.concatenate([self._spectra, new], axis=1)
        spectra, self._spectra = spectra[:, :-LOOK_AHEAD], spectra[:, -LOOK_AHEAD:]
        apply_gains(spectra, gains)
        return self._synthesis.samples(spectra)


class VoiceStream(MaskedStream):
    """The network's own gains, unguarded and for each channel alone."""

    def __init__(self, session: SpeechNetwork, rate: int, channels: int) -> None:
        estimator = GainEstimator(session, channels)
        super().__init__(lambda spectra: estimator.estimate(spectra).gains, rate, channels)


class DenoisingStream:
    """The method `denoise` on blocks of `(samples, channels)`; see `MaskedStream`."""

    def __init__(self, masks: NoiseMasks, rate: int, channels: int, block: int = 1) -> None:
        self.masks = masks
        self.latest: Floats | None = None  # the masks of the last frames that a block completed
        self._stream = MaskedStream(self._masks_of, rate, channels, block)
        self.delay = self._stream.delay
        self._input = np.zeros((self.delay, channels), np.float32)

    def process(self, block: Floats) -> tuple[Floats, Floats]:
        """The target and the noise, which sum to the input."""
        self.latest = None
        target, delayed = self._stream.process(block), np.concatenate([self._input, block])
        self._input = delayed[len(block) :]
        return target, delayed[: len(block)] - target

    def _masks_of(self, spectra: Complexes) -> Floats:
        self.latest = self.masks.masks(spectra)
        return self.latest


def voice_of(session: SpeechNetwork, samples: Floats, rate: int) -> Floats:
    """A whole recording, `(samples, channels)`, as `VoiceStream` cleans it but without delay."""
    stream = VoiceStream(session, rate, samples.shape[1])
    # Mirrored, since a sudden end would look like a click.
    padded = np.pad(
        samples, ((0, stream.delay), (0, 0)), "symmetric" if len(samples) else "constant"
    )
    return stream.process(padded)[stream.delay :]
