"""Recovering a known dictionary from its signals (Gribonval, Jenatton and Bach 2012)."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.sparse.learning import OMP_ITERATIONS, learning_steps, random_atoms, recovery
from workbench.core.sparse.planted import KINDS, planted_atoms, planted_signals
from workbench.display.figure_layout import Layout, beside
from workbench.display.figures import Axis, Figure, Heatmap, Line, Markers, XSpan
from workbench.lessons.audio_atoms import AudioAtoms, AudioInpainting
from workbench.lessons.computing import last_value, resumable
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep

_L1 = 40  # iterations on the l1 criterion; OMP_ITERATIONS more follow with matching pursuit
_SIGNALS = (100, 300, 1000, 3000, 10000)
_NOISES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
_OUTLIERS = (0, 2, 5, 10, 20, 30, 40)
_PLAIN, _FINISHED = "l1 alone, from the truth", "with the finish, from a random start"
_ERROR = Axis("error |D − D₀| / |D₀|", (2e-4, 2), log=True)


def _history(
    truth: Floats,
    x: Floats,
    sparsity: int,
    penalty: float,
    seed: int | None,
    finish: int = OMP_ITERATIONS,
) -> Generator[None, None, list[Floats]]:
    """The atoms after each iteration. Without a `seed` it starts from the truth."""
    start = truth if seed is None else random_atoms(len(truth), truth.shape[1], seed)
    history, replacing = [], seed is not None
    for state in learning_steps(
        x,
        start,
        penalty=penalty,
        iterations=_L1,
        sparsity=sparsity,
        finish=finish,
        replacing=replacing,
    ):
        history.append(state.atoms)
        yield None
    return history


@resumable
def _learning_history(kind: str, noise: float) -> Iterator[tuple[list[Floats], list[float]] | None]:
    """The atoms after each iteration from a random start, and their error."""
    truth = planted_atoms(kind, 32)
    x = planted_signals(truth, 4000, 3, noise, 0)
    history = yield from _history(truth, x, 3, max(0.2, 2 * noise), 0)
    yield history, [recovery(truth, atoms).error for atoms in history]


@dataclass(frozen=True)
class ByIteration(Experiment):
    kind: str = choice("gaussian", "True atoms", "The dictionary that made the signals.", KINDS)
    noise: float = slider(0.01, "Noise σ", "Added to each sample.", _NOISES[:-1])
    iteration: int = slider(
        _L1 + OMP_ITERATIONS,
        "Iteration",
        "Scrub through the learning.",
        range(_L1 + OMP_ITERATIONS + 1),
    )
    animated_control = "iteration"

    def outputs(self) -> Outputs:
        history, errors = yield from last_value(_learning_history(self.kind, self.noise))
        truth, atoms = planted_atoms(self.kind, 32), history[self.iteration]
        now, limits = recovery(truth, atoms), (0.5, truth.shape[1] + 0.5)
        matrix = Figure(
            "Each true atom against each learned one",
            Axis("learned atom", limits),
            Axis("true atom", limits),
            Heatmap(np.abs(truth.T @ atoms), (0, 1), "|cos|", ("plain",)),
            square=True,
        )
        curve = Figure(
            "Error",
            Axis("iteration", (0, _L1 + OMP_ITERATIONS + 1)),
            _ERROR,
            XSpan(_L1, _L1 + OMP_ITERATIONS + 1, 2, "matching pursuit"),
            Line(range(len(errors)), errors, "accent"),
            Markers([self.iteration], [now.error], "text", shape="dot"),
        )
        finding = (
            f"At iteration {self.iteration}, on 4000 signals, {now.found:.0%} of the "
            f"{truth.shape[1]} atoms are found, with an error of {now.error:.2g}."
        )
        results = {"error": now.error, "found": now.found, "l1_error": errors[_L1]}
        yield LessonOutput(beside(matrix, curve, shares=(6, 5)), finding, results)


def _slope(curves: SweepCurves, name: str, part: slice) -> float:
    """The slope of part of a curve on log-log axes."""
    return float(np.polyfit(np.log(curves.x[part]), np.log(curves.values[name][part]), 1)[0])


def _slope_line(curves: SweepCurves, name: str, anchor: int, slope: float) -> Line:
    """A dashed power law to compare a curve with. It passes just below point number `anchor`."""
    y = 0.6 * curves.values[name][anchor] * np.divide(curves.x, curves.x[anchor]) ** slope
    return Line(curves.x, y, "dim", f"slope {slope:g}".replace("-", "−"), "dashed")


@dataclass(frozen=True)
class _RecoverySweep(SweepExperiment):
    """The median error of three trials, starting from the true atoms and from random ones."""

    dimension: int = slider(16, "Dimension d", "The length of a signal.", (8, 16, 32))
    sparsity: int = slider(2, "Atoms in a signal", "More is harder.", (2, 3, 4))

    def _errors(
        self, truth: Floats, x: Floats, penalty: float, trial: int, finish: int
    ) -> Measurement:
        """Only the random start gets the `finish` iterations of matching pursuit."""
        from_truth = yield from _history(truth, x, self.sparsity, penalty, None, 0)
        from_random = yield from _history(truth, x, self.sparsity, penalty, trial, finish)
        return [recovery(truth, history[-1]).error for history in (from_truth, from_random)]

    def _with_noise(self, noise: float, trial: int, outliers: float = 0) -> Measurement:
        truth = planted_atoms("hadamard", self.dimension)
        x = planted_signals(truth, 3000, self.sparsity, noise, trial, outliers)
        return self._errors(truth, x, min(max(2 * noise, 0.1), 1), trial, OMP_ITERATIONS)


class BySignals(_RecoverySweep):
    @resumable
    def curves(self) -> Sweep:
        def measure(count: int, trial: int) -> Measurement:
            truth = planted_atoms("hadamard-dirac", self.dimension)
            x = planted_signals(truth, count, self.sparsity, 0, trial)
            return self._errors(truth, x, 0.1, trial, finish=0)

        return sweep(_SIGNALS, ["from the truth", "from a random start"], measure, 3, np.median)

    def figures(self, curves: SweepCurves) -> Layout:
        lines = *curves.lines(), _slope_line(curves, "from the truth", 2, -0.5)
        return Figure(
            "l1 alone, without noise", Axis("signals N", (80, 12500), True), _ERROR, *lines
        )

    def finding(self, curves: SweepCurves) -> str:
        oracle, blind = (values[-1] for values in curves.values.values())
        slope = _slope(curves, "from the truth", slice(2, None))
        return f"From the truth, the error falls as N to the power {slope:.2f}. " + (
            "With enough signals a random start ends in the same place."
            if blind < 1.2 * oracle
            else f"It ends at {oracle:.2g}, but from a random start at {blind:.2g}."
        )


class ByNoise(_RecoverySweep):
    @resumable
    def curves(self) -> Sweep:
        return sweep(_NOISES, [_PLAIN, _FINISHED], self._with_noise, 3, np.median)

    def figures(self, curves: SweepCurves) -> Layout:
        lines = *curves.lines(), _slope_line(curves, _FINISHED, 1, 1)
        return Figure("3000 signals", Axis("noise σ", (0.0025, 1.2), True), _ERROR, *lines)

    def finding(self, curves: SweepCurves) -> str:
        return (
            f"Up to σ = 0.1 the error grows as the noise to the power "
            f"{_slope(curves, _FINISHED, slice(4)):.2f}. With l1 alone, the "
            f"penalty's bias leaves a floor near {curves.values[_PLAIN][0]:.2g}."
        )


class ByOutliers(_RecoverySweep):
    @resumable
    def curves(self) -> Sweep:
        def measure(percent: int, trial: int) -> Measurement:
            return self._with_noise(0.01, trial, percent / 100)

        return sweep(_OUTLIERS, [_PLAIN, _FINISHED], measure, 3, np.median)

    def figures(self, curves: SweepCurves) -> Layout:
        return Figure(
            "3000 signals, σ = 0.01", Axis("outliers (%)", (-1, 41)), _ERROR, *curves.lines()
        )

    def finding(self, curves: SweepCurves) -> str:
        truth, blind = map(_tolerance_text, curves.values.values())
        return f"From the truth, the error {truth}. From a random start it {blind}."


def _tolerance_text(errors: Sequence[float]) -> str:
    count = len(list(takewhile(lambda error: error < 0.05, errors)))
    if not count:
        return "is over 0.05 even without outliers"
    return f"stays under 0.05 up to {_OUTLIERS[count - 1]} % of outliers"


EXPERIMENTS = {
    "watch": ByIteration,
    "signals": BySignals,
    "noise": ByNoise,
    "outliers": ByOutliers,
    "atoms": AudioAtoms,
    "filling": AudioInpainting,
}
