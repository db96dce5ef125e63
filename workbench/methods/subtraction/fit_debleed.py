"""Fitting `debleed`, and its result. The references stay in the hints, and are read to render."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.core.signal import Excerpt, Signal
from workbench.core.silence import is_silent
from workbench.core.subtraction.bleed import (
    SHORTEST_SECONDS,
    bleed_stft,
    copied_channels,
    fit_bleed,
)
from workbench.core.subtraction.bleed_mask import with_mask
from workbench.core.subtraction.clock import Clock, find_clock, low_band
from workbench.core.subtraction.prediction import FilterPath, Prediction
from workbench.methods.hints import Hint, Reference, hints_of
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.subtraction.debleed import DebleedParameters
from workbench.methods.subtraction.result import SubtractedResult

_UNCHANGED = "The audio is unchanged."


@dataclass(frozen=True, eq=False)
class Bleed:
    references: Sequence[Reference]
    clocks: Sequence[Clock]
    prediction: Prediction

    def unwanted(self, signal: Signal, start: int, stop: int) -> Floats:
        return self.prediction.unwanted(signal, start, stop)

    def arrays(self) -> dict[str, Array]:
        return {"clocks": np.array(list(map(astuple, self.clocks))), **self.prediction.arrays()}


class BleedResult(SubtractedResult):
    kind = "bleed"

    def _findings(self) -> list[tuple[str, Sequence[tuple[float, float]]]]:
        assert isinstance(self.model, Bleed)
        prediction, findings = (
            self.model.prediction,
            list[tuple[str, Sequence[tuple[float, float]]]](),
        )
        for index, (reference, clock) in enumerate(
            zip(self.model.references, self.model.clocks, strict=True)
        ):
            if paths := [path for path in prediction.paths if path.input == index]:
                late = (_start_of(self.signal) * (1 + clock.drift) - clock.offset) / (
                    1 + clock.drift
                )
                title = f"Bleed from {reference.name}, heard {abs(late):.3f} s "
                title += "later" if late > -0.0005 else "earlier"
                title += f", drift {1e6 * clock.drift:+.0f} ppm".replace("-", "−") * (
                    abs(clock.drift) > 5e-7
                )
                spans = np.clip(
                    prediction.seconds_of(paths, self.signal.rate), *_covered(reference, clock)
                )
                findings.append((title, spans.tolist()))
        return findings

    @classmethod
    def _model_from(
        cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]
    ) -> Bleed:
        references = hints_of(hints, Reference)
        clocks = [Clock(*row) for row in arrays["clocks"].tolist()]
        if not all(abs(clock.drift) < 0.01 and abs(clock.offset) < 1e6 for clock in clocks):
            raise ValueError("a reference's clock is out of range")
        inputs = _retimed(references, clocks, signal)
        return Bleed(references, clocks, Prediction.from_arrays(signal, inputs, arrays))


def solve(job: Job[DebleedParameters]) -> Solving:
    signal, references = job.signal, hints_of(job.hints, Reference)
    if not references:
        raise WorkbenchError(
            "Removing bleed needs the track that bleeds. Give it with --reference FILE."
        )

    def unchanged(*notices: str) -> Outcome:
        return Outcome(
            BleedResult(signal, None), job.owners_of(2), (" ".join([*notices, _UNCHANGED]),)
        )

    if signal.seconds < SHORTEST_SECONDS:
        return unchanged(f"Bleed cannot be found in less than {SHORTEST_SECONDS:g} s.")
    stage, together, clocks = "Lining up the tracks", Clock(_start_of(signal)), list[Clock]()
    low = yield from staged(low_band(signal), stage, 0, 0.03)
    for index, reference in enumerate(references):
        ends = (0.03 + 0.12 * n / len(references) for n in (index, index + 1))
        found = yield from staged(find_clock(signal, low, reference.signal), stage, *ends)
        clocks.append(found or together)
    del low
    inputs = _retimed(references, clocks, signal)
    paths = yield from staged(fit_bleed(signal, inputs), "Learning the bleed", 0.15, 0.85)

    # Bleed that is too faint to line up by may still be there, if the tracks start together.
    retried = False
    for index in set(range(len(references))) - {path.input for path in paths}:
        if abs(clocks[index].offset - together.offset) > 0.05 or clocks[index].drift:
            retimed = together.retimed(references[index].signal, signal)
            if (yield from staged(fit_bleed(signal, [retimed]), stage, 0.85, 0.85)):
                clocks[index], inputs[index], retried = together, retimed, True
    if retried:
        paths = yield from staged(fit_bleed(signal, inputs), "Learning the bleed", 0.85, 0.85)

    notices = tuple(_notices(signal, references, clocks, paths))
    if not paths:
        return unchanged(*notices)
    steps = with_mask(Prediction(bleed_stft(signal.rate), inputs, paths), signal, job.allocate)
    prediction, energies = yield from staged(steps, "Masking what is left", 0.85, 1)
    if _holds_the_wanted_sound(*energies):
        return unchanged(
            "Nothing of this track would be left, and it is no quieter than its reference. So the "
            "bleed seems to run the other way."
        )
    share = 1 - energies[1].sum() / energies[0].sum()
    result = BleedResult(signal, Bleed(references, clocks, prediction), max(share, 0.0))
    return Outcome(result, job.owners_of(2), notices)


def _holds_the_wanted_sound(before: Floats, after: Floats, references: Floats) -> bool:
    """From each frame's energy: a track with no sound of its own, which is the louder one."""
    loud = before > 0.05 * before.mean()
    has_own_sound = np.percentile(after[loud] / before[loud], 90) > 0.4
    return not has_own_sound and before.sum() > 0.7 * references.sum()


def _notices(
    signal: Signal,
    references: Sequence[Reference],
    clocks: Sequence[Clock],
    paths: Sequence[FilterPath],
) -> Iterator[str]:
    for index, (reference, clock) in enumerate(zip(references, clocks, strict=True)):
        start, stop = np.clip(_covered(reference, clock), 0, signal.seconds)
        if any(path.input == index for path in paths):
            if stop - start < signal.seconds - 0.5:
                span = " to ".join(clock_text(_start_of(signal) + end, 1) for end in (start, stop))
                yield f"{reference.name} covers only {span}. Its bleed elsewhere stays."
        elif is_silent(reference.signal):
            yield f"{reference.name} is silent."
        elif copied_channels(signal, clock.retimed(reference.signal, signal)).any():
            yield f"{reference.name} is this track itself, so it was left out."
        else:
            yield f"No bleed from {reference.name} was found."


def _retimed(
    references: Sequence[Reference], clocks: Sequence[Clock], like: Signal
) -> list[Signal]:
    pairs = zip(references, clocks, strict=True)
    return [clock.retimed(reference.signal, like) for reference, clock in pairs]


def _covered(reference: Reference, clock: Clock) -> tuple[float, float]:
    """When the reference starts and ends, in the time of the audio that was fitted."""
    speed = 1 + clock.drift
    return -clock.offset / speed, (reference.signal.seconds - clock.offset) / speed


def _start_of(signal: Signal) -> float:
    return signal.start / signal.rate if isinstance(signal, Excerpt) else 0.0
