"""Keeping speech from being taken for the sound, by the speech network's masks.

Given a take as its noise sample, the network still calls speech voice. The share of the take that
it does not call voice is close to the share that really is the sound.
"""

import numpy as np

from workbench.core.arrays import Booleans
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram, Take
from workbench.core.speech.gains import SpeechNetwork
from workbench.core.steps import Steps, portion

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
LEAST_NOT_VOICE = 0.06  # of a take or an occurrence; with less, it may be nothing but speech
_ROUNDS = 3
_TRUSTED_SHARE, _PURE_SHARE = 0.7, 0.9
_PAUSE_FRAMES, _PAUSE_SHARE = 12, 0.05  # on each side of a mark; of its power
_MOST_FRAMES = 2000  # that are looked at, to tell whether a recording is speech


def noise_sample(spectrogram: Spectrogram, network: SpeechNetwork, take: Take) -> Steps[Take]:
    """The take without the speech in it. The purer the sample, the better the network tells.

    If it never becomes nearly pure, parts of the sound may be lost, so the take is used whole.
    """
    assert take.span
    shares, sample = dict[Take, float](), take
    for _ in range(_ROUNDS):
        yield from portion(spectrogram.find_voice(network, [sample], take.span), 0, 0)
        share = shares[sample] = spectrogram.not_voice_in(sample)
        if not LEAST_NOT_VOICE < share < _PURE_SHARE:
            break
        gains = spectrogram.not_voice[slice(*take.span)] / np.float32(255 * share)
        sample = Take(take.magnitudes * gains.clip(0.02, 1), take.span)
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > _TRUSTED_SHARE else take


def is_speech(spectrogram: Spectrogram, chosen: Booleans) -> bool:
    """Whether most of these frames' power is voice."""
    frames = np.flatnonzero(chosen)
    frames = frames[:: len(frames) // _MOST_FRAMES + 1]
    powers = np.square(spectrogram.magnitudes[frames], dtype=float)
    return bool((powers * spectrogram.not_voice[frames]).sum() < 128 * powers.sum())


def is_in_pause(spectrogram: Spectrogram, span: FrameSpan) -> bool:
    """Whether all is quiet just before and after it, so that it cuts into no speech."""
    powers, (first, last) = spectrogram.powers, span
    beside = np.r_[powers[max(first - _PAUSE_FRAMES, 0) : first], powers[last:][:_PAUSE_FRAMES]]
    return bool(beside.mean() < _PAUSE_SHARE * powers[first:last].mean())
