"""ICA when the sources are independent only sometimes (Rafi, Castella and Pieczynski 2011)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.synthesis.dependence import mse, sometimes_dependent
from workbench.core.synthesis.studies import RATE, tune
from workbench.core.unmixing.estimate import Unmixing
from workbench.core.unmixing.framewise import framewise_ice
from workbench.core.unmixing.ice import ice
from workbench.core.unmixing.jade import jade, jade_matrix
from workbench.display.figure_layout import Layout, above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    Bars,
    ColourKey,
    Figure,
    Line,
    Markers,
    XSpan,
    bar_chart,
)
from workbench.lessons.computing import resumable
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs, SessionTemplate
from workbench.lessons.mixtures import si_sdr
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep
from workbench.methods.parameters import parameter

_ITERATIONS, _FRAME = 20, 512
_MIXING = np.array([[1, 0.2], [0.3, 1]])
_AGAINST = {"p": "Independent share p", "samples": "Sample size"}
_KINDS = {"ridge": "Ridge", "cross": "Cross"}
_CHANCES = (0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
_SAMPLES = (250, 500, 1000, 2000, 5000, 10000)
_METHODS: dict[str, dict[str, bool]] = {
    "ICE, as published": {"refined": False},
    "ICE, refined": {},
    "ICE, refined, Markov": {"markov": True},
}
_NAMES, _COLOURS = ("JADE", *_METHODS, "states known"), (1, 3, 2, 5, "dim")
_ERROR = Axis("mean squared error", (2e-5, 1.5), log=True)


def _states_choice() -> Any:
    choices = {"iid": "Drawn anew (i.i.d.)", "markov": "Persistent (Markov)"}
    return choice("iid", "Hidden state", "How the data's state follows itself.", choices)


def _source_directions(
    unmixing: Floats, reach: float, colour: ColourKey, name: str, style: str = "solid"
) -> list[Line]:
    """A line through the origin along each column of the inverse of an unmixing matrix."""
    columns = np.linalg.inv(unmixing)
    ends = 2 * reach * columns / np.linalg.norm(columns, axis=0)
    return [
        Line([-a, a], [-b, b], colour, "" if k else name, style) for k, (a, b) in enumerate(ends.T)
    ]


def _scatter_figure(
    x: Floats,
    guess: Booleans,
    independent: Booleans,
    truth: Floats,
    by_jade: Floats,
    by_ice: Floats,
) -> Figure:
    """The samples, coloured by ICE's `guess` at which are `independent`, under three unmixings."""
    reach = 1.1 * float(np.quantile(np.abs(x), 0.998))
    return Figure(
        f"ICE's guess at each state, {np.mean(guess == independent):.0%} right",
        Axis("first channel", (-reach, reach)),
        Axis("second channel", (-reach, reach)),
        Markers(x[guess, 0], x[guess, 1], "plain", "independent?"),
        Markers(x[~guess, 0], x[~guess, 1], 3, "dependent?"),
        *_source_directions(by_jade, reach, 1, "JADE"),
        *_source_directions(by_ice, reach, 2, "ICE"),
        *_source_directions(truth, reach, "text", "true", "dashed"),
        square=True,
    )


@lru_cache(8)
def _unmixed(p: float, states: str, refined: bool) -> tuple[Floats, Floats, Booleans, Unmixing]:
    """The sources, their mixture, where they are independent, and ICE's fit."""
    sources, _, independent = sometimes_dependent("ridge", p, 1, markov=states == "markov")
    x = sources @ _MIXING.T
    return sources, x, independent, ice(x, markov=states == "markov", refined=refined)


@dataclass(frozen=True)
class IceIterations(Experiment):
    p: float = slider(
        0.5, "Independent share p", "The chance of independence.", (n / 10 for n in range(1, 11))
    )
    states: str = _states_choice()
    iteration: int = slider(_ITERATIONS, "Iteration", "Scrub through ICE.", range(_ITERATIONS + 1))
    refined: bool = parameter(
        False, "Refined", "Weights in place of random draws, and three starts."
    )
    animated_control = "iteration"

    def outputs(self) -> Outputs:
        sources, x, independent, fit = _unmixed(self.p, self.states, self.refined)
        plain, *steps = fit.history
        now, errors = steps[self.iteration], [mse(sources, x @ each.matrix.T) for each in steps]
        assert now.independent is not None
        bounds = {"JADE": plain.matrix, "states known": jade_matrix(x[independent])}
        marks = {name: mse(sources, x @ matrix.T) for name, matrix in bounds.items()}
        curve = Figure(
            "Error",
            Axis("iteration", (0, _ITERATIONS)),
            _ERROR,
            Line([0, _ITERATIONS], [marks["JADE"]] * 2, 1, "JADE"),
            Line(range(len(errors)), errors, 2, "ICE"),
            Line([0, _ITERATIONS], [marks["states known"]] * 2, "dim", "states known", "dashed"),
            Markers([self.iteration], [errors[self.iteration]], "text", shape="dot"),
        )
        truth, guess = np.linalg.inv(_MIXING), now.independent > 0.5
        scatter = _scatter_figure(x, guess, independent, truth, plain.matrix, now.matrix)
        finding = (
            f"JADE's error is {marks['JADE']:.2g}, and ICE's {errors[self.iteration]:.2g}. Knowing "
            f"the states would give {marks['states known']:.2g}. A miss of 45 degrees is 0.59."
        )
        results = {
            "mse": {**marks, "ICE": errors[self.iteration]},
            "guessed_right": np.mean(guess == independent),
        }
        yield LessonOutput(beside(scatter, curve, shares=(6, 5)), finding, results)


@dataclass(frozen=True)
class IceErrors(SweepExperiment):
    against: str = choice("p", "Against", "The other stays at 2000 samples, or p = 0.5.", _AGAINST)
    kind: str = choice("ridge", "Dependence", "Along one diagonal, or along both.", _KINDS)
    states: str = _states_choice()

    @resumable
    def curves(self) -> Sweep:
        return sweep(_CHANCES if self.against == "p" else _SAMPLES, _NAMES, self._measure, 8)

    def _measure(self, value: Any, trial: int) -> Measurement:
        p, samples = (value, 2000) if self.against == "p" else (0.5, value)
        markov = self.states == "markov"
        sources, x, independent = sometimes_dependent(self.kind, p, trial, samples, markov)
        matrices = [jade_matrix(x)]
        for settings in _METHODS.values():
            yield None
            matrices.append(ice(x, seed=trial, **settings).matrix)
        return [mse(sources, x @ matrix.T) for matrix in (*matrices, jade_matrix(x[independent]))]

    def figures(self, curves: SweepCurves) -> Layout:
        by_p = Axis("independent share p", (0.18, 0.92))
        axis = by_p if self.against == "p" else Axis("samples", (220, 11500), log=True)
        return Figure(f"Mean of {curves.trials} draws", axis, _ERROR, *curves.lines(*_COLOURS))

    def finding(self, curves: SweepCurves) -> str:
        x, where = (0.5, "p = 0.5") if self.against == "p" else (10000, "10000 samples")
        errors = "; ".join(f"{name} {curves.at(name, x):.2g}" for name in _NAMES)
        return f"At {where}: {errors}."


@dataclass(frozen=True)
class Unison(Experiment):
    """Two panned tracks that are dependent part of the time, because both then play the guitar."""

    share: int = slider(
        40, "Unison", "How much of the time both tracks are the same.", range(0, 71, 10), "%"
    )
    apart: int = slider(
        40, "Panned apart", "The angle between the two tracks.", range(20, 81, 10), "degrees"
    )

    def outputs(self) -> Outputs:
        guitar, reed = tune("guitar"), tune("reed")
        half, angles = len(guitar) // 2, np.radians(45 + np.array([-0.5, 0.5]) * self.apart)
        together = np.arange(len(guitar)) % half >= (1 - self.share / 100) * half
        sources = np.array([guitar, np.where(together, guitar, reed)])
        pans = np.array([np.cos(angles), np.sin(angles)])
        images = sources[:, :, None] * pans.T[:, None]
        x = images.sum(axis=0) + 3e-4 * np.random.default_rng(0).standard_normal(images[0].shape)
        fits = {"JADE": jade(x), "ICE": framewise_ice(x, _FRAME)}
        sounds, scores = [AudioClip.of("mixture", RATE, x)], {}
        for colour, (name, fit) in enumerate(fits.items(), 1):
            found = fit.images(x)
            orders = found, found[::-1]
            scores[name] = max(min(map(si_sdr, images, order)) for order in orders)
            sounds += [
                AudioClip.of(f"{name}: {k}", RATE, y, colour) for k, y in enumerate(found, 1)
            ]
        chances = fits["ICE"].independent
        assert chances is not None
        some = np.arange(0, len(chances) * _FRAME, 23)[: len(x) // 23]
        guess = chances[some // _FRAME] > 0.5
        matrices = np.linalg.inv(pans), fits["JADE"].matrix, fits["ICE"].matrix
        scatter = _scatter_figure(x[some], guess, ~together[some], *matrices)
        seconds, share = half / RATE, self.share / 100
        strip = Figure(
            "What ICE believes",
            Axis("time (s)", (0, 2 * seconds), playhead=True),
            Axis("chance of independence", (-0.05, 1.05)),
            XSpan((1 - share) * seconds, seconds, 3, "unison"),
            XSpan((2 - share) * seconds, 2 * seconds, 3),
            Line((np.arange(len(chances)) + 0.5) * _FRAME / RATE, chances, 2),
        )
        bars = Bars(list(scores.values()), (1, 2), list(scores))
        quality = bar_chart("SI-SDR of the worse track (dB)", bars)
        finding = "The worse track comes out at {:.0f} dB with JADE, and at {:.0f} dB with ICE."
        parts = {"guitar": images[0], "reed, then guitar": x - images[0]}
        runs: list[tuple[str, dict[str, Any]]] = [("ica", {}), ("latent-ica", {})]
        template = SessionTemplate("Two tracks, at times in unison", RATE, parts, runs)
        layout = beside(scatter, above(strip, quality, shares=(2, 1)), shares=(6, 5))
        yield LessonOutput(
            layout, finding.format(*scores.values()), {"si_sdr": scores}, sounds, template
        )


EXPERIMENTS = {"scatter": IceIterations, "errors": IceErrors, "unison": Unison}
