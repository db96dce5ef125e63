import threading

import numpy as np

from workbench.audio.live_output import JitterBuffer

BLOCK = 256


def play(arrivals):
    """A tone through the cushion, with so many blocks arriving before each pull."""
    tone = np.sin(np.arange(sum(arrivals) * BLOCK) * 0.037, dtype=np.float32).reshape(-1, BLOCK, 1)
    cushion, blocks, played = JitterBuffer(BLOCK, 1, 0), iter(tone), []
    for count in arrivals:
        for _ in range(count):
            cushion.push(next(blocks))
        played.append(cushion.pull())
    return cushion, tone.ravel(), np.ravel(played)


def test_a_steady_stream_passes_unchanged():
    cushion, tone, played = play([1] * 600)
    assert cushion.dropouts == 0
    assert np.array_equal(played[BLOCK:], tone[BLOCK:])


def test_a_late_block_is_waited_for():
    cushion, block = JitterBuffer(BLOCK, 1, 30), np.ones((BLOCK, 1), np.float32)
    for _ in range(20):
        cushion.push(block)
        cushion.pull()
    threading.Timer(0.01, cushion.push, [2 * block]).start()
    assert np.array_equal(cushion.pull(), 2 * block)


def test_the_delay_recovers_from_stalls_without_clicks():
    stalls = ([0] * 13 + [14] + [1] * 30) * 5 + [0] * 5 + [6]
    cushion, _, played = play([1] * 20 + stalls + [1] * 600)
    assert cushion.dropouts >= 6
    assert cushion.spare <= 1
    assert np.abs(np.diff(played)).max() < 0.05


def test_a_fast_microphone_never_builds_a_delay():
    cushion, _, _ = play(([1] * 299 + [2]) * 10)
    assert cushion.spare <= 2
