"""Scoring one method's stems of one item."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.audio.resampling import resampled
from workbench.core.arrays import Floats
from workbench.core.scoring import stoi
from workbench.core.scoring.bss_eval import score_paired
from workbench.core.signal import Signal
from workbench.core.silence import is_silent
from workbench.core.steps import Steps, portion
from workbench.evaluation.items import ItemAudio
from workbench.listening.pairing import pair_by_name

_SPEECH = re.compile(r"(speech|clean|target|voice|dialog(ue)?|speaker|talker|spk|s)[ _-]?\d*")


@dataclass(frozen=True)
class Scored:
    """The estimate of one source."""

    stems: tuple[str, ...]  # of which it is the sum
    signal: Signal
    figures: dict[str, float]


class _Sum(Signal):
    def __init__(self, parts: Sequence[Signal]) -> None:
        self.rate, self.channels, self.frames = parts[0].rate, parts[0].channels, parts[0].frames
        self._parts = parts

    def _read(self, start: int, stop: int) -> Floats:
        return np.sum([part.read(start, stop) for part in self._parts], axis=0)


def score_stems(
    audio: ItemAudio, stems: Mapping[str, Signal], with_stoi: bool | None
) -> Steps[dict[str, Scored | str]]:
    """For each source of the item, its scores or the reason why there are none.

    With None for `with_stoi`, the sources' names tell which are speech.
    """
    names = list(audio.sources)
    named, spare = pair_by_name([*names, *audio.silent], stems, audio.silent)
    groups = [named[name] for name in names if name in named]
    known = {names.index(name): k for k, name in enumerate(n for n in names if n in named)}
    groups += [[stem] for stem in spare if len(known) < len(names)]
    estimates = [_Sum([stems[s] for s in g]) if g[1:] else stems[g[0]] for g in groups]
    is_mix = all(estimate is audio.mix for estimate in estimates)
    scoring = score_paired(list(audio.sources.values()), estimates, known, exact=not is_mix)
    scores = (yield from portion(scoring, 0, 0.9)) if estimates else {}

    outcome: dict[str, Scored | str] = dict.fromkeys(audio.silent, "The reference is silent.")
    for index, (name, reference) in enumerate(audio.sources.items()):
        if (score := scores.get(index)) is None:
            outcome[name] = "The method gives fewer stems than there are sources."
        elif is_silent(estimate := estimates[score.estimate]):
            outcome[name] = "The stem is silent."
        else:
            figures = {"sdr": score.sdr, "sar": score.sar, "si_sdr": score.si_sdr}
            figures |= {"sir": score.sir} if len(names) > 1 else {}
            if name != "noise" and (_SPEECH.fullmatch(name) if with_stoi is None else with_stoi):
                figures |= yield from portion(_stoi(reference, estimate), 0.9, 0.9)
            outcome[name] = Scored(tuple(groups[score.estimate]), estimate, figures)
    return outcome


def _stoi(reference: Signal, estimate: Signal) -> Steps[dict[str, float]]:
    """The mean over the channels that hold enough speech, if any does."""
    clean = yield from resampled(reference, stoi.RATE)
    degraded = yield from resampled(estimate, stoi.RATE)
    channels = (signal.read(0, clean.frames).T for signal in (clean, degraded))
    values = [value for value in map(stoi.stoi, *channels) if value is not None]
    return {"stoi": float(np.mean(values))} if values else {}
