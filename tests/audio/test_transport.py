import numpy as np
import pytest

from workbench.audio.transport import PlaybackSource, Transport
from workbench.core.signal import ArraySignal

RATE, CHUNK = 8000, 96


def programme(*tracks, block=500):
    signals = [ArraySignal(track, RATE) for track in tracks]

    def render(start, stop):
        return np.array([signal.read(start, stop) for signal in signals])

    return PlaybackSource(RATE, len(tracks[0]), tuple(range(len(tracks))), render, block)


def sine(hz, frames=8000):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(frames) / RATE)


def playing(*tracks):
    transport = Transport()
    transport.load(programme(*tracks), dict.fromkeys(range(len(tracks)), 1))
    transport.playing = True
    return transport


def listen(transport, chunks):
    heard = []
    for _ in range(chunks):
        while transport.prepare():
            pass
        heard.append(transport.pull(CHUNK).samples[:, 0])
    return np.concatenate(heard)


def test_a_click_at_sample_zero_plays_once_and_whole():
    click = np.zeros(1001)
    click[0] = 1
    transport = playing(click)
    heard = listen(transport, 40)
    assert heard[0] == 1
    assert not heard[1:].any()
    assert not transport.playing


def test_a_loop_keeps_its_length_and_attack_and_has_no_step_at_the_seam():
    transport = playing(sine(50))
    transport.span, transport.looping = (40, 1081), True  # from a crest to a trough
    heard = listen(transport, 60)
    assert np.allclose(heard[1081:2000], sine(50)[40:959])
    assert np.array_equal(heard[1081:3000], heard[1081 + 1041 : 3000 + 1041])
    assert np.abs(np.diff(heard)).max() < 0.09


@pytest.mark.parametrize("change", ["gain", "programme", "seek", "stop"])
def test_no_change_clicks_or_loses_its_place(change):
    transport = playing(sine(50), sine(30))
    before = listen(transport, 7)
    expected = sine(50)[8 * CHUNK : 12 * CHUNK]
    if change == "gain":
        transport.load(transport.playback, {0: 1})
    elif change == "programme":
        transport.load(programme(sine(50)), {0: 1})
    elif change == "seek":
        transport.seek(3000)
        expected = (sine(50) + sine(30))[3000 + CHUNK : 3000 + 5 * CHUNK]
    else:
        transport.playing, expected = False, 0
    after = listen(transport, 5)
    assert np.abs(np.diff(np.concatenate([before, after]))).max() < 0.06
    assert np.allclose(after[CHUNK:], expected, atol=1e-6)


def test_the_old_sound_goes_on_until_the_new_one_is_rendered():
    transport = playing(sine(50))
    listen(transport, 1)
    transport.load(programme(sine(30)), {0: 1})
    assert np.allclose(transport.pull(CHUNK).samples[:, 0], sine(50)[CHUNK : 2 * CHUNK])


def test_the_centre_of_surround_sound_reaches_both_speakers():
    surround = np.zeros((1000, 6))
    surround[:, 2] = 0.5
    transport = playing(surround)
    transport.prepare()
    left, right = transport.pull(CHUNK).samples.T
    assert left.min() > 0.2
    assert np.array_equal(left, right)
