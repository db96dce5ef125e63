"""Finding dropouts: one value held, zero or not, where live audio stops dead and starts again."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair.runs import in_order, on_channel, spans_of
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

LONGEST_SECONDS = 1.0  # anything longer is a pause
_EDGE_SECONDS, _AROUND_SECONDS = 0.002, 0.03
_FEWEST_SAMPLES = 16
_SAMPLES_AT_ONCE = 1 << 20


def find_dropouts(signal: Signal, shortest_seconds: float) -> Steps[Integers]:
    shortest = max(round(shortest_seconds * signal.rate), _FEWEST_SAMPLES)
    longest = round(LONGEST_SECONDS * signal.rate)
    edge = max(round(_EDGE_SECONDS * signal.rate), 16)
    around = max(round(_AROUND_SECONDS * signal.rate), 2 * edge)

    def search(piece: tuple[int, int]) -> list[Integers]:
        first = max(piece[0] - around, 0)
        samples = signal.read(first, min(piece[1] + longest + around, signal.frames))
        tables = []
        for channel, x in enumerate(np.ascontiguousarray(samples.T)):
            held = spans_of(x[1:] == x[:-1]) + np.array([0, 1])
            starts, stops = held.T
            wanted = (piece[0] <= first + starts) & (first + starts < piece[1])
            wanted &= (shortest <= stops - starts) & (stops - starts <= longest)
            wanted &= (starts >= edge) & (stops <= len(x) - edge)
            holes = [(a, b) for a, b in held[wanted] if _interrupts(x, a, b, edge, around)]
            tables.append(on_channel(np.array(holes, int).reshape(-1, 2), channel, first))
        return tables

    found = []
    pieces = spans(0, signal.frames, max(_SAMPLES_AT_ONCE // signal.channels, 2 * longest))
    for done, _, tables in parallel_stream(search, pieces):
        found += tables
        yield done
    return in_order(found)


def _interrupts(x: Floats, start: int, stop: int, edge: int, around: int) -> bool:
    """Whether the audio is fully alive right up to both ends of a held span."""
    value = x[start]
    sides = x[max(start - around, 0) : start][::-1], x[stop : stop + around]
    # Clipping and square waves hold a value that nothing around exceeds.
    if value != 0 and all((side * np.sign(value)).max() <= abs(value) for side in sides):
        return False
    levels = []
    for side in sides:
        steps = np.abs(np.diff(side, prepend=value), dtype=float)
        # Faint audio that is quantised holds values too, and so does a stepped waveform.
        moving = steps[steps > 0]
        if np.mean(steps[:edge] > 0) < 0.5 or moving.max() < 6 * moving.min():
            return False
        if steps[: edge // 2].mean() < 0.15 * steps.mean():  # a fade
            return False
        levels.append(side.std(dtype=float))
    return bool(min(levels) > 0.1 * max(levels))  # else a sound ends and another begins
