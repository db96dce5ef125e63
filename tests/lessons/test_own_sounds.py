"""Lessons on the user's recordings, and the experiments that score against the truth."""

import mir_eval
import numpy as np
import pytest

from workbench.audio.capture import LoopedFeed
from workbench.core.errors import WorkbenchError
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import finish
from workbench.display.figure_layout import figures_in
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.clips import load_clip
from workbench.lessons.denoising_table import score_table
from workbench.lessons.group_penalty import grouping_accuracy
from workbench.lessons.mixtures import Mixture
from workbench.lessons.own_sounds import own_sound, recorded


def own(samples, rate=16000, span=None):
    return finish(own_sound(ArraySignal(samples, rate), "take.wav", span))


VOICE, BIRDS = (own(load_clip(name)[8000:24000]) for name in ("voice", "birds"))
PAGES = [(name, key) for name in NAMES for key in lesson_named(name).pages]


class Hour(Signal):
    """Silent but for a tone between two times. It counts what is read."""

    rate, channels, frames, read_frames = 1000, 2, 3_600_000, 0

    def __init__(self, start, stop):
        self._start, self._stop = start, stop

    def _read(self, start, stop):
        self.read_frames += stop - start
        t = np.arange(start, stop) / self.rate
        tone = np.sin(600 * t) * (t >= self._start) * (t < self._stop)
        return np.float32(tone[:, None] * [0.8, -1])


def test_only_a_few_stretches_of_a_long_recording_are_read():
    signal = Hour(3596, 3598)
    sound = finish(own_sound(signal, "hour"))
    assert signal.read_frames < signal.frames / 10
    assert sound.about(2) == "hour, 59:56.0 to 59:58.0, channel 2"  # the channels would cancel
    assert np.abs(np.fft.rfft(sound.excerpt(2))).argmax() == round(2 * 600 / (2 * np.pi))


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        (np.zeros(9000), "is silent"),
        (np.full(9000, 0.3), "is silent"),
        (np.random.default_rng(0).integers(-1, 2, 9000) / 32768, "is silent"),
        (np.sin(np.arange(7000)), "too short"),
    ],
)
def test_a_recording_with_nothing_in_it_is_refused(samples, words):
    with pytest.raises(WorkbenchError, match=words):
        own(samples)


def test_a_take_can_be_stopped_early():
    feed = LoopedFeed(ArraySignal(load_clip("birds"), 16000), "loop")
    steps = recorded(feed, 10, lambda: done > 0.06)
    done = 0
    with pytest.raises(StopIteration) as end:
        while True:
            done = next(steps)
    take = end.value.value.samples
    assert 9600 < len(take) < 80_000
    assert np.allclose(take, load_clip("birds")[: len(take)], atol=1e-3)


def test_every_page_takes_a_short_sound_and_no_longer_speaks_of_its_own():
    taking = set()
    for name, key in PAGES:
        lesson = lesson_named(name)
        experiment = lesson.experiment(key).with_inputs({"recording": VOICE, "second": BIRDS})
        if experiment.takes:
            taking.add(name)
            output = next(filter(None, experiment.outputs()))
            page, figures = lesson.page(key, True), list(figures_in(output.layout))
            words = [lesson.own_text or lesson.text, page.title, page.guide, output.finding]
            words += [each.title for each in figures] + [each.name for each in output.sounds]
            assert not {"synthetic", "piano", "hammer", "nan"} & set(
                " ".join(words).lower().split()
            )
            assert figures
            assert set(experiment.sounds_in_use().values()) == {"take.wav, 0:00.0 to 0:01.0"}
    assert len(taking) == 8


def test_the_mask_on_show_makes_the_component_that_is_heard():
    t = np.arange(16000) / 16000
    loud, quiet = np.sin(2000 * t) * (t < 0.6), 0.5 * np.sin(9000 * t) * (t > 0.4)
    page = lesson_named("piano-notes").experiment("mask")
    output = page.with_inputs({"recording": own(loud + quiet)}).result()
    v, *_, mask, masked = (each.layers[0].values for each in figures_in(output.layout))
    assert 0 <= mask.min() < 0.01 < 0.9 < mask.max() <= 1.0001
    assert (masked <= v + 1e-3).all()
    whole, part, others = (each.samples[:, 0] for each in output.sounds)
    gains, residual, *_ = np.linalg.lstsq(np.c_[part, others], whole)  # faint ones are raised
    assert residual < 1e-6 * whole @ whole and gains.min() > 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_table_agrees_with_mir_eval():
    speech, noise, other = np.random.default_rng(0).standard_normal((3, 6000)).astype("f4") / 10
    mixture = Mixture({"speech": speech, "noise": noise})
    estimates = {
        "online PLCA": speech + 0.1 * noise + 0.3 * other,
        "offline PLCA": speech + 0.5 * noise + 0.1 * other,
        "online IS-NMF": speech + 2 * noise + other,
    }
    output = finish(score_table(mixture, estimates, 0))
    pair = np.array([estimates["online PLCA"], noise])
    oracle = mir_eval.separation.bss_eval_sources(np.array([speech, noise]), pair, False)
    scores = output.results["scores"]["online PLCA"]
    assert list(scores.values()) == pytest.approx([each[0] for each in oracle[:3]], abs=0.01)
    assert "online PLCA the best SIR, and offline PLCA the best SAR" in output.finding


def test_grouping_accuracy_counts_components_whatever_the_groups_are_called():
    rng = np.random.default_rng(0)
    w, h, groups = np.eye(10) + 1e-3, rng.uniform(1, 2, (10, 20)), np.arange(10) // 5
    powers = np.array([w[:, groups == g] @ h[groups == g] for g in (0, 1)])
    swapped = groups[[5, 1, 2, 3, 4, 0, 6, 7, 8, 9]]
    scores = [grouping_accuracy(w, h, each, powers) for each in (groups, 1 - groups, swapped)]
    assert scores == pytest.approx([100, 100, 80])


def test_the_markov_model_changes_what_published_ice_guesses():
    outputs = lesson_named("hidden-dependence").experiment("markov").outputs()
    curves = next(o.results for o in outputs if o and o.results["trials"])["curves"]
    assert curves["ICE, Markov model: right"][-1] > curves["ICE, i.i.d. model: right"][-1]
    assert curves["ICE, Markov model"][-1] < 0.01  # at p = 0.9
