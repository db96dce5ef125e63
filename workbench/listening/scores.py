"""SDR, SIR, SAR and SI-SDR of a line-up's entries against true sources."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.core.scoring.bss_eval import project, reader, variant
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.document.recording import Recording
from workbench.document.scores import Score
from workbench.listening.conforming import Scaled, conformed
from workbench.listening.entries import Entry
from workbench.listening.lineup import Lineup


def score_lineup(lineup: Lineup, truths: Sequence[Entry]) -> Steps[dict[int, Score]]:
    """Scores over the aligned excerpt, by index in the line-up. True sources get none.

    If the reference is a true source, all are scored against it, and otherwise each against the
    one that gives the best SI-SDR. With only one true source, SIR is NaN.
    """
    reference, stimuli = lineup.reference, lineup.stimuli
    signals = [truth.signal for truth in truths]
    known = [_identity(signal) for signal in signals]
    scored = [i for i, each in enumerate(stimuli) if _identity(each.entry.signal) not in known]
    if not scored:
        return {}
    # The parts of a mixture have the same lag as the runs on it.
    lag = next((s.lag for s in stimuli if s.entry.recording is truths[0].recording), 0)
    start = round(lineup.start * reference.rate) + lag
    first, last = start // reference.rate, math.ceil((start + reference.frames) / reference.rate)
    steps = conformed(signals, first, last, reference.rate, reference.channels)
    start -= first * reference.rate
    cuts = [Excerpt(s, start, start + reference.frames) for s in (yield from portion(steps, 0, 0))]
    # The SDR of an image counts a wrong level as error, so the line-up's own gains are undone.
    unmatched = [Scaled(stimuli[i].signal, 10 ** (-stimuli[i].gain_db / 20)) for i in scored]
    projections = yield from project(reader(cuts), reader(unmatched), reference.frames)
    sounding = np.flatnonzero(projections.products.energies).tolist()
    sdr, sir, sar, si_sdr = projections.decibels(np.eye(len(scored)))
    if len(sounding) == 1:
        sir = np.full_like(sir, math.nan)
    first_entry = _identity(stimuli[0].entry.signal)
    wanted = [row for row in sounding if known[row] == first_entry] or sounding
    scores = {}
    for column, index in enumerate(scored if sounding else ()):
        row = wanted[int(si_sdr[wanted, column].argmax())]
        figures = (float(figure[row, column]) for figure in (si_sdr, sdr, sir, sar))
        scores[index] = Score(truths[row].name, variant(reference.channels), *figures)
    return scores


def _identity(signal: Signal) -> object:
    """A file's hash, since one file may be opened twice: as a true source and as an entry."""
    return signal.file.sha256 if isinstance(signal, Recording) and signal.file else signal
