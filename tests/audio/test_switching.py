import numpy as np
import pytest

from workbench.audio.transport import SwitchingTransport
from workbench.core.signal import ArraySignal
from workbench.listening.lineup import playback_source

RATE, CHUNK, DIP = 8000, 96, 40
TRACKS = np.random.default_rng(0).uniform(-1, 1, (3, 1000, 2)).astype("f4")
RISE = (0.5 - 0.5 * np.cos(np.pi * (np.arange(DIP) + 0.5) / DIP))[:, None]


def played(orders, chunks):
    transport, programme = (
        SwitchingTransport(),
        playback_source([ArraySignal(t, RATE) for t in TRACKS]),
    )
    transport.playing = transport.looping = True
    out = []
    for index in range(chunks):
        if index in orders:
            transport.switch(programme, orders[index])
        if index == 0:  # a switch must need nothing more
            transport.prepare()
        out.append(transport.pull(CHUNK).samples)
    return np.concatenate(out)


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("second", range(3))
def test_every_pair_has_the_same_fade_and_keeps_the_position(first, second):
    middle = 3 * CHUNK + DIP
    expected = np.concatenate([TRACKS[first, :middle], TRACKS[second, middle : 6 * CHUNK]])
    expected[middle - DIP : middle + DIP] *= np.concatenate([RISE[::-1], RISE])
    assert np.allclose(played({0: first, 3: second}, 6)[CHUNK:], expected[CHUNK:], atol=1e-6)


def test_the_loop_wraps_through_the_same_fade():
    expected = TRACKS[1].copy()
    expected[:DIP] *= RISE
    expected[-DIP:] *= RISE[::-1]
    assert np.allclose(played({0: 1}, 21)[CHUNK:2000], np.tile(expected, (2, 1))[CHUNK:], atol=1e-6)
