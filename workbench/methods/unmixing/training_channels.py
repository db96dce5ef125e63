"""The bounded sample that unmixing learns from, and whether its channels can be unmixed at all."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Floats, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_UNMIXED_CHANNELS
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft
from workbench.core.threads import serial_blas, spans
from workbench.core.unmixing.estimate import covariance_of, offset_of
from workbench.methods.training_spectrogram import choose_stretches

_SILENT = 1e-10  # a channel is silent below this share of the loudest one's power
_COPY = 1e-6  # a channel is a copy if the earlier ones explain all but this share of it
_BLOCK = 64  # the audible length is counted in blocks of this many samples
_ONE_CHANNEL = "For one channel use Find repeating sounds (nmf)."
_CHOOSE = "with File > Choose channels, or --channels on the command line"


@dataclass(frozen=True, eq=False)
class TrainingChannels:
    """Stretches of the audio joined end to end, without the silent and the duplicate channels.

    Their DC offset is removed, and they are scaled to a peak of one.
    """

    x: Floats  # (frames, kept channels)
    stretches: list[tuple[int, int]]
    offset: Floats  # (channels,)
    peak: float
    kept: Integers
    expansion: Floats  # (channels, kept channels): every channel as a mix of the kept ones
    covariance: Floats
    audible: int  # frames
    notices: tuple[str, ...]

    def widened(self, unmixing: Array, mixing: Array) -> tuple[Array, Array]:
        """Extend matrices that were fitted on the kept channels to all channels."""
        return unmixing @ np.eye(len(self.expansion))[self.kept], self.expansion @ mixing


def require_sound(frames: int, least: float, method: str, rate: int) -> None:
    if frames < least:
        raise WorkbenchError(
            f"{frames / rate:.2g} s of sound is too little to estimate from: {method} needs "
            f"{least / rate:.2g} s. Give it a longer clip or selection."
        )


def read_training_channels(
    signal: Signal,
    method: str,
    *,
    least: float,
    stretch: int,
    most: int,
    limit: int = MAX_UNMIXED_CHANNELS,
) -> Steps[TrainingChannels]:
    """Read at most `most` stretches of `stretch` frames.

    It raises an error unless they hold `least` frames of sound and from two to `limit` usable
    channels.
    """
    if signal.channels == 1:
        raise WorkbenchError(
            f"This audio is mono, and {method} needs two or more channels that hear the sources "
            f"differently. {_ONE_CHANNEL} To join mono files use File > Open as channels, or "
            "--as-channels on the command line."
        )
    stretches = spans(0, signal.frames, stretch)
    if len(stretches) > most:
        steps = choose_stretches(signal, Stft(2, 1), stretches, most, ())
        stretches = yield from portion(steps, 0, 0.7)
    x = np.empty((sum(stop - start for start, stop in stretches), signal.channels), np.float32)
    filled = 0
    for start, stop in stretches:
        x[filled : filled + stop - start] = signal.read(start, stop)
        filled += stop - start
        yield 0.7 + 0.3 * filled / len(x)
    if not x.any():
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    if (offset := offset_of(x)).any():
        x -= offset
    peak = float(max(x.max(), -x.min())) or 1.0
    x /= np.float32(peak)
    blocks = x[: len(x) // _BLOCK * _BLOCK].reshape(-1, _BLOCK * signal.channels)
    audible = len(x) - _BLOCK * int((np.einsum("ij,ij->i", blocks, blocks) < 1e-9).sum())
    require_sound(audible, least, method, signal.rate)
    with serial_blas():
        covariance = covariance_of(x)
    kept, faults = _distinct(covariance)
    if len(kept) < 2:
        raise WorkbenchError(
            f"{_sentence(faults)}, so this audio is in effect mono, and {method} needs two or "
            f"more channels that hear the sources differently. {_ONE_CHANNEL}"
        )
    if len(kept) > limit:
        takes = "two" if limit == 2 else f"at most {limit}"
        other = ", or use Unmix panned sources (ica)" * (len(kept) <= MAX_UNMIXED_CHANNELS)
        raise WorkbenchError(
            f"This audio has {signal.channels} channels, and {method} takes {takes}. "
            f"Pick them {_CHOOSE}{other}."
        )
    own = covariance[np.ix_(kept, kept)]
    expansion = np.linalg.solve(own, covariance[kept]).T
    expansion[kept] = np.eye(len(kept))
    notices = (f"{_sentence(faults)}, so there are {len(kept)} sources.",) if faults else ()
    return TrainingChannels(
        x[:, kept] if faults else x,
        stretches,
        offset,
        peak,
        np.array(kept),
        expansion,
        own,
        audible,
        notices,
    )


def _distinct(covariance: Floats) -> tuple[list[int], list[str]]:
    """The channels that are neither silent nor a mix of earlier ones, and why the rest are not."""
    powers, residual = covariance.diagonal(), covariance.copy()
    kept, silent, copies = [], [], []
    for channel, power in enumerate(powers):
        if power <= _SILENT * powers.max() + 1e-14:
            silent.append(channel)
        elif residual[channel, channel] < _COPY * power:
            copies.append(channel)
        else:
            kept.append(channel)
            residual -= np.outer(residual[channel], residual[channel]) / residual[channel, channel]
    copy = f"identical to channel {kept[0] + 1} but for level" if len(kept) == 1 else ""
    faults = ((silent, "silent"), (copies, copy or "only a mix of the others"))
    return kept, [f"{_listed(channels)} {fault}" for channels, fault in faults if channels]


def _listed(channels: list[int]) -> str:
    *others, last = (str(channel + 1) for channel in channels)
    return f"channels {', '.join(others)} and {last} are" if others else f"channel {last} is"


def _sentence(faults: list[str]) -> str:
    return ", and ".join(faults).capitalize()
