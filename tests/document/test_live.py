import numpy as np
import pytest
import soundfile

from tests.live_rig import Ears, HandFeed, until
from tests.scenes import RATE, decibels, recording_of, si_sdr
from tests.speech_scenes import voice_and_birds
from workbench.audio import capture
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.live.engine import LiveEngine
from workbench.live.take import LiveTake, record_noise
from workbench.live.take_file import read_take
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.plca import PlcaParameters
from workbench.methods.hints import Example

LENGTH, DELAY = 160 * 256, 768
SPEECH = DenoiseParameters()


@pytest.fixture
def live(monkeypatch):
    monkeypatch.setattr(capture, "_STALLED_SECONDS", 120)  # it is not fed while kernels compile
    live = LiveEngine(HandFeed(), SPEECH)
    live.output = Ears()
    live.start()
    yield live
    live.close()


def sample(samples, source=NOISE):
    return (Example(source, "sample", recording_of(samples)),)


def heard(live, samples):
    """What is played for them, with the delay taken out."""
    live.output.blocks.clear()
    live.feed.say(np.r_[samples[:LENGTH], np.zeros(DELAY)])
    until(lambda: len(live.output.blocks) == (LENGTH + DELAY) // 256)
    return np.concatenate(live.output.blocks)[DELAY:]


def test_bypass_has_the_level_and_delay_of_the_result(live):
    voice, birds, noise = (x[:LENGTH] for x in voice_and_birds())
    assert si_sdr(voice, heard(live, voice + birds)) > 4  # with no noise learned
    finish(live.learn(SPEECH, sample(noise)))
    cleaned = heard(live, voice + birds)
    assert decibels(cleaned - voice, voice) < -12
    live.listening = "input"
    assert decibels(heard(live, voice + birds) - (voice + birds), voice) < -100
    live.listening = "removed"
    assert si_sdr(birds, heard(live, voice + birds)) > 12
    live.listening, live.reduction = "target", 12
    assert decibels(heard(live, birds), birds) == pytest.approx(-12, abs=1.5)


def test_relearning_keeps_the_target_atoms_and_a_new_method_starts_afresh(live):
    voice, birds, noise = voice_and_birds()
    published = OnlinePlcaParameters("published")
    finish(live.learn(published, ()))
    assert decibels(heard(live, birds) - birds[:LENGTH], birds) < -100  # it needs the noise
    finish(live.learn(published, sample(noise)))
    heard(live, voice + birds)
    live.frozen = True
    heard(live, birds)
    before = live.snapshot().atoms
    finish(live.learn(published, sample(np.random.default_rng(0).normal(size=RATE))))
    heard(live, birds)
    assert np.array_equal(live.snapshot().atoms.target, before.target)
    assert not np.array_equal(live.snapshot().atoms.noise, before.noise)
    live.reset()
    heard(live, birds)
    assert live.snapshot().atoms.target.mean() > 2 * before.target.mean()  # random again
    finish(live.learn(PlcaParameters(), sample(noise), sample(voice, TARGET)))
    assert si_sdr(voice[:LENGTH], heard(live, voice + birds)) > 10


def test_falling_behind_skips_sound_but_not_in_the_take(live):
    voice = voice_and_birds()[0][:LENGTH]
    live.feed.burst(voice)
    until(lambda: live.notices and live.take.seconds > LENGTH / RATE - 0.001)
    assert "fell behind" in live.notices[0]
    assert len(live.output.blocks) < 80
    assert np.array_equal(live.take.keep().read(0, LENGTH)[:, 0], voice)


def test_a_silent_microphone_is_reported_once(live):
    live.feed.say(np.zeros(8 * RATE))
    assert [notice[:25] for notice in live.notices] == ["The microphone is silent."]


def test_the_take_holds_half_a_minute_unless_recording(tmp_path):
    take, blocks = LiveTake(1000, 1, 100), np.arange(50_000, dtype=np.float32).reshape(-1, 100, 1)
    for index, block in enumerate(blocks):
        if index == 50:
            take.begin(lambda _: tmp_path / "take.au")
        take.add(block)
    take.write()
    assert np.array_equal(take.keep().read(0, 30_000), blocks.reshape(-1, 1)[20_000:])
    assert take.end().frames == 45_000
    assert take.end() is None


def test_a_take_is_whole_on_disk_while_it_records_wherever_it_is_cut(tmp_path):
    path, take = tmp_path / "take.au", LiveTake(48000, 2, 100)
    samples = np.random.default_rng(0).normal(size=(300, 2)).astype(np.float32)
    take.begin(lambda _: path)
    for block in np.split(samples, 3):
        take.add(block)
    take.write()
    stored, rate = soundfile.read(path, dtype="float32")
    assert rate == 48000 and np.array_equal(stored, samples)
    take.end()
    path.write_bytes(path.read_bytes()[:-3])
    recovered = finish(read_take(path, "take"))
    assert np.array_equal(recovered.read(0, recovered.frames), samples[:-1])


def test_recording_goes_on_if_its_copy_cannot_be_written(tmp_path):
    take = LiveTake(1000, 1, 100)
    take.begin(lambda _: tmp_path / "no folder" / "take.au")
    take.add(np.ones((100, 1), np.float32))
    take.write()
    assert "Cannot write" in take.notices[0]
    assert take.end().frames == 100


def test_a_replay_goes_round_and_can_be_recorded():
    ramp = np.arange(1000, dtype=np.float32)
    take = finish(record_noise(capture.LoopedFeed(ArraySignal(ramp, 1000), "ramp")))
    assert np.array_equal(take.read(0, 3000)[:, 0], np.tile(ramp, 3))
