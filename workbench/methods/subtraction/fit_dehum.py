"""Fitting `dehum`, and its result."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.core.formatting import frequency_text
from workbench.core.signal import Signal
from workbench.core.subtraction.hum import Hum
from workbench.core.subtraction.hum_search import search_hum
from workbench.core.subtraction.mains import SHORTEST_SECONDS
from workbench.methods.hints import Hint
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.subtraction.dehum import DehumParameters
from workbench.methods.subtraction.result import SubtractedResult, level_text


class HumResult(SubtractedResult):
    kind = "hum"

    def _findings(self) -> list[tuple[str, Sequence[tuple[float, float]]]]:
        assert isinstance(self.model, Hum)
        pieces, rate = self.model.pieces, self.signal.rate
        hertz = rate * np.median(
            np.concatenate([np.diff(p.cycles) / np.diff(p.centres) for p in pieces])
        )
        top = frequency_text(round(hertz * max(piece.amplitudes.shape[2] for piece in pieces), -1))
        title = f"Hum of {hertz:.2f} Hz, up to {top}, {level_text(self.share)}"
        return [(title, [(piece.start / rate, piece.stop / rate) for piece in pieces])]

    @classmethod
    def _model_from(cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]) -> Hum:
        return Hum.from_arrays(signal, arrays)


def solve(job: Job[DehumParameters]) -> Solving:
    signal, given = job.signal, job.parameters.frequency

    def unchanged(reason: str, advice: str = "") -> Outcome:
        notice = f"{reason}, so the audio is unchanged. {advice}".rstrip()
        return Outcome(HumResult(signal, None), job.owners_of(2), (notice,))

    if signal.seconds < SHORTEST_SECONDS:
        return unchanged(f"Hum cannot be found in less than {SHORTEST_SECONDS:g} s")
    nothing = f"No hum was found near {given:g} Hz" if given else "No hum was found"
    found = yield from staged(search_hum(signal, given), "Following the hum", 0, 1)
    if found is None:
        return unchanged(nothing)
    advice = f"To remove it all the same, set the frequency to {found.hertz:.3g} Hz."
    if found.doubt == "a note":
        return unchanged(nothing, f"A sound at {found.hertz:.1f} Hz seems to be a note. {advice}")
    if found.doubt:
        return unchanged(f"There is only a trace of hum, {level_text(found.share)}", advice)
    return Outcome(HumResult(signal, found.hum, found.share), job.owners_of(2))
