"""Checking that recordings can be scored against each other."""

from collections.abc import Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.signal import Excerpt, Signal

_PADDING_SECONDS = 0.15  # what a lossy format may add to a file's end


def comparable(names: Sequence[str], signals: Sequence[Signal]) -> tuple[list[Signal], list[str]]:
    """The signals at one length, and notices. Converting them would change the scores."""
    first = signals[0]
    for name, other in zip(names, signals, strict=True):
        if other.rate != first.rate:
            problem = f"is at {other.rate} Hz and {names[0]} at {first.rate} Hz. Resample"
        elif other.channels != first.channels:
            problem = f"has {other.channels} channels and {names[0]} has {first.channels}. Convert"
        elif abs(other.seconds - first.seconds) > min(_PADDING_SECONDS, first.seconds / 10):
            problem = f"is {other.seconds:.6g} s long and {names[0]} {first.seconds:.6g} s. Trim"
        else:
            continue
        raise WorkbenchError(f"{name} {problem} one of them to match the other.")
    frames = min(signal.frames for signal in signals)
    notices = [
        f"The last {signal.frames - frames} samples of {name} lie past the end of the shortest "
        "file and were left out."
        for name, signal in zip(names, signals, strict=True)
        if signal.frames > frames
    ]
    return [Excerpt(signal, 0, frames) for signal in signals], notices
