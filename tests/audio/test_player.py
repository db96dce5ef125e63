"""Against a stand-in for a sound card that takes only 44.1 kHz. tests/e2e uses a real one."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from workbench.audio.player import Player
from workbench.core.signal import ArraySignal
from workbench.document.programmes import INPUT, input_programme


class Card:
    PortAudioError = type("PortAudioError", (Exception,), {})
    _initialized = _terminate = _initialize = staticmethod(lambda: None)

    def __init__(self):
        self.names, self.stream = ["Speakers", "Headphones"], None

    def query_devices(self, kind=None):
        devices = [
            {"name": name, "index": index, "max_output_channels": 32, "default_samplerate": 44100.0}
            for index, name in enumerate(self.names)
        ]
        return devices[0] if kind else devices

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
    player.transport.load(input_programme(tone), {INPUT: 1})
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


def test_no_device_is_a_message(card, player):
    card.names = []
    play(player)
    until(lambda: player.failure)
    assert "No sound output device" in player.failure
