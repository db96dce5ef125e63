import threading

import numpy as np

from workbench.audio.live_output import JitterBuffer

BLOCK = 256


def play(arrivals):
    """A tone through the cushion, with so many blocks arriving before each pull."""
    tone = np.sin(np.arange(sum(arrivals) * BLOCK) * 0.037, dtype=np.float32).reshape(-1, BLOCK, 1)
    buffer, blocks, played = JitterBuffer(BLOCK, 1, 0), iter(tone), []
    for count in arrivals:
        for _ in range(count):
            buffer.push(next(blocks))
        played.append(buffer.pull())
    return buffer, tone.ravel(), np.ravel(played)


def test_a_steady_stream_passes_unchanged():
    buffer, tone, played = play([1] * 600)
    assert buffer.dropouts == 0
    assert np.array_equal(played[BLOCK:], tone[BLOCK:])


def test_a_late_block_is_waited_for():
    buffer, block = JitterBuffer(BLOCK, 1, 30), np.ones((BLOCK, 1), np.float32)
    for _ in range(20):
        buffer.push(block)
        buffer.pull()
    threading.Timer(0.01, buffer.push, [2 * block]).start()
    assert np.array_equal(buffer.pull(), 2 * block)


def test_the_delay_recovers_from_stalls_without_clicks():
    stalls = ([0] * 13 + [14] + [1] * 30) * 5 + [0] * 5 + [6]
    buffer, _, played = play([1] * 20 + stalls + [1] * 600)
    assert buffer.dropouts >= 6
    assert buffer.spare <= 1
    assert np.abs(np.diff(played)).max() < 0.05


def test_a_fast_microphone_never_builds_a_delay():
    buffer, _, _ = play(([1] * 299 + [2]) * 10)
    assert buffer.spare <= 2
