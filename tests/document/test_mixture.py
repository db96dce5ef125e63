import numpy as np
import pytest

from tests.scenes import RATE, decibels, recording_of, tones
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart


def references_of(mixture):
    return [signal.read(0, mixture.frames) for _, signal in mixture.references]


def test_gain_offset_and_trim_place_a_mono_part_in_stereo():
    a, b, _ = tones()
    parts = [
        MixturePart(recording_of(a)),
        MixturePart(recording_of(b[:, 0]), -20, offset=2.5, start=1, stop=2),
    ]
    mixture = finish(mix("Both", parts))
    expected = np.zeros((round(3.5 * RATE), 2))
    expected[: 3 * RATE] = a
    expected[round(2.5 * RATE) :] += 0.1 * b[RATE : 2 * RATE, :1]
    assert np.allclose(mixture.read(0, mixture.frames), expected, atol=1e-7)
    assert np.allclose(sum(references_of(mixture)), expected, atol=1e-7)


def test_an_snr_holds_across_sample_rates():
    parts = [
        MixturePart(recording_of(tones()[0])),
        MixturePart(recording_of(tones(3, 44100)[1], 44100)),
    ]
    mixture = finish(mix("Noisy", parts, snr_db=7))
    signal, noise = references_of(mixture)
    assert mixture.rate == 44100
    assert decibels(signal, noise) == pytest.approx(7, abs=0.01)
    assert decibels(signal - tones(3, 44100)[0], signal) < -60


def test_what_cannot_be_mixed_is_named():
    tone, silence = recording_of(tones()[0]), recording_of(np.zeros(99))
    with pytest.raises(WorkbenchError, match="silent"):
        finish(mix("", [MixturePart(tone), MixturePart(silence)], snr_db=0))
    with pytest.raises(WorkbenchError, match="trim leaves nothing"):
        finish(mix("", [MixturePart(tone, start=2, stop=1)]))
