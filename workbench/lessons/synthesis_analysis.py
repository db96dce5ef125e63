"""Recovering sparse and cosparse signals (Nam, Davies, Elad, Gribonval 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import null_space

from workbench.core.arrays import Floats
from workbench.core.sparse.basis_pursuit import by_analysis, by_synthesis
from workbench.display.figure_layout import Layout, Stack, above, beside
from workbench.display.figures import Axis, Figure, Line, Markers, vertical_line
from workbench.lessons.computing import resumable
from workbench.lessons.controls import seed_slider, slider
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep

_ROWS, _LENGTH, _FREEDOM = 48, 40, 4
_MEASUREMENTS = (12, 16, 20, 24, 28, 32, 36)
_KINDS, _PRIORS = ("sparse", "cosparse"), ("synthesis", "analysis")


@dataclass(frozen=True, eq=False)
class _Recovery:
    signal: Floats
    coefficients: Floats  # Ω x
    estimates: tuple[Floats, Floats]  # by synthesis and by analysis

    @property
    def exact(self) -> list[bool]:
        return [bool(np.linalg.norm(each - self.signal) < 1e-5) for each in self.estimates]


def _trials(measurements: int, seed: int) -> Iterator[_Recovery]:
    """Recover a sparse and a cosparse signal, each of unit norm and four degrees of freedom."""
    rng = np.random.default_rng(seed)
    operator = np.linalg.qr(rng.standard_normal((_ROWS, _LENGTH))).Q
    rows = rng.permutation(operator)
    free = null_space(rows[: _LENGTH - _FREEDOM])
    # Project onto the null space, since its basis differs from one machine to the next.
    cosparse = free @ (free.T @ rng.standard_normal(_LENGTH))
    signals = rows[:_FREEDOM].T @ rng.standard_normal(_FREEDOM), cosparse
    measure = rng.standard_normal((measurements, _LENGTH))
    for x in signals:
        x /= np.linalg.norm(x)
        y = measure @ x
        estimates = by_synthesis(measure, y, operator.T), by_analysis(measure, y, operator)
        yield _Recovery(x, operator @ x, estimates)


@resumable
def _by_measurements() -> Sweep:
    def measure(measurements: int, seed: int) -> Measurement:
        yield None
        return [100 * exact for trial in _trials(measurements, seed) for exact in trial.exact]

    names = [f"{kind} by {prior}" for kind in _KINDS for prior in _PRIORS]
    return sweep(_MEASUREMENTS, names, measure, 30)


@dataclass(frozen=True)
class SparseAndCosparse(SweepExperiment):
    measurements: int = slider(24, "Measurements m", "Of a signal of 40 samples.", _MEASUREMENTS)
    seed: int = seed_slider()

    def curves(self) -> Sweep:
        return _by_measurements()

    @cached_property
    def _examples(self) -> dict[str, _Recovery]:
        return dict(zip(_KINDS, _trials(self.measurements, self.seed), strict=True))

    def figures(self, curves: SweepCurves) -> Layout:
        return beside(
            *(self._column(kind, trial, curves) for kind, trial in self._examples.items())
        )

    def finding(self, curves: SweepCurves) -> str:
        return (
            f"From {self.measurements} measurements, in {curves.trials} trials: "
            "sparse signals come back {:.0f} % of the time by synthesis and {:.0f} % by "
            "analysis; cosparse ones {:.0f} % by synthesis and {:.0f} % by analysis."
        ).format(*(curves.at(name, self.measurements) for name in curves.values))

    def _column(self, kind: str, trial: _Recovery, curves: SweepCurves) -> Stack:
        samples, rows = np.arange(1, _LENGTH + 1), np.arange(1, _ROWS + 1)
        used = np.abs(trial.coefficients) > 1e-9
        estimates, rates = [], []
        for colour, prior in enumerate(_PRIORS):
            estimates.append(Line(samples, trial.estimates[colour], colour, prior))
            rates.append(
                Line(curves.x, curves.values[f"{kind} by {prior}"], colour, prior, "marked")
            )
        true = Markers(samples, trial.signal, "text", "true")
        signal = Figure(f"A {kind} signal", Axis("sample"), Axis("x"), *estimates, true)
        stems = np.c_[np.zeros(_ROWS), trial.coefficients, np.full(_ROWS, np.nan)].ravel()
        analysed = Figure(
            f"Ω x has {_ROWS - used.sum()} zeros of {_ROWS}",
            Axis("row of Ω"),
            Axis("Ω x"),
            Line(rows.repeat(3), stems, "plain"),
            Markers(rows, trial.coefficients, "plain"),
        )
        axes = Axis("measurements m", (11, 37)), Axis("trials (%)", (-6, 106))
        recovery = Figure("Exact recovery", *axes, vertical_line(self.measurements), *rates)
        return above(signal, analysed, recovery, shares=(6, 5, 6))


EXPERIMENTS = {"kinds": SparseAndCosparse}
