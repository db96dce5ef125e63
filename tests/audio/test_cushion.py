import numpy as np

from workbench.audio.speakers import Cushion

BLOCK = 256


def play(arrivals):
    """A tone through the cushion, with so many blocks arriving before each pull."""
    tone = np.sin(np.arange(sum(arrivals) * BLOCK) * 0.037, dtype=np.float32).reshape(-1, BLOCK, 1)
    cushion, blocks, played = Cushion(BLOCK, 1), iter(tone), []
    for count in arrivals:
        for _ in range(count):
            cushion.push(next(blocks))
        played.append(cushion.pull())
    return cushion, tone.ravel(), np.ravel(played)


def test_jitter_passes_unheard():
    cushion, tone, played = play([1, 1, 1] + [0, 0, 3, 1] * 200)
    assert cushion.dropouts == 0
    assert np.array_equal(played[3 * BLOCK :], tone[BLOCK : -2 * BLOCK])


def test_the_delay_recovers_from_stalls_without_clicks():
    cushion, _, played = play(
        [1] * 9 + ([0] * 13 + [14] + [1] * 30) * 5 + [0] * 5 + [6] + [1] * 600
    )
    assert cushion.dropouts == 6
    assert cushion.depth == 3
    assert np.abs(np.diff(played)).max() < 0.05


def test_a_fast_microphone_never_builds_a_delay():
    cushion, _, _ = play(([1] * 299 + [2]) * 10)
    assert cushion.depth <= 4
    assert cushion.dropouts == 0
