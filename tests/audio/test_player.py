"""Against a stand-in for a sound card that takes only 44.1 kHz. tests/e2e uses a real one."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from tests.media import signal_playback
from workbench.audio import devices
from workbench.audio.player import Player
from workbench.core.signal import ArraySignal
from workbench.document.playback import RECORDING


class Card:
    PortAudioError = type("PortAudioError", (Exception,), {})
    _initialized = True

    def __init__(self):
        self.names, self.stream = ["Speakers", "Headphones"], None
        self.systems = {"ALSA": self.names}

    def _initialize(self):
        """Like PortAudio, it sees devices only now. The first is the default."""
        self.systems = {"ALSA": list(self.names)}

    def _terminate(self):
        if self.stream:
            self.stream.active = False

    def query_hostapis(self):
        return [{"name": name} for name in self.systems]

    def query_devices(self, kind=None):
        shared = {"max_output_channels": 32, "default_samplerate": 44100.0}
        listed = [(api, name) for api, names in enumerate(self.systems.values()) for name in names]
        found = [
            {"name": name, "index": index, "hostapi": api, **shared}
            for index, (api, name) in enumerate(listed)
        ]
        return found[0] if kind else found

    def check_output_settings(self, *_, samplerate):
        if samplerate != 44100:
            raise self.PortAudioError("Invalid sample rate")

    def OutputStream(self, **settings):
        self.stream = SimpleNamespace(active=True, start=lambda: 0, close=lambda: 0, **settings)
        return self.stream

    def record(self, blocks):
        out = np.zeros((blocks, self.stream.blocksize, self.stream.channels), np.float32)
        clock = SimpleNamespace(outputBufferDacTime=0, currentTime=0)
        for block in out:
            self.stream.callback(block, len(block), clock, SimpleNamespace(output_underflow=False))
        return out.reshape(-1, self.stream.channels)


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", Card())
    return sys.modules["sounddevice"]


@pytest.fixture
def player():
    player = Player()
    yield player
    player.close()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def play(player, rate=44100):
    tone = ArraySignal(0.5 * np.sin(2 * np.pi * 1000 * np.arange(rate) / rate), rate)
    player.transport.load(signal_playback(tone), {RECORDING: 1})
    player.transport.playing = True
    player.wake()


@pytest.mark.parametrize("rate", [8000, 48000, 96000])
def test_other_rates_keep_their_pitch(card, player, rate):
    play(player, rate)
    until(lambda: card.stream and card.record(1).any())
    heard = card.record(20)
    assert heard.shape[1] == 2
    assert np.abs(np.fft.rfft(heard[:, 0], 44100)).argmax() == 1000


def test_a_lost_device_stops_playback_and_is_found_again_by_name(card, player):
    player.device = "Headphones"
    play(player)
    until(lambda: card.stream)
    assert card.stream.device == 1
    card.stream.active = False
    until(lambda: player.failure)
    assert "has gone" in player.failure
    assert not player.transport.playing
    card.names, card.stream = ["Headphones", "Speakers"], None
    play(player)
    until(lambda: card.stream)
    assert card.stream.device == 0


def test_play_sees_a_new_device_without_ending_an_open_stream(card, player):
    assert devices.device_names("output") == ["Speakers", "Headphones"]
    card.names = ["Headset", "Speakers"]
    play(player)
    until(lambda: card.stream)
    first = card.stream
    assert card.query_devices()[first.device]["name"] == "Headset"
    second = Player()
    play(second)
    until(lambda: card.stream is not first)
    second.close()
    assert first.active


def test_windows_lists_each_device_once(card, monkeypatch):
    names = [
        "Speakers (Realtek High Definition Audio)",
        "Headphones (USB)",
        "Speakers (Realtek High Definition Audio 2)",
    ]
    monkeypatch.setattr(card, "_initialize", lambda: None)
    card.systems = {
        "MME": ["Microsoft Sound Mapper - Output", *(name[:31] for name in names)],
        "Windows DirectSound": ["Primary Sound Driver", *names],
        "Windows WASAPI": names,
        "Windows WDM-KS": ["Speakers (Realtek HD Audio output)", "Output (USB)"],
    }
    assert devices.device_names("output") == names
    assert [devices.find_device(card, "output", name)["index"] for name in names] == [5, 2, 7]
    remembered = names[0][:31]
    assert devices.find_device(card, "output", remembered)["index"] == 1
    assert devices.full_name(remembered, names[:2]) == names[0]


def test_no_device_is_a_message(card, player):
    card.names = []
    play(player)
    until(lambda: player.failure)
    assert "No sound output device" in player.failure
