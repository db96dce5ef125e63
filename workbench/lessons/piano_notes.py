"""NMF on four piano notes, with three divergences (Févotte, Bertin and Durrieu 2009)."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from workbench.display.figure_layout import Stack, above, beside
from workbench.display.figures import AudioClip, Axis, Figure, Line, Markers
from workbench.lessons import piano_fits
from workbench.lessons.computing import last_value
from workbench.lessons.controls import seed_slider, slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs
from workbench.lessons.mixtures import component_spectrograms
from workbench.lessons.piano_fits import (
    FITS,
    HAMMER,
    ITERATIONS,
    SEED,
    STOPS,
    LabelledFit,
    fitted,
    piano,
    template_of,
)
from workbench.lessons.piano_mask import SpectrogramAndMask
from workbench.lessons.piano_window import WindowLength


@dataclass(frozen=True)
class _ThreeFits(OneSound):
    """Euclidean, KL and Itakura-Saito NMF from one start, each in a column of figures."""

    components: int = slider(6, "Components", "How many spectra W has.", range(4, 9))
    seed: int = seed_slider(SEED)
    iteration = ITERATIONS  # the one on show, which a subclass may turn into a control
    seconds = piano_fits.SECONDS

    def outputs(self) -> Outputs:
        fits: list[LabelledFit] = []
        for divergence in FITS:
            with closing(fitted(self.recording, divergence, self.components, self.seed)) as steps:
                if not (fit := next(steps)) and fits:  # not cached, so show the others meanwhile
                    yield self._output(fits)
                fits.append(fit or (yield from last_value(steps)))
        yield self._output(fits)

    def _column(self, fit: LabelledFit) -> Stack:
        raise NotImplementedError

    def _output(self, fits: list[LabelledFit]) -> LessonOutput:
        layout = beside(*map(self._column, fits), *[None] * (len(FITS) - len(fits)))
        if len(fits) < len(FITS):
            return LessonOutput(layout, "Fitting…", sounds=self._sounds(fits))
        finding, results = _faintest_finding(fits) if self.recording else _hammer_finding(fits)
        if self.iteration < ITERATIONS:
            finding = f"This is iteration {self.iteration}. {finding}"
        template = template_of(fits, self.recording, self.seed, self.iteration)
        return LessonOutput(layout, finding, results, self._sounds(fits), template)

    def _sounds(self, fits: list[LabelledFit]) -> list[AudioClip]:
        mixture, last = fits[0].mixture, self.components - 1
        sounds, (name, colour) = [mixture.sound], ("faintest", last)
        if not self.recording:
            name, colour = "hammer", HAMMER
        for fit in fits:
            if members := [k for k, each in enumerate(fit.colours) if each == colour]:
                title, mask = f"{name}, {FITS[fit.divergence]}", partial(fit.mask, members)
                sounds.append(mixture.masked_clip(title, mask, colour))
        return sounds


def _hammer_finding(fits: list[LabelledFit]) -> tuple[str, dict[str, Any]]:
    finders = [FITS[fit.divergence] for fit in fits if "hammer" in fit.names]
    others = [name for name in FITS.values() if name not in finders]
    who = " and ".join(finders) if finders and others else "every fit" if finders else "no fit"
    finding = f"After all {ITERATIONS} iterations, the hammer gets a component of its own"
    finding += f" from {who}"
    finding += f", but not from {' or '.join(others)}." if finders and others else "."
    for fit in fits:
        if lost := [note for note in piano().names if note not in fit.names]:
            finding += f" {FITS[fit.divergence]} loses {' and '.join(lost)}."
    return finding, {"components": {fit.divergence: fit.names for fit in fits}}


def _faintest_finding(fits: list[LabelledFit]) -> tuple[str, dict[str, Any]]:
    shares = {
        fit.divergence: fit.mixture.energy_shares(component_spectrograms(*fit.factors()))
        for fit in fits
    }
    each = ", ".join(f"{FITS[name]} {100 * own[-1]:.2g}%" for name, own in shares.items())
    finding = f"After all {ITERATIONS} iterations, the faintest component's share of the energy"
    return f"{finding} is: {each}.", {"energy_shares": shares}


@dataclass(frozen=True)
class FactorsByIteration(_ThreeFits):
    iteration: int = slider(ITERATIONS, "Iteration", "Scrub through the three fits.", STOPS)
    animated_control = "iteration"

    def _output(self, fits: list[LabelledFit]) -> LessonOutput:
        output = super()._output(fits)
        costs = {fit.divergence: fit.states[self.iteration].costs[-1] for fit in fits}
        return replace(output, results=output.results and {**output.results, "costs": costs})

    def _column(self, fit: LabelledFit) -> Stack:
        costs, now = np.array(fit.states[-1].costs), self.iteration
        costs, title = costs / costs[0], FITS[fit.divergence]
        labels = fit.names, fit.colours
        lanes = fit.mixture.factor_figures(title, *fit.factors(now), *labels, 1 / fit.power)
        cost = Figure(
            "Cost, as a share of its start",
            Axis("iteration", (0, ITERATIONS)),
            Axis("cost", log=True),
            Line(np.arange(len(costs)), costs, "accent"),
            Markers([now], [costs[now]], "text", shape="dot"),
        )
        return above(*lanes, cost, shares=(10, 10, 6))


@dataclass(frozen=True)
class HammerNoise(_ThreeFits):
    def _column(self, fit: LabelledFit) -> Stack:
        mixture, parts = fit.mixture, component_spectrograms(*fit.factors())
        first, title = 4, "Beyond the four notes"
        if self.recording:
            first, title = self.components - 1, "Its faintest component"
        spare = mixture.v * fit.mask(list(range(first, self.components)))
        models, colours = (
            (parts[first:], fit.colours[first:]) if len(parts) > first else (None, [0])
        )
        return above(
            mixture.spectrogram(FITS[fit.divergence], parts, fit.colours),
            mixture.spectrogram(title, models, colours, spare),
        )


EXPERIMENTS = {
    "mask": SpectrogramAndMask,
    "fits": FactorsByIteration,
    "hammer": HammerNoise,
    "window": WindowLength,
}
