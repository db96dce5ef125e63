import numpy as np
import pytest
import scipy.signal

from tests import corpus
from tests.benchmarks.damage import chord, clicked, low_passed
from workbench.core.repair import bands, clipping
from workbench.core.repair.clicks import find_clicks
from workbench.core.repair.dropouts import find_dropouts
from workbench.core.repair.runs import merged, samples_of, touching, without
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish

RATE = 16000
T = np.arange(2 * RATE) / RATE


def clipped_samples(samples):
    signal = ArraySignal(samples, RATE)
    found = finish(clipping.survey(signal))
    runs, _ = finish(clipping.clipped_runs(signal, found.clipped, found.tops))
    return mask_of(runs, (signal.frames, signal.channels))


def mask_of(runs, shape):
    mask = np.zeros(shape, bool)
    mask[samples_of(runs)] = True
    return mask


@pytest.mark.parametrize("seed", range(10))
def test_span_arithmetic_agrees_with_sets(seed):
    def covered(table):
        return {n for start, stop in table.tolist() for n in range(start, stop)}

    rng = np.random.default_rng(seed)
    starts = np.sort(rng.integers(0, 100, (2, seed)))
    a, b = np.stack([starts, starts + rng.integers(1, 12, starts.shape)], axis=2)
    assert covered(merged(a)) == covered(a)
    assert (merged(a)[1:, 0] > merged(a)[:-1, 1]).all()
    assert covered(without(merged(a), b)) == covered(a) - covered(b)
    assert touching(a, b).tolist() == [bool(covered(span[None]) & covered(b)) for span in a]


def test_each_side_of_each_channel_has_its_own_level_and_clicks_do_not_hide_it():
    samples = chord(40).clip([-0.3, -1], [0.45, 0.2]).astype(np.float32)
    samples[[500, 9000], 0] = 0.95, -0.9
    beyond = (samples <= np.float32([-0.3, -1])) | (samples >= np.float32([0.45, 0.2]))
    beyond[9000, 0] = False  # this click is on its own, whereas the other lies in a clipped top
    np.testing.assert_array_equal(clipped_samples(samples), beyond)


def test_one_clipped_peak_is_found():
    samples = chord(channels=1)
    found = clipped_samples(np.minimum(samples, np.float32(0.8)))
    np.testing.assert_array_equal(found, samples >= 0.8)


@pytest.mark.parametrize("smear", [2**-15, 0.004])
def test_a_smeared_level_is_put_at_the_foot_of_its_spike(smear):
    clean = chord(3, channels=1)
    noise = smear * np.random.default_rng(1).standard_normal(clean.shape)
    found = clipped_samples(np.round((clean.clip(-0.4, 0.4) + noise) * 2**15) / 2**15)
    assert found[np.abs(clean) > 0.4].mean() > 0.95
    assert found[np.abs(clean) < 0.4 - 7 * smear - 0.001].mean() < 0.001


@pytest.mark.parametrize("bits", [8, 16, 24])
@pytest.mark.parametrize(
    "clean",
    [
        chord(2),
        np.tile(chord(0.2) * np.hanning(3200)[:, None], (60, 1)),
        0.5 * np.sin(2 * np.pi * 440 * T),
        0.5 * np.sin(2 * np.pi * 20.3 * T),
        0.5 * scipy.signal.chirp(T, 20, 2, 7000, "log"),
        np.random.default_rng(0).uniform(-0.5, 0.5, len(T)),
        np.random.default_rng(0).triangular(-1, 0, 1, len(T)) / 2**15,
        0 * T,
    ],
    ids=["chord", "loop", "sine", "low sine", "sweep", "noise", "dither", "silence"],
)
def test_clean_audio_has_no_levels_dropouts_or_clicks(clean, bits):
    signal = ArraySignal(np.round(clean * 2 ** (bits - 1)) / 2 ** (bits - 1), RATE)
    assert not finish(clipping.survey(signal)).clipped
    assert not any(map(len, vars(finish(find_dropouts(signal, 0.0005))).values()))
    assert len(finish(find_clicks(signal, 50))) == 0


def test_clicks_are_found_closely_and_sensitivity_orders_them():
    clean = chord(3, channels=1)
    samples = clicked(clean[:, 0], RATE, 3)[:, None]
    found = mask_of(finish(find_clicks(ArraySignal(samples, RATE), 50)), samples.shape)
    assert found[np.abs(samples - clean) > 0.02].mean() > 0.95
    assert found[samples == clean].mean() < 0.001
    faint = ArraySignal(clean + 0.05 * (samples - clean), RATE)
    dull, middling, keen = (len(finish(find_clicks(faint, s))) for s in (0, 50, 100))
    assert dull <= middling <= keen > dull


@corpus.needs_corpus
@pytest.mark.parametrize("name", ["breakbeat", "compus", "safari"])
def test_drum_hits_are_no_clicks(name):
    samples = corpus.read(f"drums/loops/{name}")
    assert (
        mask_of(finish(find_clicks(ArraySignal(samples, 44100), 50)), samples.shape).mean() < 1e-3
    )


def test_dropouts_are_zeros_or_a_held_value_but_not_pauses_or_clipping():
    samples = chord(3)
    samples[4000:4300, 0] = 0
    samples[9000:9100, 1] = samples[9000, 1]
    samples[:800] = 0
    fade = np.linspace(1, 0, 1000, dtype=np.float32)[:, None] ** 2
    samples[20000:23000] *= np.vstack([fade, 0 * fade, fade[::-1]])
    samples[30000:40000] = samples[30000:40000].clip(-0.02, 0.02)
    found = finish(find_dropouts(ArraySignal(samples, RATE), 0.0005))
    assert found.exact.tolist() == [[4000, 4300, 0], [9000, 9100, 1]]
    assert not len(found.blurred)


@pytest.mark.parametrize("cutoff", [2000, 5000, None])
def test_the_cutoff_is_found(cutoff):
    noise = scipy.signal.lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(len(T)))
    signal = ArraySignal(low_passed(noise, RATE, cutoff) if cutoff else noise, RATE)
    found = bands.find_cutoff(finish(bands.sampled_magnitudes(signal, [(0, len(T))])), RATE)
    assert found == (cutoff and pytest.approx(cutoff, abs=120))
