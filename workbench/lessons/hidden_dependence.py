"""ICA when the sources are independent only sometimes (Rafi, Castella and Pieczynski 2011)."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.synthesis.dependence import mse, sometimes_dependent
from workbench.core.unmixing.estimate import Unmixing
from workbench.core.unmixing.ice import ice
from workbench.core.unmixing.jade import jade_matrix
from workbench.display.figure_layout import Layout, beside
from workbench.display.figures import (
    Axis,
    Figure,
    Line,
    Markers,
)
from workbench.lessons.computing import resumable
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import (
    Experiment,
    LessonOutput,
    Outputs,
)
from workbench.lessons.ice_scatter import scatter_figure
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep
from workbench.lessons.unison import Unison
from workbench.methods.parameters import parameter

_ITERATIONS = 20
_MIXING = np.array([[1, 0.2], [0.3, 1]])
_AGAINST = {"p": "Independent share p", "samples": "Sample size"}
_KINDS = {"ridge": "Ridge", "cross": "Cross"}
_CHANCES = (0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
_SAMPLES = (250, 500, 1000, 2000, 5000, 10000)
_METHODS: dict[str, dict[str, bool]] = {
    "ICE, as published": {"refined": False},
    "ICE, as published, Markov": {"refined": False, "markov": True},
    "ICE, refined": {},
    "ICE, refined, Markov": {"markov": True},
}
_NAMES, _COLOURS = ("JADE", *_METHODS, "states known"), (1, 3, 4, 2, 5, "dim")
_MODELS = {"ICE, i.i.d. model": False, "ICE, Markov model": True}
_BY_P = Axis("independent share p", (0.18, 0.92))
_ERROR = Axis("mean squared error", (2e-5, 1.5), log=True)


def _kind_choice(default: str) -> Any:
    return choice(default, "Dependence", "Along one diagonal, or along both.", _KINDS)


def _states_choice(default: str = "iid") -> Any:
    choices = {"iid": "Drawn anew (i.i.d.)", "markov": "Persistent (Markov)"}
    return choice(default, "Hidden state", "How the data's state follows itself.", choices)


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
        scatter = scatter_figure(x, guess, independent, truth, plain.matrix, now.matrix)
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
    kind: str = _kind_choice("ridge")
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
        axis = _BY_P if self.against == "p" else Axis("samples", (220, 11500), log=True)
        return Figure(f"Mean of {curves.trials} draws", axis, _ERROR, *curves.lines(*_COLOURS))

    def finding(self, curves: SweepCurves) -> str:
        x, where = (0.5, "p = 0.5") if self.against == "p" else (10000, "10000 samples")
        errors = "; ".join(f"{name} {curves.at(name, x):.2g}" for name in _NAMES)
        return f"At {where}: {errors}."


@dataclass(frozen=True)
class MarkovModel(SweepExperiment):
    """ICE as published, taking the hidden states as i.i.d. or as a Markov chain."""

    kind: str = _kind_choice("cross")
    states: str = _states_choice("markov")
    samples: int = slider(2000, "Samples", "In each draw.", _SAMPLES)

    @resumable
    def curves(self) -> Sweep:
        names = ["JADE", *_MODELS, "states known", *(f"{name}: right" for name in _MODELS)]
        return sweep(_CHANCES, names, self._measure, 12)

    def _measure(self, p: float, trial: int) -> Measurement:
        markov = self.states == "markov"
        sources, x, independent = sometimes_dependent(self.kind, p, trial, self.samples, markov)
        fits = [ice(x, markov=model, refined=False, seed=trial) for model in _MODELS.values()]
        yield None
        known = x[independent] if independent.sum() > 2 else x  # a short chain may have none
        matrices = jade_matrix(x), *(fit.matrix for fit in fits), jade_matrix(known)
        right = [100 * np.mean((np.asarray(fit.independent) > 0.5) == independent) for fit in fits]
        return [*(mse(sources, x @ matrix.T) for matrix in matrices), *right]

    def figures(self, curves: SweepCurves) -> Layout:
        lines, right = (
            curves.lines(1, 3, 2, "dim", 3, 2),
            Axis("states guessed right (%)", (0, 100)),
        )
        guesses = (replace(line, name=name) for line, name in zip(lines[4:], _MODELS, strict=True))
        return beside(
            Figure(f"Mean of {curves.trials} draws", _BY_P, _ERROR, *lines[:4]),
            Figure("The hidden state", _BY_P, right, *guesses),
        )

    def finding(self, curves: SweepCurves) -> str:
        plain, markov = (np.array(curves.values[name]) for name in _MODELS)
        right = [np.mean(curves.values[f"{name}: right"]) for name in _MODELS]
        return (
            f"Of {len(plain)} values of p, the Markov model cuts the error by a third or more at "
            f"{(markov <= plain * 2 / 3).sum()}, and raises it by half or more at "
            f"{(plain <= markov * 2 / 3).sum()}. It guesses {right[1]:.0f}% of the states right, "
            f"against {right[0]:.0f}% without it."
        )


EXPERIMENTS = {
    "scatter": IceIterations,
    "errors": IceErrors,
    "markov": MarkovModel,
    "unison": Unison,
}
