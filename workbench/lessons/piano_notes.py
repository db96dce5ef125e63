"""NMF on four piano notes, with three divergences (Févotte, Bertin and Durrieu 2009)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.nmf import NmfSolver, NmfState
from workbench.core.grouping.matching import cosines
from workbench.core.signal import Signal
from workbench.core.synthesis.instruments import hertz
from workbench.core.synthesis.studies import CHORD_NOTES, CHORD_TIMES, RATE, chords
from workbench.display.figure_layout import Stack, above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    ColourKey,
    Figure,
    Line,
    Markers,
    vertical_line,
)
from workbench.lessons.computing import resumable
from workbench.lessons.controls import seed_slider, slider
from workbench.lessons.experiment import (
    Experiment,
    LessonOutput,
    Outputs,
    SessionTemplate,
    outputs_of,
)
from workbench.lessons.mixtures import Mixture, best_nmf, component_spectrograms
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, sweep
from workbench.methods.factorization.result import FactorResult, factor_pictures
from workbench.methods.method import REST, Outcome
from workbench.methods.pictures import Replay

FITS = {"euclidean": "Euclidean", "kl": "Kullback-Leibler", "is": "Itakura-Saito"}
_START = "random"  # the only start that is the same for magnitude and power spectrograms
_ITERATIONS = 300
_STOPS = (*range(30), *range(30, 60, 2), *range(60, 100, 5), *range(100, _ITERATIONS + 1, 20))
_WINDOWS = (8, 16, 32, 64, 128, 256, 512)
_HAMMER = 6  # the colour that marks a component as hammer noise
_BROAD_HERTZ = 300  # wider is broadband: one partial fills about 60 Hz, and a whole note under 250
_ALIKE = 0.5  # a spectrum counts as a note's if their cosine similarity is at least this


@lru_cache(8)
def piano(octave: int = 0, window: float = 64) -> Mixture:
    return Mixture(chords(octave), window, (150 * 2.0**octave, 6000 * 2.0**octave))


@dataclass(frozen=True, eq=False)
class _LabelledFit:
    """Every iteration of one fit. The last decides each component's order, name and colour."""

    divergence: str
    states: list[NmfState]
    order: list[int]
    names: list[str]
    colours: list[ColourKey]

    def factors(self, iteration: int) -> tuple[Floats, Floats]:
        fit = self.states[iteration].factorization()
        return fit.w[:, self.order], fit.h[self.order]

    def outcome(self, iteration: int, signal: Signal) -> Outcome:
        """This fit as Separate takes it: a source for each note and the hammer, spares in Rest."""
        stft, power = piano().stft, 2 if self.divergence == "is" else 1
        snapshots = {
            n: Replay.shrunk(factor_pictures(*self.factors(n), power, stft, RATE))
            for n in sorted(Replay.schedule(iteration))
            if n <= iteration
        }
        result = FactorResult(
            signal, stft, *self.factors(iteration), power=power, scale=1.0,
            costs=np.array(self.states[iteration].costs), replay=Replay.of(snapshots),
        )  # fmt: skip
        owners = tuple(colour if isinstance(colour, int) else REST for colour in self.colours)
        names = {n: self.names[owners.index(n)] for n in owners if n != REST}
        return Outcome(result, owners, names=names)


@resumable
def _fits(components: int, seed: int) -> Iterator[list[_LabelledFit] | None]:
    mixture, fits = piano(), []
    for divergence in FITS:
        v = mixture.v**2 if divergence == "is" else mixture.v
        solver = NmfSolver(
            v, components, divergence, _ITERATIONS, seed, start=_START, accelerated=False
        )
        states = []
        for _ in solver.steps():
            states.append(solver.state)
            yield None
        fits.append(_labelled(mixture, divergence, states))
        yield list(fits)


def _bandwidths(mixture: Mixture, w: Floats, h: Floats) -> Floats:
    """Each component's bandwidth in Hz: that of a flat spectrum with the same entropy."""
    parts = component_spectrograms(w, h)
    spectra = np.square(mixture.v * (parts / parts.sum(axis=0)), dtype=float).sum(axis=2) + 1e-30
    shares = spectra / spectra.sum(axis=1, keepdims=True)
    return np.exp(-(shares * np.log(shares)).sum(axis=1)) * RATE / mixture.stft.size


def _labelled(mixture: Mixture, divergence: str, states: list[NmfState]) -> _LabelledFit:
    """Name each component as one of the notes, as hammer noise or as a spare."""
    fit, root = states[-1].factorization(), 0.5 if divergence == "is" else 1
    order = mixture.order_of(fit.w**root)
    similarity = cosines(fit.w.T[order] ** root, mixture.part_spectra)
    since = np.arange(fit.h.shape[1])[:, None] * mixture.stft.hop / RATE - CHORD_TIMES
    struck, energies = ((since > -0.035) & (since < 0.07)).any(axis=1), fit.h[order] ** (2 * root)
    # Hammer noise sounds only when a chord is struck, is broadband, and resembles no note.
    brief = energies[:, struck].sum(axis=1) > 0.8 * energies.sum(axis=1)
    broad = _bandwidths(mixture, fit.w, fit.h)[order] > _BROAD_HERTZ
    hammers = brief & broad & (similarity.max(axis=1) < _ALIKE)
    names: list[str] = []
    colours: list[ColourKey] = []
    for k, hammer in enumerate(hammers):
        is_note = k < 4 and similarity[k, k] >= _ALIKE
        name = "hammer" if hammer else mixture.names[k] if is_note else "spare"
        repeats = sum(each.startswith(name) for each in names)
        names.append(f"{name} {repeats + 1}" if name in names else name)
        colours.append(_HAMMER if hammer else k if is_note else "wave")
    return _LabelledFit(divergence, states, order, names, colours)


def _hammer_mask(fit: _LabelledFit) -> Floats:
    parts = component_spectrograms(*fit.factors(_ITERATIONS))
    return parts[np.equal(np.array(fit.colours, object), _HAMMER)].sum(axis=0) / parts.sum(axis=0)


@dataclass(frozen=True)
class _ThreeFits(Experiment):
    """Euclidean, KL and Itakura-Saito NMF from one start, each in a column of figures."""

    components: int = slider(6, "Components", "Four go to the notes.", range(4, 9))
    seed: int = seed_slider(3)
    iteration = _ITERATIONS  # the one on show, which a subclass may turn into a control

    def outputs(self) -> Outputs:
        return outputs_of(_fits(self.components, self.seed), self._output)

    def _column(self, fit: _LabelledFit) -> Stack:
        raise NotImplementedError

    def _output(self, fits: list[_LabelledFit]) -> LessonOutput:
        layout = beside(*map(self._column, fits), *[None] * (len(FITS) - len(fits)))
        if len(fits) < len(FITS):
            return LessonOutput(layout, "Fitting…", sounds=self._sounds(fits))
        return LessonOutput(layout, *self._finding(fits), self._sounds(fits), self._template(fits))

    def _sounds(self, fits: list[_LabelledFit]) -> list[AudioClip]:
        masks = {FITS[f.divergence]: partial(_hammer_mask, f) for f in fits if "hammer" in f.names}
        hammers = [piano().masked_clip(f"hammer, {n}", mask, _HAMMER) for n, mask in masks.items()]
        return [piano().sound, *hammers]

    def _template(self, fits: list[_LabelledFit]) -> SessionTemplate:
        shared: dict[str, object] = {"components": self.components, "sources": 0, "window": 64}
        shared |= {"iterations": max(self.iteration, 1), "start": _START, "updates": "plain"}
        runs = [("nmf", {**shared, "seed": self.seed, "divergence": each}) for each in FITS]
        fitted = [partial(fit.outcome, self.iteration) for fit in fits]
        return replace(piano().template("Piano notes", *runs), fitted=fitted)

    def _finding(self, fits: list[_LabelledFit]) -> tuple[str, dict[str, Any]]:
        finders = [FITS[fit.divergence] for fit in fits if "hammer" in fit.names]
        others = [name for name in FITS.values() if name not in finders]
        who = " and ".join(finders) if finders and others else "every fit" if finders else "no fit"
        finding = f"After all {_ITERATIONS} iterations, the hammer gets a component of its own"
        finding += f" from {who}"
        finding += f", but not from {' or '.join(others)}." if finders and others else "."
        for fit in fits:
            if lost := [note for note in piano().names if note not in fit.names]:
                finding += f" {FITS[fit.divergence]} loses {' and '.join(lost)}."
        if self.iteration < _ITERATIONS:
            finding = f"This is iteration {self.iteration}. {finding}"
        return finding, {"components": {fit.divergence: fit.names for fit in fits}}


@dataclass(frozen=True)
class FactorsByIteration(_ThreeFits):
    iteration: int = slider(_ITERATIONS, "Iteration", "Scrub through the three fits.", _STOPS)
    animated_control = "iteration"

    def _output(self, fits: list[_LabelledFit]) -> LessonOutput:
        output = super()._output(fits)
        costs = {fit.divergence: fit.states[self.iteration].costs[-1] for fit in fits}
        return replace(output, results=output.results and {**output.results, "costs": costs})

    def _column(self, fit: _LabelledFit) -> Stack:
        root, costs = 0.5 if fit.divergence == "is" else 1, np.array(fit.states[-1].costs)
        costs, now = costs / costs[0], self.iteration
        title = FITS[fit.divergence]
        lanes = piano().factor_figures(title, *fit.factors(now), fit.names, fit.colours, root)
        cost = Figure(
            "Cost, as a share of its start",
            Axis("iteration", (0, _ITERATIONS)),
            Axis("cost", log=True),
            Line(np.arange(len(costs)), costs, "accent"),
            Markers([now], [costs[now]], "text", shape="dot"),
        )
        return above(*lanes, cost, shares=(10, 10, 6))


@dataclass(frozen=True)
class HammerNoise(_ThreeFits):
    def _column(self, fit: _LabelledFit) -> Stack:
        mixture, parts = piano(), component_spectrograms(*fit.factors(_ITERATIONS))
        spare = mixture.v * parts[4:].sum(axis=0) / parts.sum(axis=0)
        models, colours = (parts[4:], fit.colours[4:]) if len(parts) > 4 else (None, [0])
        return above(
            mixture.spectrogram(FITS[fit.divergence], parts, fit.colours),
            mixture.spectrogram("Beyond the four notes", models, colours, spare),
        )


def _fit_notes(mixture: Mixture) -> Generator[None, None, tuple[Floats, Floats, float]]:
    """Fit five components. Returns W and H in the notes' order, and the notes' mean SI-SDR."""
    fit = yield from best_nmf(mixture.v, 5)
    parts = component_spectrograms(fit.w, fit.h)
    order, scores = mixture.scored(mixture.separated(parts))
    return fit.w[:, order], fit.h[order], float(np.mean(scores))


@resumable
def _by_window(octave: int) -> Sweep:
    def measure(window: int, _: int) -> Measurement:
        return (yield from _fit_notes(piano(octave, window)))[2:]

    return sweep(_WINDOWS, ["SI-SDR"], measure)


@dataclass(frozen=True)
class WindowLength(Experiment):
    window: int = slider(32, "Window", "The length of each spectrum's window.", _WINDOWS, "ms")
    octave: int = slider(-2, "Octave", "Move the four notes down.", (-2, -1, 0))

    def outputs(self) -> Outputs:
        mixture = piano(self.octave, self.window)
        w, h, score = yield from _fit_notes(mixture)
        gap = float(np.diff([hertz(note + 12 * self.octave) for note in CHORD_NOTES]).min())
        finding = (
            f"A window of {self.window} ms blurs each partial over {2000 / self.window:.0f} Hz, "
            f"and the closest notes are {gap:.0f} Hz apart. Their SI-SDR is {score:.1f} dB."
        )
        names, colours = [*mixture.names, "spare"], (0, 1, 2, 3, "wave")
        models = component_spectrograms(w, h)
        picture = mixture.spectrogram("The notes that NMF finds", models, colours)
        lanes = above(*mixture.factor_figures("NMF", w, h, names, colours))
        sounds = [mixture.sound, *mixture.component_clips("NMF", w, h, names, colours)[:4]]
        run = "nmf", {"components": 5, "sources": 0, "window": self.window}
        template = mixture.template("Piano notes", run)

        def output(curves: SweepCurves) -> LessonOutput:
            chart = Figure(
                "Quality against the window",
                Axis("window (ms)", (7, 600), log=True),
                Axis("SI-SDR (dB)", (-10, 15)),
                vertical_line(self.window),
                Line(curves.x, curves.values["SI-SDR"], "accent", style="marked"),
            )
            layout = beside(above(picture, chart, shares=(3, 2)), lanes)
            results = {"si_sdr": score, **curves.results}
            return LessonOutput(layout, finding, results, sounds, template)

        yield from outputs_of(_by_window(self.octave), output)


EXPERIMENTS = {"fits": FactorsByIteration, "hammer": HammerNoise, "window": WindowLength}
