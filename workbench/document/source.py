"""A named, coloured part of a version, with its place in the mixer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats

# After Okabe and Ito (2008), whose colours stay apart for colour-blind eyes, then Paul Tol's.
PALETTE = (
    "#56b4e9", "#f0a030", "#2fc69b", "#e07fb5", "#f0e442", "#8f8cff",
    "#f2673a", "#a9d35b", "#7fe3e8", "#c9a27e", "#c56bf0", "#ffb3b3",
)  # fmt: skip
REST_COLOUR = "#9aa1ad"
QUIETEST_DB, LOUDEST_DB = -60.0, 12.0
ROOT = 0  # the id of the source that a version starts with: the recording itself
_GAIN_RAMP_SECONDS = 0.02


class GainSpan(NamedTuple):
    """A gain on top of the fader's, between two frames."""

    start: int
    stop: int
    gain_db: float


@dataclass(frozen=True)
class Source:
    id: int  # within its version
    name: str = ""  # if empty, `Version.source` gives one that follows what the source holds
    colour: str = ""
    stem_name: str = ""  # for its file, such as "source-1", until the user gives it a name
    step: int | None = None  # the id of the step that made it, with which it goes
    gain_db: float = 0.0
    muted: bool = False
    solo: bool = False
    gain_spans: tuple[GainSpan, ...] = ()

    @property
    def is_rest(self) -> bool:
        """Whether it is what the steps that divide the recording have left behind."""
        return self.id == ROOT and self.stem_name == "rest"

    @property
    def gain(self) -> float:
        return gain_factor(self.gain_db)

    def span_gains(self, start: int, stop: int, rate: int) -> Floats | None:
        """The factor of `gain_spans` at each frame, as a column. None where it is 1 throughout."""
        gains = None
        for span in self.gain_spans:
            if span.start < stop and start < span.stop:
                depth = fade(span.start, span.stop, _GAIN_RAMP_SECONDS * rate, start, stop)
                own = 1 + depth * np.float32(gain_factor(span.gain_db) - 1)
                gains = own if gains is None else gains * own
        return gains


def gain_factor(gain_db: float) -> float:
    """A fader's bottom end is silence."""
    return 0.0 if gain_db <= QUIETEST_DB else 10 ** (gain_db / 20)


def fade(opens: float, closes: float, length: float, start: int, stop: int) -> Floats:
    """From `start` to `stop`, a column that rises from 0 at `opens` to 1, and falls by `closes`."""
    frames = np.arange(start, stop)
    length = max(min(round(length), (closes - opens) // 2), 1)
    depth = np.clip(np.minimum(frames + 1 - opens, closes - frames) / length, 0, 1)
    return (np.sin(np.pi / 2 * depth) ** 2).astype(np.float32)[:, None]
