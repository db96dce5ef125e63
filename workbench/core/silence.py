"""Detecting digital silence."""

from workbench.core.signal import Signal
from workbench.core.threads import spans

NOTHING_TO_SEPARATE = "This audio is silent, so there is nothing to separate."


def is_silent(signal: Signal) -> bool:
    """Whether every sample is zero. Reading stops at the first block that is not silent."""
    return not any(signal.read(*span).any() for span in spans(0, signal.frames, 1 << 18))
