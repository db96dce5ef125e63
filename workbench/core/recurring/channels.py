"""From one mask for all channels to a mask for each."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Booleans, Bytes, Floats
from workbench.core.recurring.evidence import covering
from workbench.core.recurring.search import Occurrence
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram

# Tuned on the development scenes of tests/benchmarks/remove_sound.py, with further channels that
# hold the sound at -6 to -20 dB, or not at all.
_LOUD_QUANTILE = 0.8
_LEAST_EVIDENCE = 0.9
_MOVED_SHARES = 0.8, 0.1  # of loud cells in one occurrence; more than in the usual channel
_CLEAR_SCORE, _MOST_CLEAR, _LONGEST_FRAMES = 0.6, 8, 96
_BACKGROUND_FRAMES = 128
_TINY = 1e-300


class ChannelMasks:
    """A channel that the sound does not reach gets no mask at all.

    Two signs that it does are summed, over the cells that it dominates in the clearest occurrences:
    the share in which the channel is louder than usual, and the correlation of the channel's levels
    with those of the channel in which the sound stands out most. Neither depends on its gain.
    """

    def __init__(self, spectrogram: Spectrogram, occurrences: Sequence[Occurrence]) -> None:
        self._spectrogram, self._is_reached = spectrogram, np.ones(1, bool)
        others = np.flatnonzero(~covering([each.span for each in occurrences], spectrogram.frames))
        if spectrogram.signal.channels == 1 or not (occurrences and len(others)):
            return
        frames = others[:: len(others) // _BACKGROUND_FRAMES + 1].tolist()
        background = np.log(np.vstack([self._powers((frame, frame + 1)) for frame in frames]))
        self._loud = np.exp(np.quantile(background, _LOUD_QUANTILE, axis=0))

        best = sorted(occurrences, key=lambda each: -each.score)[:_MOST_CLEAR]
        best = [each for each in best if each.score > _CLEAR_SCORE] or best[:1]
        parts = [(each.span[0], each.mask[:_LONGEST_FRAMES]) for each in best]
        powers = np.vstack([self._powers((first, first + len(mask))) for first, mask in parts])
        weights = _weights(np.vstack([mask for _, mask in parts]), powers)
        shares = self._loud_shares(powers, weights)
        self._usual = int(shares.argmax())
        levels = np.log(powers) - background.mean(axis=0)
        levels -= np.einsum("tcb,tb->c", levels, weights)[:, None]
        products = np.einsum("tcb,tb->c", levels, levels[:, self._usual] * weights)
        squares = np.einsum("tcb,tb->c", levels**2, weights)
        correlations = products / np.sqrt(squares * squares[self._usual] + _TINY)
        self._is_reached = shares + correlations >= _LEAST_EVIDENCE

    def masks(self, span: FrameSpan, mask: Bytes) -> Bytes:
        """(frames, bands) to (frames, channels, bands).

        In each band the sound keeps one balance between the channels, which is measured where it
        dominates. A cell's mask follows from that balance and the channel's own power.
        """
        if self._spectrogram.signal.channels == 1:
            return mask[:, None]
        powers = self._powers(span)
        mean, share = powers.mean(axis=1, keepdims=True), mask[:, None] / 255 + 1e-6
        balance = (share**4 * powers).sum(axis=0) / (share**4 * mean).sum(axis=0).clip(_TINY)
        masks = np.minimum(share * mean * balance / powers, 1)
        return np.rint(255 * masks * self._reached_in(powers, mask)[:, None]).astype(np.uint8)

    def _reached_in(self, powers: Floats, mask: Bytes) -> Booleans:
        """The usual channels, and any to which the sound has moved this time."""
        if self._is_reached.all():
            return self._is_reached
        shares, (least, lead) = self._loud_shares(powers, _weights(mask, powers)), _MOVED_SHARES
        return self._is_reached | (shares > max(least, shares[self._usual] + lead))

    def _loud_shares(self, powers: Floats, weights: Floats) -> Floats:
        return np.einsum("tcb,tb->c", powers > self._loud, weights)

    def _powers(self, span: FrameSpan) -> Floats:
        """(frames, channels, bands), none of them zero."""
        bands = self._spectrogram.bands
        spectra = bands.stft.spectra(self._spectrogram.signal, *span)
        powers = [bands.summed(each) for each in np.square(np.abs(spectra), dtype=float)]
        return np.stack(powers, axis=1)[..., : len(bands.widths)] + _TINY


def _weights(mask: Bytes, powers: Floats) -> Floats:
    """(frames, bands), which sum to 1 and lie on the loud cells that the sound dominates."""
    weights = (mask / 255) ** 4 * np.sqrt(powers.mean(axis=1)) + _TINY
    return weights / weights.sum()
