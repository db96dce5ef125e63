"""Detecting dropouts: sudden silences where the audio stops abruptly and then continues.

Silences from a noise gate or from rests in the music are told apart by their context. They have
quiet edges and long pauses nearby, or come in a rhythm, or lie between different sounds.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair import holes, silences
from workbench.core.repair.runs import in_order, lengths, merged_by_channel, read_only, spans_of
from workbench.core.repair.silence_edges import Silence, describe_silences
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream, spans

LONGEST_SECONDS = 1.0  # anything longer is a pause
_FEWEST_SAMPLES = 16
_SAMPLES_AT_ONCE = 1 << 20

# Tuned on the tuning cases of tests/benchmarks/repair_cases.py.
_NEIGHBOURHOOD_SECONDS = 3.0
_MOST_NEIGHBOURS = 50  # silences on either side
_PAUSE_SECONDS = 0.06
_REST_SECONDS = 0.015  # a shorter silence is never a musical rest
_RHYTHMIC_SHARE, _IRREGULAR_SHARE = 0.14, 0.3  # the share of the time that rests must take
_OTHER_SOUND_DISTANCE = 0.35  # above this spectral distance, the two sides are different sounds
_SAME_LENGTH = 1.35  # the ratio up to which two silences are of one length
_EMPTY = 3e-4  # the power inside a silence against that at its edges, under which no sound is left
_CLOSURE_SECONDS = 0.045  # a longer dip that is not empty is natural, as before a plosive
_LOUDEST_EDIT = 0.12  # the power at an edited pause's edge, against that of loud sound nearby


class _Cause(Enum):
    DROPOUT = auto()
    GATE = auto()  # or an edit where the sound was quiet, or a natural pause
    REST = auto()  # between the notes of a tune


@dataclass(frozen=True, eq=False)
class Dropouts:
    exact: Integers  # runs of one value
    blurred: Integers  # runs that were dithered, coded or filtered afterwards
    left: Integers  # silences that cut into the sound, but seem to be a gate's or musical rests


def find_dropouts(signal: Signal, shortest_seconds: float) -> Steps[Dropouts]:
    rate, stride = signal.rate, silences.working_stride(signal.rate)
    shortest = max(round(shortest_seconds * rate), _FEWEST_SAMPLES, 3 * stride)
    longest, cell = round(LONGEST_SECONDS * rate), stride * silences.CELL
    frame = cell * silences.FRAME_CELLS
    margin = 20 * frame

    def search(piece: tuple[int, int]) -> tuple[list[list[Silence]], Floats]:
        first = max(piece[0] - margin, 0)
        samples = read_only(signal.read(first, min(piece[1] + longest + margin, signal.frames)))
        low = silences.downsampled(samples, stride)
        cells, frames = silences.cell_powers(low)
        found = []
        for channel in range(signal.channels):
            held = silences.held_spans(samples[:, channel], low[channel], stride, shortest)
            dips = silences.find_dips(cells[channel], longest // cell)
            own = describe_silences(samples[:, channel], first, held, dips, cell, rate)
            own = [s for s in own if shortest <= s.length <= longest]
            found.append([s for s in own if piece[0] <= s.start < piece[1]])
        return found, frames[:, (piece[0] - first) // frame : (piece[1] - first) // frame]

    parts = []
    length = max(_SAMPLES_AT_ONCE // signal.channels, 4 * longest) // frame * frame + frame
    for done, _, part in parallel_stream(search, spans(0, signal.frames, length)):
        parts.append(part)
        yield 0.9 * done
    exact, blurred, left = [in_order([])], [in_order([])], [in_order([])]
    for channel in range(signal.channels):
        own = [silence for found, _ in parts for silence in found[channel]]
        powers = np.concatenate([frames[channel] for _, frames in parts])
        causes = yield from portion(_causes(own, powers, frame, rate), 0.9, 0.9)
        for silence, cause in zip(own, causes, strict=True):
            if silence.abrupt:
                kind = left if cause != _Cause.DROPOUT else exact if silence.exact else blurred
                kind.append(np.array([[silence.start, silence.stop, channel]]))
    return Dropouts(*(merged_by_channel(np.vstack(kind)) for kind in (exact, blurred, left)))


def _causes(found: list[Silence], powers: Floats, frame: int, rate: int) -> Steps[list[_Cause]]:
    """The cause of each silence. `powers` are those of the channel's frames of `frame` samples."""
    starts, reach = np.array([s.start for s in found]), round(_NEIGHBOURHOOD_SECONDS * rate)
    sizes = np.log([s.length for s in found])
    neighbours, causes = [], []
    for index, silence in enumerate(found):
        first, last = starts.searchsorted((silence.start - reach, silence.stop + reach)).tolist()
        near = np.arange(max(first, index - _MOST_NEIGHBOURS), min(last, index + _MOST_NEIGHBOURS))
        neighbours.append(near)
        around = powers[max(silence.start - reach, 0) // frame : (silence.stop + reach) // frame]
        causes.append(_cause(silence, [found[k] for k in near], around, rate / frame, rate))
        yield index / len(found)
    # Not all of a tune's rests look like rests, so a dropout among many of them is taken for one.
    is_rest = np.array([cause == _Cause.REST for cause in causes])
    is_dropout = np.array([cause == _Cause.DROPOUT for cause in causes])
    for index in np.flatnonzero(is_dropout).tolist():
        near, silence = neighbours[index], found[index]
        not_much_longer = near[sizes[near] < sizes[index] + 1]
        if is_rest[not_much_longer].sum() > max(
            is_dropout[near].sum() * (1 if silence.synthetic else 1.5) - 1, 0.5
        ):
            causes[index] = _Cause.REST
    return causes


def _cause(
    silence: Silence, near: list[Silence], around: Floats, frame_rate: float, rate: int
) -> _Cause:
    """One silence's cause, from the silences `near` it and the frame powers `around` it."""
    seconds = silence.length / rate
    if not silence.abrupt:
        return _Cause.REST if seconds >= _REST_SECONDS else _Cause.GATE
    if seconds >= _CLOSURE_SECONDS and not _is_empty(silence):
        return _Cause.GATE
    alike = [s for s in near if 1 / _SAME_LENGTH < s.length / silence.length < _SAME_LENGTH]
    pauses = 0
    if around.any():
        loud = float(np.quantile(around[around > 0], 0.9))
        if silence.level < 0.002 * loud and seconds > _PAUSE_SECONDS / 2:
            return _Cause.GATE
        silent = around <= np.clip(4 * silence.floor, 1e-9 * loud, 1e-3 * loud)
        stops = lengths(spans_of(silent)) / frame_rate
        pauses = int(np.count_nonzero(stops >= _PAUSE_SECONDS))
        rare = silent.mean() < _RHYTHMIC_SHARE and not _are_regular(alike)
        if rare and _are_all_dropouts(near, pauses, loud, rate):
            return _Cause.DROPOUT
        # A gate leaves no sound that is much quieter than where it closes.
        share = min(0.3 + 0.05 * pauses, 0.6)
        if pauses and silence.level < min(np.quantile(around[~silent], share), 0.6 * share * loud):
            return _Cause.GATE
        # Rests whose edges are not sharp are missing from `alike`, but show in the frames.
        rests = stops[np.abs(stops - seconds) < 0.3 * seconds + 1 / frame_rate]
        crowded = len(rests) > 2 and rests.sum() > _IRREGULAR_SHARE * len(around) / frame_rate
        if crowded and seconds >= _PAUSE_SECONDS / 2:
            return _Cause.REST
    if seconds > holes.LONGEST_SECONDS and pauses <= 1:  # it will be reported, and not filled
        return _Cause.DROPOUT
    is_rest = _divides_notes(silence, seconds, pauses, alike) or _are_rests(alike, seconds, rate)
    return _Cause.REST if is_rest else _Cause.DROPOUT


def _is_empty(silence: Silence) -> bool:
    return silence.floor < _EMPTY * silence.level


def _is_track_gap(silence: Silence) -> bool:
    """Whether digital silence fades into quite another sound, as between two tracks."""
    return (
        not silence.exact
        and silence.floor == 0
        and silence.spectral_distance > 1.5 * _OTHER_SOUND_DISTANCE
    )


def _are_all_dropouts(near: list[Silence], pauses: int, loud: float, rate: int) -> bool:
    """Whether all the silences here interrupt natural sound abruptly, and are the only `pauses`.

    A gate or a player also lets some sounds fade, and an editor cuts only where it is quiet.
    """
    sharp = all(
        s.abrupt and not s.synthetic and _is_empty(s) and not _is_track_gap(s) for s in near
    )
    levels = [s.level for s in near if s.length >= _PAUSE_SECONDS * rate]
    return sharp and pauses <= len(levels) and max(levels, default=loud) > _LOUDEST_EDIT * loud


def _divides_notes(silence: Silence, seconds: float, pauses: int, alike: list[Silence]) -> bool:
    """Whether another sound begins after it. The shorter it is, the more evidence that takes."""
    other_sound = silence.changed or silence.spectral_distance > _OTHER_SOUND_DISTANCE
    if silence.spectral_distance > 1.5 * _OTHER_SOUND_DISTANCE and seconds >= _PAUSE_SECONDS / 2:
        return True
    if other_sound and (seconds >= _PAUSE_SECONDS or (pauses > 2 and seconds > _REST_SECONDS / 2)):
        return True
    return silence.synthetic and (
        other_sound if seconds >= _REST_SECONDS else silence.changed and len(alike) > 1
    )


def _are_regular(alike: list[Silence]) -> bool:
    if len(alike) < 3:
        return False
    spacings = np.diff([silence.start for silence in alike])
    usual = np.median(spacings)
    return bool(np.mean(np.abs(spacings - usual) < 0.03 * usual) >= 0.6)


def _are_rests(alike: list[Silence], seconds: float, rate: int) -> bool:
    if len(alike) < 3:
        return False
    spacings, regular = np.diff([silence.start for silence in alike]) / rate, _are_regular(alike)
    changes = np.mean([silence.changed or not silence.abrupt for silence in alike])
    if len(alike) > 3 and changes >= (0.6 if regular else 0.85):
        return True
    share = (
        seconds / np.median(spacings) / _RHYTHMIC_SHARE
        if regular
        else seconds / spacings.mean() / _IRREGULAR_SHARE
    )
    return bool(seconds >= _REST_SECONDS and share > 1)
